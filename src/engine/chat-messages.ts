import { type Format, Malformed } from "../formats/shared/format.js";
import { PartReader } from "../formats/shared/part-reader.js";
import { objectView } from "../json/patch.js";
import { asArray, asObject, asString, isObject, type JsonObject, textOf, tryParse, valueAt } from "../json/value.js";
import { SYSTEM_KEYS } from "../layouts/container.js";
import type { Message } from "../transcript/outline.js";
import { pairUp } from "../transcript/pairing.js";
import { type CallPart, contentPath, type Part, pathOf, type ReasoningPart } from "../transcript/parts.js";

// Chat templates take one shape: messages of role and content, `tool_calls` whose arguments are objects, and a
// message for each result. Trainers convert other formats to it, and so does this file.

type ChatInput = {
  messages: readonly unknown[];
  tools?: readonly unknown[];
};

/** A value, where some formats hold it as JSON text. */
const parsed = (value: unknown): unknown => (typeof value === "string" ? (tryParse(value) ?? value) : value);

/** The words of a system prompt, which may be a list of blocks. */
function wordsOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(wordsOf).join("\n");
  return isObject(value) ? wordsOf(value.text ?? value.parts) : (asString(value) ?? "");
}

/** Keeps the prose of each part, which an outline does not hold. */
class ProseReader extends PartReader {
  readonly prose = new Map<Part, string>();
  #texts: string[] = [];

  override message(...given: Parameters<PartReader["message"]>): Message {
    this.#texts = [];
    const message = super.message(...given);
    for (const part of message.parts) if (part.kind === "text") this.prose.set(part, this.#texts.shift() ?? "");
    return message;
  }

  override plain(...given: Parameters<PartReader["plain"]>): void {
    this.#texts.push(given[0]);
    super.plain(...given);
  }

  override reasoning(...given: Parameters<PartReader["reasoning"]>): ReasoningPart {
    const part = super.reasoning(...given);
    this.prose.set(part, textOf(given[0] ?? ""));
    return part;
  }

  override written<Written extends Part>(markup: string, read: () => Written): Written {
    const part = super.written(markup, read);
    this.prose.set(part, markup);
    return part;
  }
}

interface Read {
  messages: Message[];
  prose: ReadonlyMap<Part, string>;
  /** What the format sends outside the messages. */
  instructions: string;
}

function readMessages(format: Format, stored: readonly unknown[]): Read {
  // Readers count their instructions last, so the last text counted is those instructions.
  let lastCounted = "";
  const count = (text: string): number => {
    lastCounted = text;
    return text.length;
  };
  const parts = new ProseReader({ count, view: ({ order }) => objectView(stored[order]) });
  const reader = format.reader(parts);
  stored.forEach((message, order) => {
    try {
      if (isObject(message))
        reader.add({ line: order + 1, start: order, end: order + 1, order, use: "state" }, message);
    } catch (error) {
      // A malformed message is skipped here, since the `malformed-message` rule reports it.
      if (!(error instanceof Malformed)) throw error;
    }
  });
  const { messages, fixedTokens } = reader.finish();
  pairUp(messages);
  return { messages, prose: parts.prose, instructions: fixedTokens ? lastCounted : "" };
}

function callsOf(call: CallPart, stored: unknown): JsonObject[] {
  const value = valueAt(stored, [...pathOf(call), ...call.locator.input]);
  const input = parsed(typeof value === "string" ? (call.locator.frame?.(value)[1] ?? value) : value) ?? {};
  // Where a message is nothing but its calls, the input holds their names too.
  const written = call.id === undefined ? [input].flat().map(asObject) : [];
  const isWhole = written[0]?.name === call.tool && written.every((each) => "arguments" in each);
  return (isWhole ? written : [{ name: call.tool, arguments: input }]).map((each) => ({
    ...(call.id !== undefined && { id: call.id }),
    type: "function",
    function: { name: each.name, arguments: parsed(each.arguments) },
  }));
}

/** One message of the outline, with its results first, as messages of their own. */
function chatMessagesOf(
  { role, parts }: Message,
  storedAt: (part: Part) => unknown,
  prose: ReadonlyMap<Part, string>,
): JsonObject[] {
  const results = parts.flatMap((part): JsonObject[] => {
    if (part.kind !== "result") return [];
    const content = part.locator.payload(valueAt(storedAt(part), contentPath(part))).text;
    return [{ role: "tool", content, name: part.tool, ...(part.id !== undefined && { tool_call_id: part.id }) }];
  });
  if (results.length === parts.length) return results;
  const calls = parts.flatMap((part) => (part.kind === "call" ? callsOf(part, storedAt(part)) : []));
  const proseOf = (...kinds: Part["kind"][]): string =>
    parts.flatMap((part) => (kinds.includes(part.kind) && prose.get(part)) || []).join("\n");
  const reasoning = proseOf("reasoning");
  const own = {
    role: role === "assistant" || role === "system" ? role : "user",
    content: proseOf("text", "call"),
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  return role === "assistant" ? [own, ...results] : [...results, own];
}

/** Some formats store a reply's reasoning, its text and each of its calls apart. */
function joinReplies(messages: readonly JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === "assistant" && message.role === "assistant" && !(last.content && message.content)) {
      const calls = [...asArray(last.tool_calls), ...asArray(message.tool_calls)];
      last.content ||= message.content;
      if (message.reasoning_content)
        last.reasoning_content = `${last.reasoning_content ?? ""}${message.reasoning_content}`;
      if (calls.length > 0) last.tool_calls = calls;
    } else joined.push(message);
  }
  return joined;
}

function chatToolsOf(tool: unknown): unknown[] {
  const { type, input_schema, ...fields } = asObject(tool);
  const declared = fields.functionDeclarations ?? fields.function_declarations;
  if (declared) return asArray(declared).flatMap(chatToolsOf);
  if (fields.function || !fields.name) return [tool];
  return [
    { type: "function", function: { ...fields, ...(input_schema !== undefined && { parameters: input_schema }) } },
  ];
}

/** Whether a template finds the part where it is stored. */
function isInChatShape(part: Part): boolean {
  if (part.base.length > 0) return false;
  const [key] = part.locator.path;
  if (part.kind === "call") return key === "tool_calls";
  return part.kind === "text" || part.kind === "media" ? key === undefined || key === "content" : part.index < 0;
}

/**
 * The inputs that a trainer might give the template for a row. The first is the converted form. A row that is already
 * in chat shape is also given as stored, since some trainers do not convert it.
 */
export function chatInputsOf(format: Format, stored: readonly unknown[], holder: JsonObject): ChatInput[] {
  const { messages: read, prose, instructions } = readMessages(format, stored);
  const storedAt = ({ row }: Part): unknown => stored[row.order];
  const converted = read.flatMap((message) => chatMessagesOf(message, storedAt, prose));
  const isChat =
    converted.length === stored.length &&
    stored.every((message) => asString(asObject(message).role)) &&
    read.every((message) => message.parts.every(isInChatShape));
  const messages = isChat
    ? converted.map(({ role, name, ...rest }, at) => ({ name, ...asObject(stored[at]), ...rest }))
    : joinReplies(converted);

  // Trainers leave out a row's system column where the messages have a system turn.
  const column = read[0]?.role === "system" ? [] : SYSTEM_KEYS.map((key) => wordsOf(holder[key]));
  const system = [instructions, ...column].find(Boolean);
  const opening = system ? [{ role: "system", content: system }] : [];
  const given = asArray(parsed(holder.tools ?? holder.functions));
  const withTools = (tools: readonly unknown[]): Pick<ChatInput, "tools"> => (tools.length > 0 ? { tools } : {});
  return [
    { messages: [...opening, ...messages], ...withTools(given.flatMap(chatToolsOf)) },
    ...(isChat ? [{ messages: stored, ...withTools(given) }] : []),
  ];
}

/** A preference row has two last replies, `chosen` and `rejected`. This gives the conversation with each of them. */
export function withEachEnding(format: Format, stored: readonly unknown[], holder: JsonObject): (readonly unknown[])[] {
  const endings = [holder.chosen, holder.rejected].flatMap((ending) => {
    if (typeof ending === "string") return [[format.dialect.note(ending, "assistant", stored.at(-1))]];
    return typeof ending === "object" && ending !== null ? [[ending].flat()] : [];
  });
  if (endings.length < 2) return [stored];
  // Some columns repeat the prompt, and so are whole conversations.
  const repeats = (ending: unknown[]): boolean => textOf(ending[0]) === textOf(stored[0]);
  if (endings.some((ending) => repeats(ending) && ending.length >= stored.length)) return [stored];
  return endings.map((ending) => [...stored, ...ending]);
}
