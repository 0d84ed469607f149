import { asArray, asObject, asString, type JsonObject, textOf } from "../json/value.js";
import type { Message, Role } from "../transcript/outline.js";
import { type CallSlot, type ResultSlot, WHOLE_MESSAGE } from "../transcript/slots.js";
import type { Dialect, Format, Reader } from "./format.js";
import { blocksPayload, plainText, textPayload } from "./media.js";
import type { PartReader } from "./part-reader.js";
import { asIs, roleOf, someBlock } from "./shared.js";

const call = (input: string, encoding: CallSlot["encoding"], id = "call_id"): CallSlot => ({
  path: [],
  id: [id],
  input: [input],
  encoding,
});

const CALLS = new Map<unknown, CallSlot>([
  ["function_call", call("arguments", "json")],
  ["custom_tool_call", call("input", "text")],
  ["computer_call", call("action", "value")],
  ["shell_call", call("action", "value")],
  ["local_shell_call", call("action", "value")],
  ["apply_patch_call", call("operation", "value")],
  ["tool_search_call", call("arguments", "value")],
  ["mcp_approval_request", call("arguments", "text", "id")],
]);

const OUTPUT: ResultSlot = { path: [], id: ["call_id"], content: ["output"], payload: blocksPayload, wrap: asIs };
const SHELL_OUTPUT: ResultSlot = {
  ...OUTPUT,
  payload: (output) =>
    textPayload(
      asArray(output)
        .flatMap((run) => [asObject(run).stdout, asObject(run).stderr].filter(Boolean))
        .join("\n"),
    ),
  wrap: (stdout, old) => [
    { stdout, stderr: "", outcome: asObject(asArray(old).at(-1)).outcome ?? { type: "timeout" } },
  ],
};

const OUTPUTS = new Map<unknown, ResultSlot>([
  ["function_call_output", OUTPUT],
  ["custom_tool_call_output", OUTPUT],
  ["apply_patch_call_output", OUTPUT],
  ["local_shell_call_output", { ...OUTPUT, id: ["id"] }],
  ["shell_call_output", SHELL_OUTPUT],
]);

/** Outputs that cannot hold text: a screenshot, tool definitions, an approval. */
const UNEDITABLE_OUTPUTS = new Map<unknown, ResultSlot>([
  ["computer_call_output", { ...OUTPUT, payload: (output) => blocksPayload([output]) }],
  ["tool_search_output", { ...OUTPUT, content: ["tools"] }],
  ["mcp_approval_response", { ...OUTPUT, id: ["approval_request_id"], content: ["reason"] }],
]);

const STANDING_ITEMS = new Set<unknown>(["compaction", "item_reference", "additional_tools", "mcp_list_tools"]);

function readOutput(item: JsonObject, typeSlot: ResultSlot, parts: PartReader): Role {
  const slot = typeSlot.id[0] === "id" && item.call_id ? OUTPUT : typeSlot;
  const uneditable = UNEDITABLE_OUTPUTS.has(item.type);
  const unaddressed = item[slot.id[0] as string] == null && (uneditable || item.name != null);
  const result = parts.result(slot, -1, item, unaddressed ? textOf(item.name ?? item.type) : undefined);
  if (unaddressed) result.standalone = true;
  if (uneditable) result.uneditable = true;
  return "tool";
}

function readItem(item: JsonObject, parts: PartReader): Role {
  const { type } = item;
  if (type === undefined || type === "message") {
    const role = roleOf(item.role);
    parts.content(item.content);
    return role;
  }
  const outputSlot = OUTPUTS.get(type) ?? UNEDITABLE_OUTPUTS.get(type);
  if (outputSlot) return readOutput(item, outputSlot, parts);
  const callSlot = CALLS.get(type);
  if (callSlot) {
    const server = type === "mcp_approval_request" || item.execution === "server";
    const part = parts.call(callSlot, -1, item, item.name ?? textOf(type).replace(/_call$/, ""), server);
    if (server) part.server = true;
  } else if (type === "reasoning") {
    const texts = [...asArray(item.summary), ...asArray(item.content)].map(plainText);
    parts.reasoning(texts.join("\n"), "free", WHOLE_MESSAGE);
  } else {
    if (type === "item_reference") parts.continued = true;
    // A generated image's `result` is base64, and `encrypted_content` is not what the model reads.
    const { encrypted_content: _, ...visible } = item;
    parts.block(type === "image_generation_call" ? { type: "image" } : visible, WHOLE_MESSAGE);
  }
  return STANDING_ITEMS.has(type) ? "context" : "assistant";
}

/** The API refuses an item that has an id without the reasoning that led to it. */
export function bindReasoning(previous: Message | undefined, item: JsonObject): void {
  const part = previous?.parts[0];
  if (part?.kind === "reasoning" && item.id && item.role !== "user") part.binding = "bound";
}

const dialect: Dialect = {
  read: readItem,
  note: (text, role) => ({
    type: "message",
    role,
    content: [{ type: role === "user" ? "input_text" : "output_text", text }],
  }),
  failure({ id }, text, stored) {
    const type = `${textOf(stored.type)}_output`.replace("tool_search_call", "tool_search");
    const slot = OUTPUTS.get(type) ?? UNEDITABLE_OUTPUTS.get(type) ?? OUTPUT;
    const content = type === "tool_search_output" ? [] : slot.wrap(text, undefined);
    return { type, [slot.id[0] as string]: id, [slot.content[0] as string]: content };
  },
  carry: asIs,
};

function reader(parts: PartReader): Reader {
  const messages: Message[] = [];
  return {
    add(row, item) {
      const message = parts.message(row, row.at, dialect, item);
      bindReasoning(messages.at(-1), item);
      messages.push(message);
    },
    finish: () => ({ messages }),
  };
}

export const openaiResponses: Format = {
  name: "openai-responses",
  traits: { adjacency: "none" },
  dialect,
  reader,
  claims: ({ type, role, content, summary }) =>
    CALLS.has(type) ||
    OUTPUTS.has(type) ||
    UNEDITABLE_OUTPUTS.has(type) ||
    (type === "reasoning" && Array.isArray(summary)) ||
    (type === "message" && role !== undefined && typeof content === "string") ||
    (role !== undefined &&
      someBlock(content, (block) => /^(?:input_(?:text|image|file)|output_text)$/.test(asString(block.type) ?? ""))),
};
