import { asArray, asObject, asString, textOf, tryParse } from "../json/value.js";
import type { CallLocator, Framed, ResultLocator } from "../transcript/locators.js";
import type { Role } from "../transcript/outline.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { textPayload } from "./shared/media.js";
import { asIs, roleOf, STANDARD_ROLES } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

const THOUGHT_END = "</think>";
const VALUE = { path: ["value"] };
const CALL: CallLocator = { path: [], id: ["id"], input: VALUE.path, encoding: "json" };
const RESULT: ResultLocator = { path: [], id: ["tool_call_id"], content: VALUE.path, payload: textPayload, wrap: asIs };

const ROLES = new Map<unknown, Role>([
  ["human", "user"],
  ...["gpt", "function_call", "chatgpt", "bing", "bard"].map((name) => [name, "assistant"] as const),
  ...["observation", "function_response"].map((name) => [name, "tool"] as const),
  ...STANDARD_ROLES,
]);

/** Splits off a `<think>` block before a call's JSON, which trainers allow. */
function frameThought(text: string): Framed {
  const end = /^\s*<think>/.test(text) ? text.indexOf(THOUGHT_END) : -1;
  const json = end < 0 ? text : text.slice(end + THOUGHT_END.length).trimStart();
  return [text.slice(0, text.length - json.length), json, ""];
}

const PARSED_CALL: CallLocator = { ...CALL, encoding: "value" };
const CALL_AFTER_THOUGHT: CallLocator = { ...CALL, frame: frameThought };

function readCall(stored: unknown, parts: PartReader): void {
  const [thought, json] = typeof stored === "string" ? frameThought(stored) : ["", stored];
  const locator = thought ? CALL_AFTER_THOUGHT : typeof stored === "string" ? CALL : PARSED_CALL;
  // Parallel calls are a list in one turn, which one observation answers.
  const value = tryParse(textOf(json));
  const tool = asString(asObject(asArray(value)[0] ?? value).name) ?? "function";
  const call = parts.written(thought, () => parts.call(locator, -1, { value: json }, tool, true));
  if (Array.isArray(value)) call.looseInput = false;
}

const dialect: Dialect = {
  read(turn, parts) {
    const role = roleOf(turn.from, parts, ROLES);
    if (role === "tool") parts.result(RESULT, -1, turn, "");
    else if (turn.from === "function_call") readCall(turn.value, parts);
    else parts.content(turn.value, undefined, VALUE);
    return role;
  },
  note: (value, role) => ({ from: role === "user" ? "human" : "gpt", value }),
  failure: (_, value) => ({ from: "observation", value }),
  carry: asIs,
};

export const sharegpt: Format = messageFormat({
  name: "sharegpt",
  // Trainers skip a conversation whose sides do not alternate.
  traits: { adjacency: "strict", alternates: ["user", "assistant"], isTrainingData: true },
  dialect,
  mayHoldTextCalls: true,
  claims: (record) => ROLES.has(record.from) && "value" in record,
});
