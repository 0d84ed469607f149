import { asArray, asObject, asString, isObject, type JsonObject, textOf, valueAt } from "../json/value.js";
import { type CallLocator, CONTENT, type Locator, type ResultLocator } from "../transcript/locators.js";
import type { Role } from "../transcript/outline.js";
import type { CallPart, ReasoningPart } from "../transcript/parts.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { blocksPayload } from "./shared/media.js";
import { asIs, objectsIn, plainNote, roleOf, STANDARD_ROLES, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

const ROLES = new Map([...STANDARD_ROLES, ["function", "tool" as Role]]);
/** The API has no reasoning field, so gateways and model servers add their own. */
const REASONING_LOCATORS = ["reasoning_content", "reasoning", "reasoning_details", "thinking_blocks"].map((key) => ({
  path: [key],
}));
const REFUSAL = { path: ["refusal"] };
const AUDIO = { path: ["audio"] };

export const FUNCTION_CALL: CallLocator = {
  path: ["tool_calls"],
  dropWhenEmpty: true,
  id: ["id"],
  input: ["function", "arguments"],
  encoding: "json",
};
// Logs from local model servers often hold the arguments already parsed, and Ollama's calls have no ids.
const PARSED_CALL: CallLocator = { ...FUNCTION_CALL, encoding: "value" };
const INSPECT_CALL: CallLocator = { ...PARSED_CALL, input: ["arguments"] };
const CUSTOM_CALL: CallLocator = { ...FUNCTION_CALL, input: ["custom", "input"], encoding: "text" };
const LEGACY_CALL: CallLocator = { path: ["function_call"], id: ["id"], input: ["arguments"], encoding: "json" };

export const TOOL_MESSAGE: ResultLocator = {
  path: [],
  id: ["tool_call_id"],
  content: ["content"],
  payload: blocksPayload,
  wrap: asIs,
};
const SWE_AGENT_RESULT: ResultLocator = { ...TOOL_MESSAGE, id: ["tool_call_ids", 0] };

export function readChatCall(call: JsonObject, index: number, parts: PartReader): CallPart {
  parts.markCache(call, FUNCTION_CALL.path, index);
  if (typeof call.function === "string") return parts.call(INSPECT_CALL, index, call, call.function);
  const { name, arguments: input } = asObject(call.function ?? call.custom);
  const functionLocator = typeof input === "string" ? FUNCTION_CALL : PARSED_CALL;
  return parts.call(
    call.function ? functionLocator : CUSTOM_CALL,
    index,
    call,
    name,
    isObject(input) || !("id" in call || "type" in call),
  );
}

function readReasoning(value: unknown, locator: Locator, parts: PartReader): void {
  if (!value) return;
  const blocks = asArray(value).map(asObject);
  const binding = blocks.some((block) => block.signature)
    ? "signed"
    : blocks.some((block) => block.data)
      ? "bound"
      : locator === REASONING_LOCATORS[0]
        ? "replayed"
        : "free";
  const text =
    asString(value) ?? blocks.map((block) => asString(block.thinking ?? block.text ?? block.summary)).join("");
  if (text || blocks.length > 0) parts.reasoning(text, binding, locator);
}

/**
 * How Inspect's reasoning is bound. `signature` may hold Claude's signature, Gemini's, which looks the same, or an
 * OpenAI item id (`rs_…`) that the next item needs. Redacted reasoning is Claude's, unless the id or model says
 * otherwise.
 */
function inspectBinding({ signature, redacted }: JsonObject, model: unknown): ReasoningPart["binding"] {
  if (!signature && !redacted) return "free";
  return textOf(signature).startsWith("rs_") || /gemini/i.test(textOf(model)) ? "bound" : "signed";
}

/** Inspect keeps reasoning, and what the provider's own tools did, among the content. */
function readInspectBlock(block: JsonObject, index: number, parts: PartReader, model: unknown): boolean {
  if (block.type === "reasoning" && "reasoning" in block)
    parts.reasoning(block.redacted ? block.summary : block.reasoning, inspectBinding(block, model), CONTENT, index);
  else if (block.type === "tool_use" && "tool_type" in block) parts.text(JSON.stringify(block), CONTENT, index);
  else return false;
  return true;
}

const dialect: Dialect = {
  read(message, parts) {
    const role = roleOf(message.role, parts, ROLES);
    if (role === "tool") {
      const locator =
        message.tool_call_id == null && asArray(message.tool_call_ids).length > 0 ? SWE_AGENT_RESULT : TOOL_MESSAGE;
      const tool = asString(message.role === "function" ? message.name : message.tool_name);
      parts.result(locator, -1, message, tool ?? (parts.pairsByPlace ? (asString(message.name) ?? "") : undefined));
      return role;
    }
    const calls = objectsIn(message, "tool_calls");
    if (calls.length === 0 && message.tool_calls) parts.mark("empty-calls", ["tool_calls"]);
    for (const locator of REASONING_LOCATORS) readReasoning(valueAt(message, locator.path), locator, parts);
    parts.content(message.content, (block, index) => readInspectBlock(block, index, parts, message.model));
    if (message.refusal) parts.block(message.refusal, REFUSAL);
    if (isObject(message.audio)) parts.block(message.audio.transcript ?? message.audio.id, AUDIO);
    for (const [index, call] of calls.entries()) readChatCall(call, index, parts);
    const legacy = message.function_call;
    if (isObject(legacy)) parts.call(LEGACY_CALL, -1, legacy, legacy.name, true);
    return role;
  },
  note: plainNote,
  failure({ id, tool, locator }, content) {
    if (locator === LEGACY_CALL) return { role: "function", name: tool, content };
    return id === undefined ? { role: "tool", tool_name: tool, content } : { role: "tool", tool_call_id: id, content };
  },
  carry: asIs,
};

export const openaiChat: Format = messageFormat({
  name: "openai-chat",
  traits: { adjacency: "strict" },
  dialect,
  claims: (record) =>
    record.role !== undefined &&
    (record.role === "function" ||
      (record.role === "tool" && (record.tool_call_id ?? record.tool_call_ids) !== undefined) ||
      isObject(record.function_call) ||
      someBlock(record.tool_calls, (call) => (call.function ?? call.custom) !== undefined)),
});
