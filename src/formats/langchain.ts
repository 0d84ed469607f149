import { asArray, asObject, asString, isObject, type JsonObject, valueAt } from "../json/value.js";
import { type CallLocator, CONTENT, type Locator, type ResultLocator } from "../transcript/locators.js";
import type { Role } from "../transcript/outline.js";
import type { CallPart } from "../transcript/parts.js";
import { readAnthropicBlock, readCarried, TOOL_USE } from "./anthropic.js";
import { instances } from "./langchain-instances.js";
import { FUNCTION_CALL, readChatCall, TOOL_MESSAGE } from "./openai-chat.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { objectsIn, roleOf, STANDARD_ROLES, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";
import { toolUseSign } from "./shared/tool-use.js";

const ROLES = new Map<unknown, Role>([["human", "user"], ["ai", "assistant"], ["function", "tool"], ...STANDARD_ROLES]);
const CLASSES = { human: "HumanMessage", ai: "AIMessage", tool: "ToolMessage" };

const CALL: CallLocator = { path: ["tool_calls"], id: ["id"], input: ["args"], encoding: "value" };
const INVALID_CALL: CallLocator = { ...CALL, path: ["invalid_tool_calls"], encoding: "text" };
// A message that was built from standard content blocks is written with these, beside `content` or in its place.
const BLOCKS = { path: ["content_blocks"] };
const BLOCKS_RESULT: ResultLocator = {
  ...TOOL_MESSAGE,
  content: BLOCKS.path,
  wrap: (text) => [{ type: "text", text }],
};
const BLOCKS_CALL: CallLocator = { ...CALL, ...BLOCKS };
const REASONING = { path: ["additional_kwargs", "reasoning_content"] };

const RESPONSES_CALL: CallLocator = { ...CONTENT, id: ["call_id"], input: ["arguments"], encoding: "json" };
/** For the Responses API, these items are sent in place of the message's own content and calls. */
const RAW_OUTPUT = { path: ["response_metadata", "output"], dropWhenEmpty: true };

/** Where integrations repeat a call in the provider's own shape, and the `type` of the repeat. */
const CALL_COPIES: readonly (readonly [type: string, CallLocator])[] = [
  ["tool_use", TOOL_USE],
  ["tool_call", { ...CALL, ...CONTENT }],
  ["function_call", RESPONSES_CALL],
  ["function", { ...FUNCTION_CALL, path: ["additional_kwargs", "tool_calls"] }],
  ["tool_call_chunk", { ...CALL, path: ["tool_call_chunks"], encoding: "json" }],
  ["tool_call", BLOCKS_CALL],
  ["function_call", { ...RESPONSES_CALL, ...RAW_OUTPUT }],
  ["custom_tool_call", { ...RESPONSES_CALL, ...RAW_OUTPUT, input: ["input"], encoding: "text" }],
];

const contentLocator = (fields: JsonObject) =>
  fields.content === undefined && fields.content_blocks ? BLOCKS : CONTENT;

function wrapperOf(message: JsonObject): "kwargs" | "data" | undefined {
  if (message.lc === 1 && isObject(message.kwargs)) return "kwargs";
  return isObject(message.data) && message.content === undefined ? "data" : undefined;
}

/** "human", "ai" and so on, from a type or from a class name such as AIMessageChunk. */
function typeOf(message: JsonObject): string | undefined {
  const name = asString(message.lc === 1 ? asArray(message.id).at(-1) : message.type);
  return name?.replace(/Message(?:Chunk)?$/, "").toLowerCase();
}

function linkCallCopies(fields: JsonObject, calls: readonly CallPart[]): void {
  const byId = new Map<unknown, CallPart>(calls.map((call) => [call.id, call]));
  for (const [type, locator] of calls.length > 0 ? CALL_COPIES : []) {
    asArray(valueAt(fields, locator.path)).forEach((block, index) => {
      const call = asObject(block).type === type && byId.get(valueAt(block, locator.id));
      if (call) call.copies = [...(call.copies ?? []), { row: call.row, base: call.base, locator, index }];
    });
  }
  // The raw output's reasoning needs the item that follows it.
  if (someBlock(valueAt(fields, RAW_OUTPUT.path), ({ type }) => type === "reasoning"))
    for (const call of calls) call.stays = "with-siblings";
}

function readReplyBlock(
  block: JsonObject,
  index: number,
  parts: PartReader,
  locator: Locator,
  hasCalls: boolean,
): boolean {
  if (block.type === "reasoning") {
    const signed = block.signature ?? asObject(block.extras).signature;
    parts.reasoning(block.reasoning ?? block.summary, signed ? "signed" : block.id ? "bound" : "free", locator, index);
  } else if (block.type === "reasoning_content") {
    const { text, signature } = asObject(block.reasoningText ?? block.reasoning_content);
    parts.reasoning(text, signature || block.redactedContent ? "signed" : "free", locator, index);
  } else if (block.type === "non_standard") return readCarried(asObject(block.value), index, parts, locator);
  // The call is read from `tool_calls`. This block is only a copy of it.
  else if (hasCalls && toolUseSign(block)) return true;
  else
    return locator === CONTENT && block.type === "tool_use"
      ? readAnthropicBlock(block, index, parts)
      : readCarried(block, index, parts, locator);
  return true;
}

function readReply(fields: JsonObject, parts: PartReader): void {
  const calls = objectsIn(fields, "tool_calls");
  const hasCalls = calls.length + asArray(fields.invalid_tool_calls).length > 0;
  const reasoning = asObject(fields.additional_kwargs).reasoning_content;
  if (reasoning) parts.reasoning(reasoning, "replayed", REASONING);
  const locator = contentLocator(fields);
  parts.content(
    valueAt(fields, locator.path),
    (block, index) => readReplyBlock(block, index, parts, locator, hasCalls),
    locator,
  );
  linkCallCopies(
    fields,
    calls.map((call, index) =>
      call.function ? readChatCall(call, index, parts) : parts.call(CALL, index, call, call.name, true),
    ),
  );
  for (const [index, call] of objectsIn(fields, "invalid_tool_calls").entries()) {
    // An agent may answer such a call with an error, or never run it.
    const part = parts.call(INVALID_CALL, index, call, call.name ?? "", true);
    part.invalidArguments = part.server = true;
  }
  const { model_name, model, model_id } = asObject(fields.response_metadata);
  parts.writtenBy(model_name ?? model ?? model_id);
}

/** A new message in the serialisation of the stored message `like`. */
function serialise(type: keyof typeof CLASSES, fields: unknown, like: JsonObject): unknown {
  const wrapper = wrapperOf(like);
  const id = [...asArray(like.id).slice(0, -1), CLASSES[type]];
  if (wrapper === "kwargs") return { lc: 1, type: "constructor", id, kwargs: fields };
  return wrapper === "data" ? { type, data: fields } : fields;
}

const dialect: Dialect = {
  read(message, parts) {
    const wrapper = wrapperOf(message);
    const fields = wrapper ? asObject(message[wrapper]) : message;
    if (wrapper) parts.descend(wrapper);
    const type = typeOf(message);
    const role = roleOf(ROLES.has(type) ? type : (fields.role ?? type), parts, ROLES);
    const locator = contentLocator(fields);
    if (role === "tool")
      parts.result(locator === BLOCKS ? BLOCKS_RESULT : TOOL_MESSAGE, -1, fields, asString(fields.name));
    else if (role === "assistant") readReply(fields, parts);
    else if (locator === CONTENT)
      parts.content(fields.content, (block, index) => readAnthropicBlock(block, index, parts));
    else parts.content(fields.content_blocks, undefined, locator);
    return role;
  },
  note(content, role, like) {
    const type = role === "user" ? "human" : "ai";
    return asObject(like).role ? { role, content } : serialise(type, { type, content }, asObject(like));
  },
  failure: ({ id, tool }, content) => ({ type: "tool", content, tool_call_id: id, name: tool, status: "error" }),
  carry: (results, like) => results.map((result) => serialise("tool", result, asObject(like))),
};

export const langchain: Format = messageFormat({
  name: "langchain",
  instances,
  traits: { adjacency: "strict" },
  dialect,
  absorbs: ["openai-chat", "anthropic"],
  claims: (record) =>
    record.role === undefined
      ? /^(?:human|ai|system|tool)$/.test(typeOf(record) ?? "") &&
        (wrapperOf(record) !== undefined || (record.content ?? record.content_blocks) !== undefined)
      : someBlock(record.tool_calls, (call) => "args" in call),
});
