import { asArray, asObject, asString, isObject, type JsonObject, valueAt } from "../json/value.js";
import type { CallPart, Role } from "../transcript/outline.js";
import { type CallSlot, CONTENT, type ResultSlot } from "../transcript/slots.js";
import { readThinking, TOOL_USE } from "./anthropic.js";
import { type Dialect, type Format, messageFormat } from "./format.js";
import { blocksPayload } from "./media.js";
import { FUNCTION_CALL, readChatCall } from "./openai-chat.js";
import type { PartReader } from "./part-reader.js";
import { asIs, objectsIn, roleOf, STANDARD_ROLES, someBlock } from "./shared.js";

const ROLES = new Map<unknown, Role>([["human", "user"], ["ai", "assistant"], ["function", "tool"], ...STANDARD_ROLES]);
const CLASSES = { human: "HumanMessage", ai: "AIMessage", tool: "ToolMessage" };

const CALL: CallSlot = { path: ["tool_calls"], id: ["id"], input: ["args"], encoding: "value" };
const INVALID_CALL: CallSlot = { ...CALL, path: ["invalid_tool_calls"], encoding: "text" };
const RESULT: ResultSlot = { path: [], id: ["tool_call_id"], content: ["content"], payload: blocksPayload, wrap: asIs };
// A message that was built from standard content blocks is written with these, beside `content` or in its place.
const BLOCKS = { path: ["content_blocks"] };
const BLOCKS_RESULT: ResultSlot = { ...RESULT, content: BLOCKS.path, wrap: (text) => [{ type: "text", text }] };
const BLOCKS_CALL: CallSlot = { ...CALL, ...BLOCKS };
const REASONING = { path: ["additional_kwargs", "reasoning_content"] };

/** Where integrations repeat a call in the provider's own shape, by the `type` of the repeat. */
const TWINS = new Map<unknown, CallSlot>([
  ["tool_use", TOOL_USE],
  ["tool_call", { ...CALL, ...CONTENT }],
  ["function_call", { ...CONTENT, id: ["call_id"], input: ["arguments"], encoding: "json" }],
  ["function", { ...FUNCTION_CALL, path: ["additional_kwargs", "tool_calls"] }],
  ["tool_call_chunk", { ...CALL, path: ["tool_call_chunks"], encoding: "json" }],
]);

const contentSlot = (fields: JsonObject) => (fields.content === undefined && fields.content_blocks ? BLOCKS : CONTENT);

function wrapperOf(message: JsonObject): "kwargs" | "data" | undefined {
  if (message.lc === 1 && isObject(message.kwargs)) return "kwargs";
  return isObject(message.data) && message.content === undefined ? "data" : undefined;
}

/** "human", "ai" and so on, from a type or from a class name such as AIMessageChunk. */
function typeOf(message: JsonObject): string | undefined {
  const name = asString(message.lc === 1 ? asArray(message.id).at(-1) : message.type);
  return name?.replace(/Message(?:Chunk)?$/, "").toLowerCase();
}

function findTwins(fields: JsonObject, call: CallPart): void {
  for (const [type, slot] of [...TWINS, ["tool_call", BLOCKS_CALL] as const]) {
    const isTwin = (block: unknown): boolean => asObject(block).type === type && valueAt(block, slot.id) === call.id;
    const index = asArray(valueAt(fields, slot.path)).findIndex(isTwin);
    if (index >= 0) call.twins = [...(call.twins ?? []), { base: call.base, slot, index }];
  }
}

function readReply(fields: JsonObject, parts: PartReader): void {
  const calls = objectsIn(fields, "tool_calls");
  const reasoning = asObject(fields.additional_kwargs).reasoning_content;
  if (reasoning) parts.reasoning(reasoning, "free", REASONING);
  const slot = contentSlot(fields);
  const readBlock = (block: JsonObject, index: number): boolean => {
    if (block.type !== "reasoning") {
      const twin = TWINS.get(block.type);
      return twin ? calls.some(({ id }) => id === valueAt(block, twin.id)) : readThinking(block, index, parts);
    }
    const signed = block.signature ?? asObject(block.extras).signature;
    parts.reasoning(block.reasoning ?? block.summary, signed ? "signed" : block.id ? "bound" : "free", slot, index);
    return true;
  };
  parts.content(valueAt(fields, slot.path), readBlock, slot);
  for (const [index, call] of calls.entries()) {
    if (call.function) readChatCall(call, index, parts);
    else findTwins(fields, parts.call(CALL, index, call, call.name, true));
  }
  for (const [index, call] of objectsIn(fields, "invalid_tool_calls").entries()) {
    // An agent may answer such a call with an error, or never run it.
    const part = parts.call(INVALID_CALL, index, call, call.name ?? "", true);
    part.invalidArguments = part.server = true;
  }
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
    const role = roleOf(ROLES.has(type) ? type : (fields.role ?? type), ROLES);
    const slot = contentSlot(fields);
    if (role === "tool") parts.result(slot === BLOCKS ? BLOCKS_RESULT : RESULT, -1, fields, asString(fields.name));
    else if (role === "assistant") readReply(fields, parts);
    else parts.content(valueAt(fields, slot.path), undefined, slot);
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
  traits: { adjacency: "strict" },
  dialect,
  absorbs: ["openai-chat", "anthropic"],
  claims: (record) =>
    record.role === undefined
      ? /^(?:human|ai|system|tool)$/.test(typeOf(record) ?? "") &&
        (wrapperOf(record) !== undefined || (record.content ?? record.content_blocks) !== undefined)
      : someBlock(record.tool_calls, (call) => "args" in call),
});
