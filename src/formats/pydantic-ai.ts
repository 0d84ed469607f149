import { asArray, asObject, asString, type JsonObject, ROOT, textOf } from "../json/value.js";
import type { CallLocator, Locator, Payload, ResultLocator } from "../transcript/locators.js";
import type { Message, Role } from "../transcript/outline.js";
import type { ReasoningPart } from "../transcript/parts.js";
import { type Dialect, type Format, Malformed, type Reader } from "./shared/format.js";
import { blocksPayload, textPayload } from "./shared/media.js";
import { asIs, objectsIn, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

// pydantic-ai's ModelMessage list. A request holds the system prompt, the user's words and tool results alike.

const PARTS: Locator = { path: ["parts"] };
const CALL: CallLocator = { ...PARTS, id: ["tool_call_id"], input: ["args"], encoding: "value" };
const ENCODED_CALL: CallLocator = { ...CALL, encoding: "json" };
const RESULT: ResultLocator = { ...PARTS, id: ["tool_call_id"], content: ["content"], payload, wrap: asIs };

const MEDIA_KIND = /^(?:binary|uploaded-file|(?:image|audio|video|document)-url)$/;

const isBinary = (item: unknown): boolean => asObject(item).kind === "binary";

/** A tool may return any JSON, with files among it. */
function payload(content: unknown): Payload {
  const items = [content].flat();
  if (!items.some(isBinary)) return textPayload(content);
  return blocksPayload(items, (item) => (isBinary(item) ? { ...asObject(item), type: "file" } : item));
}

function bindingOf({ signature, id, provider_name: provider }: JsonObject): ReasoningPart["binding"] {
  if (signature && (provider === "anthropic" || provider === "bedrock" || provider == null)) return "signed";
  return signature || /^rs_/.test(asString(id) ?? "") ? "bound" : "free";
}

/** A prompt is a string, or a list of strings and files. */
function readContent(content: unknown, index: number, parts: PartReader): void {
  const items = [content ?? ""].flat();
  const isFile = (item: unknown): boolean => MEDIA_KIND.test(asString(asObject(item).kind) ?? "");
  const texts = items.filter((item) => !isFile(item)).map((item) => textOf(asObject(item).content ?? item));
  if (texts.length > 0) parts.text(texts.join("\n"), PARTS, index);
  for (const _ of items.filter(isFile)) parts.block({ type: "image" }, PARTS, index);
}

function readPart(part: JsonObject, index: number, parts: PartReader, byModel: boolean): void {
  const kind = asString(part.part_kind);
  if (kind === undefined) throw new Malformed('a part has no "part_kind"');
  if (kind.endsWith("-call")) {
    // Early releases left the id null where the provider gave none.
    const call = parts.call(typeof part.args === "string" ? ENCODED_CALL : CALL, index, part, part.tool_name, true);
    if (part.args == null) call.looseInput = false;
    if (kind.startsWith("builtin-")) call.server = true;
  } else if (kind.endsWith("-return") || (kind === "retry-prompt" && part.tool_name != null)) {
    const result = parts.result(RESULT, index, part, asString(part.tool_name));
    // A `tool_kind` gives the content a type, which a stub would not pass for.
    if (byModel || part.tool_kind || !/^(?:tool-return|retry-prompt)$/.test(kind)) result.uneditable = true;
    if (part.outcome === "denied") result.refusal = true;
  } else if (kind === "thinking") parts.reasoning(part.content, bindingOf(part), PARTS, index);
  else if ("content" in part) readContent(part.content, index, parts);
  else parts.block(part, PARTS, index);
  if (kind === "compaction") parts.pin();
}

const isSystem = ({ part_kind }: JsonObject): boolean => part_kind === "system-prompt";

function roleOf({ kind }: JsonObject): Role {
  if (kind !== "request" && kind !== "response") throw new Malformed('its "kind" is neither "request" nor "response"');
  return kind === "request" ? "user" : "assistant";
}

/** Reads either a message's system prompts or all its other parts. */
function reading(system: boolean): Dialect["read"] {
  return (message, parts) => {
    const role = roleOf(message);
    for (const [index, part] of objectsIn(message, "parts").entries())
      if (isSystem(part) === system) readPart(part, index, parts, role === "assistant");
    if (role === "assistant") parts.writtenBy(message.model_name);
    return system ? "system" : role;
  };
}

const SYSTEM_PROMPTS = { read: reading(true) };

const dialect: Dialect = {
  read: reading(false),
  note: (content, role) =>
    role === "user"
      ? { parts: [{ content, part_kind: "user-prompt" }], kind: "request" }
      : { parts: [{ content, part_kind: "text" }], kind: "response" },
  failure: ({ id = null, tool }, content) => ({
    tool_name: tool,
    content,
    tool_call_id: id,
    outcome: "failed",
    part_kind: "tool-return",
  }),
  carry: (parts) => [{ parts, kind: "request" }],
};

function reader(parts: PartReader): Reader {
  const messages: Message[] = [];
  /** Each request repeats the instructions, and only the newest are sent. */
  let instructions = "";
  return {
    add(row, record) {
      const systemPrompts = objectsIn(record, "parts").filter(isSystem).length;
      const hasOthers = systemPrompts === 0 || systemPrompts < asArray(record.parts).length;
      const readers = [...(systemPrompts > 0 ? [SYSTEM_PROMPTS] : []), ...(hasOthers ? [dialect] : [])];
      messages.push(...readers.map((each) => parts.message(row, ROOT, each, record)));
      instructions = asString(record.instructions) ?? instructions;
    },
    finish: () => ({ messages, fixedTokens: parts.measuring.count(instructions) }),
  };
}

export const pydanticAi: Format = {
  name: "pydantic-ai",
  // pydantic-ai merges consecutive requests, and puts their results first.
  traits: { adjacency: "reordered" },
  dialect,
  reader,
  claims: (record) =>
    (record.kind === "request" || record.kind === "response") && someBlock(record.parts, (part) => "part_kind" in part),
};
