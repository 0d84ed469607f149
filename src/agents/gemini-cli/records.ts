import { gemini, readGeminiPart, responsePayload, responseWith } from "../../formats/gemini.js";
import { type Dialect, Unread } from "../../formats/shared/format.js";
import { blocksPayload, plainText } from "../../formats/shared/media.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asArray, asObject, type JsonObject, type Path, ROOT } from "../../json/value.js";
import { identifier } from "../../text.js";
import {
  type CallLocator,
  CONTENT,
  type CopyLocator,
  type Locator,
  type ResultLocator,
} from "../../transcript/locators.js";
import type { Message } from "../../transcript/outline.js";
import type { CallPart, Part, Place, ResultPart } from "../../transcript/parts.js";
import type { Row } from "../../transcript/rows.js";

const LISTED_CALL: CallLocator = {
  path: ["toolCalls"],
  dropWhenEmpty: true,
  id: ["id"],
  input: ["args"],
  encoding: "value",
};
const partsOf = (content: unknown): unknown[] => [content ?? []].flat();
const isResponse = (part: unknown): boolean => Boolean(asObject(part).functionResponse);

/** A listed call's `result` as a whole: a response with the files and texts that are sent beside it, or bare output. */
const WHOLE_RESULT: ResultLocator = {
  path: LISTED_CALL.path,
  id: ["id"],
  content: ["result"],
  payload(content) {
    const response = asObject(partsOf(content).find(isResponse)).functionResponse;
    if (!response) return blocksPayload(content);
    const [own, beside] = [
      responsePayload(response),
      blocksPayload(partsOf(content).filter((part) => !isResponse(part))),
    ];
    return { text: [own.text, beside.text].filter(Boolean).join("\n"), media: [...own.media, ...beside.media] };
  },
  wrap(text, old) {
    if (typeof old() === "string") return text;
    const response = asObject(partsOf(old()).find(isResponse)).functionResponse;
    return [response ? { functionResponse: responseWith(text, () => response) } : { text }];
  },
};
const DISPLAY: CopyLocator = { path: ["resultDisplay"], display: true };
/** The client leaves out commands, and writes its own preamble afresh. */
const UNSENT_OPENING = /^\s*(?:[/?]|<session_context>|<hook_context>|$)/;

/** What one line or patch says of a message. A field that it leaves out keeps its earlier value. */
export interface Version {
  row: Row;
  content?: Message;
  /** Whether `content` holds the reply's calls itself, so that the listed ones do not count. */
  isComplete: boolean;
  listed?: CallPart[];
  results: ResultPart[];
  displays: Map<unknown, Place<CopyLocator>>;
}

/** A message, by the id that all its versions share. */
export interface Entry {
  id: unknown;
  type: unknown;
  versions: Version[];
  /** The version that gives it its place among the messages. */
  place: Row;
}

export function isUnsent({ type, content }: JsonObject): boolean {
  if (type !== "user") return type !== "gemini";
  const texts = partsOf(content).map(plainText);
  return !texts.includes(undefined) && UNSENT_OPENING.test(texts.join(""));
}

export const dialect: Dialect = {
  ...gemini.dialect,
  read({ type, content }, parts) {
    if (!isUnsent({ type, content }))
      parts.content(content, (part, index) => Boolean(part.thought) || readGeminiPart(part, index, parts, CONTENT));
    parts.allowEmpty();
    return type === "gemini" ? "assistant" : "user";
  },
  note: (text, role) => ({ type: role === "user" ? role : "gemini", content: [{ text }] }),
  carry: (content) => [{ type: "user", content }],
};

function readListed(row: Row, base: Path, calls: readonly JsonObject[], parts: PartReader): readonly Part[] {
  const read: Dialect["read"] = () => {
    calls.forEach((call, index) => {
      if (call.name !== undefined) parts.call(LISTED_CALL, index, call, call.name);
      const list: Locator = { path: ["toolCalls", index, "result"] };
      const stored = asArray(call.result).map(asObject);
      // After a resume, each of several parallel calls lists the responses of them all.
      const responses = stored.filter(isResponse).length;
      if (responses > 1 || (responses === 1 && stored.length === 1)) {
        for (const [at, part] of stored.entries()) if (isResponse(part)) readGeminiPart(part, at, parts, list);
      } else if (call.result) parts.result(WHOLE_RESULT, index, call);
    });
    return "assistant";
  };
  return calls.length > 0 ? parts.message(row, base, { read }, {}).parts : [];
}

export function readVersion(row: Row, type: unknown, record: JsonObject, parts: PartReader, base = ROOT): Version {
  const version: Version = { row, isComplete: false, results: [], displays: new Map() };
  if (type === "info" || type === "error" || type === "warning") return version;
  if (type !== "user" && type !== "gemini") throw new Unread(`a message of the type "${identifier(String(type))}"`);
  if (record.content !== undefined) {
    version.content = parts.steps(parts.message(row, base, dialect, { type, content: record.content }))[0] ?? {
      role: "user",
      parts: [],
    };
    version.isComplete = asArray(record.content).some((part) => asObject(part).functionCall ?? asObject(part).thought);
  }
  const calls = asArray(record.toolCalls).map(asObject);
  const listed = readListed(row, base, calls, parts);
  if (calls.some(({ name }) => name !== undefined)) version.listed = listed.filter((part) => part.kind === "call");
  version.results = listed.filter((part) => part.kind === "result");
  calls.forEach(({ id, resultDisplay }, index) => {
    if (resultDisplay)
      version.displays.set(id, { row, base: [...base, "toolCalls", index], locator: DISPLAY, index: -1 });
  });
  row.use = "state";
  return version;
}
