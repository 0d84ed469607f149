import { CtxwinError } from "../errors.js";
import {
  asArray,
  asObject,
  asString,
  isObject,
  type JsonObject,
  type Path,
  ROOT,
  textOf,
  valueAt,
} from "../json/value.js";
import { fieldNames } from "../reading/detect.js";
import type { RequestFacts } from "../reading/outline-builder.js";
import { label } from "../text.js";

// A whole conversation inside one JSON value, and the paths by which people name it.

export const SYSTEM_KEYS = ["system", "system_prompt", "instructions", "systemInstruction", "system_instruction"];
/** The keys beside a request's messages whose values the model is sent too. */
export const SENT_KEYS = [...SYSTEM_KEYS, "tools", "functions", "toolConfig"];

export interface MessageList {
  path: Path;
  /** From each member to its message. Members without one are passed over. */
  inner: Path;
  members: readonly unknown[];
}

export interface Container {
  /** Mostly one. A request's input may go on in its response's output. */
  lists: MessageList[];
  /** The object that holds the first list. */
  holder: JsonObject;
  /** Set where the lists are not under a request's usual key. */
  found?: boolean;
}

export function requestFacts({ holder }: Container): RequestFacts {
  // A Responses request may give its whole input as one string.
  const prompt = "model" in holder && typeof holder.input === "string" && !holder.messages ? holder.input : "";
  return {
    model: asString(holder.model) ?? asString(holder.modelId),
    hasTools: asArray(holder.tools).length > 0,
    hasManualThinking:
      asObject(holder.thinking ?? asObject(holder.additionalModelRequestFields).thinking).type === "enabled",
    cacheMarks: [holder, ...asArray(holder.system), ...asArray(holder.tools)].filter(
      (each) => asObject(each).cache_control,
    ).length,
    fixedText: prompt + SENT_KEYS.map((name) => textOf(holder[name] ?? "")).join(""),
    continued: Boolean(holder.previous_response_id ?? holder.conversation) && !Array.isArray(holder.conversation),
    provider: "system" in holder && "max_tokens" in holder ? "anthropic" : undefined,
  };
}

export function messagesIn({ lists }: Container): unknown[] {
  const [only] = lists;
  if (only?.inner.length === 0 && lists.length === 1) return only.members as unknown[];
  return lists.flatMap(({ members, inner }) => members.flatMap((member) => [valueAt(member, inner) ?? []].flat()));
}

/** As `--messages-at` takes it, such as `samples[].messages`. */
export function pathText(path: Path): string {
  return path.map((key, at) => (typeof key === "number" ? "[]" : at === 0 ? key : `.${key}`)).join("");
}

export const placeText = ({ lists }: Container): string =>
  lists.map(({ path, inner }) => pathText(inner.length > 0 ? [...path, 0, ...inner] : path)).join(",");

const EACH = "[]";

export function parsePath(text: string): Path {
  const keys = text.replace(/^\$/, "").match(/\[\*?\]|\[\d+\]|[^.[\]]+/g) ?? [];
  return keys.map((key) =>
    /^\[\*?\]$/.test(key) ? EACH : /^\[?\d+\]?$/.test(key) ? Number(key.replace(/\D/g, "")) : key,
  );
}

function follow(root: unknown, from: Path, keys: Path): Container[] {
  const each = keys.includes(EACH) ? keys.indexOf(EACH) : keys.length;
  const [path, inner] = [[...from, ...keys.slice(0, each)], keys.slice(each + 1)];
  const members = valueAt(root, path);
  if (!Array.isArray(members)) return [];
  const holdsLists = inner.includes(EACH) || members.some((member) => Array.isArray(valueAt(member, inner)));
  if (each < keys.length && holdsLists) return members.flatMap((_, index) => follow(root, [...path, index], inner));
  if (inner.length > 0 && !members.some((member) => isObject(valueAt(member, inner)))) return [];
  const holder = path.length > 0 ? asObject(valueAt(root, path.slice(0, -1))) : {};
  return [{ lists: [{ path, inner, members }], holder, found: true }];
}

/** The conversations at a path that the user gave. Paths joined by commas make one conversation. */
export function containersAt(value: unknown, text: string): Container[] {
  const [first = [], ...rest] = text.split(",").map((one) => {
    // A file's outer array is read one member at a time, so the path works with or without a leading `[]`.
    const keys = parsePath(one);
    if (!Array.isArray(value)) return follow(value, ROOT, keys[0] === EACH ? keys.slice(1) : keys);
    return follow(value, ROOT, typeof keys[0] === "string" && keys[0] !== EACH ? [EACH, ...keys] : keys);
  });
  return first.map((container, index) => ({
    ...container,
    lists: [container, ...rest.flatMap((others) => others[index] ?? [])].flatMap(({ lists }) => lists),
  }));
}

export function nothingAt(text: string, record: unknown): CtxwinError {
  const keys = fieldNames(asArray(record)[0] ?? record);
  return new CtxwinError(
    `there are no messages at ${label(text)}${keys && ` (the keys here are ${keys})`}. Check --messages-at.`,
  );
}
