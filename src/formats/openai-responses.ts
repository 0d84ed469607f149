import { memoised } from "../collections.js";
import { asArray, asObject, asString, isObject, type JsonObject, ROOT, textOf } from "../json/value.js";
import { type CallLocator, type ResultLocator, WHOLE_MESSAGE } from "../transcript/locators.js";
import type { Message, Role } from "../transcript/outline.js";
import type { Dialect, Format, Reader } from "./shared/format.js";
import { blocksPayload, plainText, textPayload } from "./shared/media.js";
import { asIs, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

const call = (input: string, encoding: CallLocator["encoding"], id = "call_id"): CallLocator => ({
  path: [],
  id: [id],
  input: [input],
  encoding,
});

const CALLS = new Map<unknown, CallLocator>([
  ["function_call", call("arguments", "json")],
  ["custom_tool_call", call("input", "text")],
  ["computer_call", call("action", "value")],
  ["shell_call", call("action", "value")],
  ["local_shell_call", call("action", "value")],
  ["apply_patch_call", call("operation", "value")],
  ["tool_search_call", call("arguments", "value")],
  ["mcp_approval_request", call("arguments", "text", "id")],
]);

const OUTPUT: ResultLocator = { path: [], id: ["call_id"], content: ["output"], payload: blocksPayload, wrap: asIs };
const SHELL_OUTPUT: ResultLocator = {
  ...OUTPUT,
  payload: (output) =>
    textPayload(
      asArray(output)
        .flatMap((run) => [asObject(run).stdout, asObject(run).stderr].filter(Boolean))
        .join("\n"),
    ),
  wrap: (stdout, old) => [
    { stdout, stderr: "", outcome: asObject(asArray(old()).at(-1)).outcome ?? { type: "timeout" } },
  ],
};

// The Agents SDK for JavaScript names the id `callId`, and may give one block as the output.
const camelCased = memoised((locator: CallLocator | ResultLocator) => ({ ...locator, id: ["callId"] })) as <Kind>(
  locator: Kind,
) => Kind;
const AGENTS_RESULT: ResultLocator = {
  ...OUTPUT,
  payload: (output) => blocksPayload(isObject(output) ? [output] : output),
  wrap: (text, old) => (asObject(old()).type === "text" ? { ...asObject(old()), text } : text),
};

const OUTPUTS = new Map<unknown, ResultLocator>([
  ["function_call_result", AGENTS_RESULT],
  ["function_call_output", OUTPUT],
  ["custom_tool_call_output", OUTPUT],
  ["apply_patch_call_output", OUTPUT],
  ["local_shell_call_output", { ...OUTPUT, id: ["id"] }],
  ["shell_call_output", SHELL_OUTPUT],
]);

/** Outputs that cannot hold text: a screenshot, tool definitions, an approval. */
const UNEDITABLE_OUTPUTS = new Map<unknown, ResultLocator>([
  ["computer_call_output", { ...OUTPUT, payload: (output) => blocksPayload([output]) }],
  ["computer_call_result", AGENTS_RESULT],
  ["tool_search_output", { ...OUTPUT, content: ["tools"] }],
  ["mcp_approval_response", { ...OUTPUT, id: ["approval_request_id"], content: ["reason"] }],
]);

/** The other tools, which the provider runs or ctxwin does not know, are paired and left as they are. */
const OTHER_CALL = call("code", "value");
const OTHER_OUTPUT: ResultLocator = { ...OUTPUT, content: [], payload: textPayload };

/** Items that are context for the model, and not part of its reply. */
const CONTEXT_ITEMS = new Set<unknown>([
  ...["compaction", "compaction_trigger", "additional_tools", "mcp_list_tools"],
  ...["configuration_update", "current_time_reminder", "reasoning_deadline"],
]);

const BLANK_SCREEN =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
/** What the API demands of an output beyond its id and text, or in place of the text. */
const FAILURE_FIELDS: Record<string, JsonObject> = {
  apply_patch_call_output: { status: "failed" },
  computer_call_output: { output: { type: "computer_screenshot", image_url: BLANK_SCREEN } },
  tool_search_output: { tools: [], status: "completed", execution: "client" },
};

/** A reference may leave out its type. */
const isReference = ({ type, id, role, content }: JsonObject): boolean =>
  type === "item_reference" || (type == null && typeof id === "string" && role === undefined && content === undefined);

function readOutput(item: JsonObject, typeLocator: ResultLocator, parts: PartReader): Role {
  const locator =
    "callId" in item ? camelCased(typeLocator) : typeLocator.id[0] === "id" && item.call_id ? OUTPUT : typeLocator;
  const uneditable = UNEDITABLE_OUTPUTS.has(item.type);
  const unaddressed = item[locator.id[0] as string] == null && (uneditable || item.name != null);
  const result = parts.result(locator, -1, item, unaddressed ? textOf(item.name ?? item.type) : undefined);
  if (unaddressed) result.standalone = true;
  if (uneditable) result.uneditable = true;
  if (item.type === "mcp_approval_response" && result.chars > 0) result.refusal = true;
  return "tool";
}

function readItem(item: JsonObject, parts: PartReader): Role {
  const { type } = item;
  if (isReference(item)) {
    parts.continued = true;
    parts.block(item, WHOLE_MESSAGE);
    return "context";
  }
  if (typeof item.id === "string" && type !== "local_shell_call_output") parts.mark("item-id", ["id"], item.id);
  if (type == null || type === "message" || type === "agent_message") {
    const role = type === "agent_message" ? "user" : roleOf(item.role, parts);
    parts.content(item.content);
    return role;
  }
  const outputLocator = OUTPUTS.get(type) ?? UNEDITABLE_OUTPUTS.get(type);
  if (outputLocator) return readOutput(item, outputLocator, parts);
  const callLocator = CALLS.get(type);
  if (callLocator) {
    const server = type === "mcp_approval_request" || item.execution === "server";
    const part = parts.call(
      "callId" in item ? camelCased(callLocator) : callLocator,
      -1,
      item,
      item.name ?? textOf(type).replace(/_call$/, ""),
      server,
    );
    if (server || item.async === true) part.server = true;
  } else if (type === "reasoning") {
    const texts = [...asArray(item.summary), ...asArray(item.content)].map(plainText);
    parts.reasoning(texts.join("\n"), "free", WHOLE_MESSAGE);
  } else if (typeof item.call_id === "string") {
    const tool = textOf(type).replace(/(?:_call)?(?:_output)?$/, "");
    if (textOf(type).endsWith("_output")) {
      Object.assign(parts.result(OTHER_OUTPUT, -1, item), { uneditable: true, standalone: true });
      return "tool";
    }
    parts.call(OTHER_CALL, -1, item, tool).server = true;
  } else {
    // A generated image's `result` is base64, and `encrypted_content` is not what the model reads.
    const { encrypted_content: _, ...visible } = item;
    parts.block(type === "image_generation_call" ? { type: "image" } : visible, WHOLE_MESSAGE);
  }
  return CONTEXT_ITEMS.has(type) ? "context" : "assistant";
}

/** Adds an item's message, and updates the earlier reasoning and calls that depend on the item. */
export function append(messages: Message[], message: Message, item: JsonObject): void {
  const previous = messages.at(-1)?.parts[0];
  // The API refuses an item that has an id without the reasoning that led to it.
  if (previous?.kind === "reasoning" && item.id && item.role !== "user") previous.binding = "bound";
  if (isReference(item)) {
    if (previous?.kind === "reasoning") message.role = "assistant";
    // The reference may be the output of any call in the reply before it, so those calls need no other result.
    for (let at = messages.length - 1; messages[at]?.role === "tool" || messages[at]?.parts[0]?.kind === "call"; at--)
      for (const part of messages[at]?.parts ?? []) if (part.kind === "call") part.server = true;
  }
  messages.push(message);
}

const dialect: Dialect = {
  read: readItem,
  note: (text, role) =>
    role === "user"
      ? { type: "message", role, content: [{ type: "input_text", text }] }
      : { type: "message", role, status: "completed", content: [{ type: "output_text", text }] },
  failure({ id, tool }, text, stored) {
    if (stored.type === "function_call" && "callId" in stored)
      return {
        type: "function_call_result",
        name: tool,
        callId: id,
        status: "incomplete",
        output: { type: "text", text },
      };
    if (stored.type === "computer_call" && "callId" in stored)
      return { type: "computer_call_result", callId: id, output: { type: "computer_screenshot", data: BLANK_SCREEN } };
    const type = `${textOf(stored.type)}_output`.replace("tool_search_call", "tool_search");
    const locator = OUTPUTS.get(type) ?? UNEDITABLE_OUTPUTS.get(type) ?? OUTPUT;
    const content = { [locator.content[0] as string]: locator.wrap(text, () => undefined) };
    return {
      type,
      ["callId" in stored ? "callId" : (locator.id[0] as string)]: id,
      ...content,
      ...FAILURE_FIELDS[type],
    };
  },
  carry: asIs,
};

function reader(parts: PartReader): Reader {
  const messages: Message[] = [];
  return {
    add: (row, item) => append(messages, parts.message(row, ROOT, dialect, item), item),
    finish: () => ({ messages }),
  };
}

export const openaiResponses: Format = {
  name: "openai-responses",
  provider: "openai",
  traits: { adjacency: "none", isResponses: true },
  dialect,
  reader,
  claims: ({ type, id, role, content, summary }) =>
    (isReference({ type, id, role, content }) && /^(?:msg|fc|fco|rs|ws)_/.test(textOf(id))) ||
    type === "configuration_update" ||
    CALLS.has(type) ||
    OUTPUTS.has(type) ||
    UNEDITABLE_OUTPUTS.has(type) ||
    (type === "reasoning" && Array.isArray(summary ?? content)) ||
    (type === "message" && role !== undefined && typeof content === "string") ||
    (role !== undefined &&
      someBlock(content, (block) => /^(?:input_(?:text|image|file)|output_text)$/.test(asString(block.type) ?? ""))),
};
