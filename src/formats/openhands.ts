import { pushTo } from "../collections.js";
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type JsonObject,
  ROOT,
  textOf,
  valueAt,
} from "../json/value.js";
import { type CallLocator, type CopyLocator, type ResultLocator, WHOLE_MESSAGE } from "../transcript/locators.js";
import { firstPart, type Message, type Role } from "../transcript/outline.js";
import { type CallPart, copyIn, type Place } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { type Dialect, type Format, Malformed, type Reader, type Reading } from "./shared/format.js";
import { textPayload } from "./shared/media.js";
import { asIs } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

// The events of OpenHands before its SDK. An action is a call, and an observation is its result. Each of them holds
// the model's whole reply, and that copy is what OpenHands sends back to the model.

const ID = ["tool_call_metadata", "tool_call_id"];
const RESPONSE = ["tool_call_metadata", "model_response"];
const REPLY = [...RESPONSE, "choices", 0, "message"];
const CALLS = [...REPLY, "tool_calls"];

const ACTION: CallLocator = { path: [], id: ID, input: ["args"], encoding: "value" };
const LISTED_CALL: CallLocator = { path: CALLS, id: ["id"], input: ["function", "arguments"], encoding: "json" };
const RESULT: ResultLocator = { path: [], id: ID, content: ["content"], payload: textPayload, wrap: asIs };
/** Without function calling, an observation names its action's event. */
const PLAIN_ACTION: CallLocator = { ...ACTION, id: ["id"] };
const PLAIN_RESULT: ResultLocator = { ...RESULT, id: ["cause"] };

const SOURCES = new Set<unknown>(["user", "agent", "environment"]);
const UNSENT = /^(?:null|change_agent_state|agent_state_changed|condensation_request|loop_\w+)$/;
const SPOKEN = /^(?:message|finish|reject|system)$/;
const BULKY_EXTRAS = /^(?:(?:old|new)_content|diff|formatted_output_and_error|screenshot|set_of_marks|image_urls)$/;

const emptied = (value: unknown): unknown => (Array.isArray(value) ? [] : value && "");
const displayCopy = (...path: string[]): CopyLocator => ({ path, display: true, emptied });

const listedCalls = (event: JsonObject): JsonObject[] => asArray(valueAt(event, CALLS)).map(asObject);

function readCall(event: JsonObject, parts: PartReader, row: Row, opensReply: boolean): void {
  const { function_name: tool = event.action, tool_call_id: id } = asObject(event.tool_call_metadata);
  const index = listedCalls(event).findIndex((call) => call.id === id);
  const input = [...CALLS, index, ...LISTED_CALL.input];
  if (typeof valueAt(event, input) !== "string") {
    parts.call(id === undefined ? PLAIN_ACTION : ACTION, -1, event, tool);
    return;
  }
  // The reply's text is stored inside its first action, so that action can go only together with the other calls.
  const words = opensReply ? textOf(valueAt(event, [...REPLY, "content"]) ?? "") : "";
  const call = parts.written(words, () => parts.call({ ...ACTION, input, encoding: "json" }, -1, event, tool));
  if (words) call.stays = "with-siblings";
  call.copies = [{ row, base: ROOT, locator: { ...ACTION, id: [...CALLS, index, "id"] }, index: -1 }];
}

function readResult(event: JsonObject, parts: PartReader, row: Row): void {
  const extras = asObject(event.extras);
  const locator = event.tool_call_metadata ? RESULT : PLAIN_RESULT;
  const isDelegated = typeof asObject(extras.outputs).content === "string";
  const result = parts.result(
    isDelegated ? { ...locator, content: ["extras", "outputs", "content"] } : locator,
    -1,
    event,
  );
  const copies = Object.keys(extras).flatMap((key) => (BULKY_EXTRAS.test(key) ? displayCopy("extras", key) : []));
  if (isDelegated) copies.push(displayCopy("content"));
  if (event.content && asString(event.message)?.includes(textOf(event.content))) copies.push(displayCopy("message"));
  result.copies = copies.map((copy) => copyIn(row, copy));
  // For such an edit, the model is sent a diff that OpenHands makes from the extras.
  if (event.observation === "edit" && extras.impl_source !== "oh_aci") result.uneditable = true;
  if (event.observation === "user_rejected") result.refusal = true;
}

const dialect: Dialect = {
  /** Reads an event that is neither a call nor a result. */
  read({ source, action, observation, args, content, extras }, parts): Role {
    const fields = asObject(args);
    const isSpoken = SPOKEN.test(asString(action) ?? "");
    const words = isSpoken
      ? (fields.content ?? (fields.final_thought || fields.thought))
      : (fields.summary ?? args ?? content);
    const attached = observation === "recall" ? extras : action === "system" ? fields.tools : undefined;
    parts.text(textOf(words ?? action) + textOf(attached ?? "") || textOf(action ?? observation), WHOLE_MESSAGE);
    for (const _ of asArray(fields.image_urls)) parts.block({ type: "image" }, WHOLE_MESSAGE);
    if (action === "condensation") parts.pin();
    if (!isSpoken) return "context";
    return action === "system" ? "system" : source === "user" ? "user" : "assistant";
  },
  // An event's id is optional, and one made up here could collide with a later event's.
  note: (content, role, like) => ({
    timestamp: asObject(like).timestamp,
    source: role === "user" ? role : "agent",
    message: content,
    action: "message",
    args: { content, wait_for_response: false },
  }),
  failure: (_, content, { id, timestamp, tool_call_metadata }) => ({
    timestamp,
    source: "agent",
    message: "",
    cause: id,
    observation: "error",
    tool_call_metadata,
    content,
    extras: { error_id: "" },
  }),
  carry: asIs,
};

interface Entry {
  id: unknown;
  row: Row;
  message: Message;
  responseId: unknown;
  /** The ids of the calls in its copy of the reply. */
  listed: unknown[];
}

const callIdOf = ({ message }: Entry): string | undefined => (firstPart(message) as Partial<CallPart>).id;

/** Links each call to its copies in the other events of the same reply. */
function linkCopies(entries: readonly Entry[]): void {
  const copies = new Map<string, Place<CallLocator>[]>();
  for (const { row, responseId, listed } of entries)
    for (const [index, id] of listed.entries())
      pushTo(copies, `${responseId} ${id}`, { row, base: ROOT, locator: LISTED_CALL, index });
  for (const { row, responseId, message } of entries) {
    const call = firstPart(message);
    if (call.kind !== "call") continue;
    const key = `${responseId} ${call.id}`;
    call.copies?.push(...(copies.get(key) ?? []).filter((copy) => copy.row !== row));
    // If the action is repeated, only the first gets the copies, or each copy would be edited twice.
    copies.delete(key);
  }
}

/** Joins parallel calls into one reply. OpenHands logs them one after the other, but sends them together. */
function joinReplies(entries: readonly Entry[]): Message[] {
  const messages: Message[] = [];
  let reply: { entry: Entry; results: Entry[] } | undefined;
  for (const entry of entries) {
    const { message, responseId, row } = entry;
    const part = firstPart(message);
    const isParallel = part.kind === "call" && responseId !== undefined && reply?.entry.responseId === responseId;
    // A call that comes after its own result stays there, where the rules will find it.
    if (reply && isParallel && !reply.results.some((result) => callIdOf(result) === part.id)) {
      reply.entry.message.parts = [...reply.entry.message.parts, part];
      // A result that is added must come after every action of the reply.
      for (const result of reply.results) result.row.amends = row;
      continue;
    }
    if (message.role === "tool") reply?.results.push(entry);
    else reply = part.kind === "call" ? { entry, results: [] } : undefined;
    messages.push(message);
  }
  return messages;
}

class OpenHandsReader implements Reader {
  #entries: Entry[] = [];
  #summary: Entry | undefined;
  /** The ids of the actions that have no tool call's id. */
  readonly #plainActions = new Set<unknown>();

  constructor(readonly parts: PartReader) {}

  add(row: Row, event: JsonObject): void {
    const kind = asString(event.action ?? event.observation);
    if (kind === undefined) throw new Malformed('it has neither an "action" nor an "observation"');
    const args = asObject(event.args);
    if (event.action === "condensation") this.#forget(args);
    if (UNSENT.test(kind) || event.action === "recall" || (event.action === "condensation" && !args.summary)) return;
    const responseId = valueAt(event, [...RESPONSE, "id"]);
    const message = this.parts.message(row, ROOT, { read: () => this.#read(row, event, kind, responseId) }, event);
    const entry = { id: event.id, row, message, responseId, listed: listedCalls(event).map(({ id }) => id) };
    if (event.action === "condensation") this.#summary = entry;
    this.#entries.push(entry);
  }

  #read(row: Row, event: JsonObject, kind: string, responseId: unknown): Role {
    const hasCallId = isObject(event.tool_call_metadata);
    if (event.observation && (hasCallId || this.#plainActions.has(event.cause))) {
      readResult(event, this.parts, row);
      return "tool";
    }
    const isCall =
      event.action && !SPOKEN.test(kind) && kind !== "condensation" && (hasCallId || event.source === "agent");
    if (!isCall) return dialect.read(event, this.parts);
    if (!hasCallId) this.#plainActions.add(event.id ?? Number.NaN);
    const previous = this.#entries.findLast(({ message }) => message.role !== "tool");
    readCall(event, this.parts, row, responseId === undefined || previous?.responseId !== responseId);
    return "assistant";
  }

  /** A condensation names the events that are no longer sent. OpenHands then leaves out the other half of each pair. */
  #forget(args: JsonObject): void {
    const { forgotten_events_start_id: start, forgotten_events_end_id: end } = args;
    const ids = new Set(asArray(args.forgotten_event_ids));
    const isNamed = (entry: Entry): boolean =>
      ids.has(entry.id) ||
      (typeof entry.id === "number" && start != null && entry.id >= asNumber(start) && entry.id <= asNumber(end)) ||
      (entry === this.#summary && Boolean(args.summary));
    const calls = new Set(this.#entries.filter(isNamed).flatMap((entry) => callIdOf(entry) ?? []));
    const isGone = (entry: Entry): boolean => isNamed(entry) || calls.has(callIdOf(entry) ?? "");
    // An earlier condensation still says what was forgotten before it.
    for (const entry of this.#entries.filter(isGone)) entry.row.use = entry.message.pinned ? "state" : "history";
    this.#entries = this.#entries.filter((entry) => !isGone(entry));
  }

  finish(): Reading {
    linkCopies(this.#entries);
    return { messages: joinReplies(this.#entries) };
  }
}

export const openhands: Format = {
  name: "openhands",
  traits: { adjacency: "none" },
  dialect,
  reader: (parts) => new OpenHandsReader(parts),
  claims: (record) =>
    SOURCES.has(record.source) &&
    ((typeof record.action === "string" && isObject(record.args)) ||
      (typeof record.observation === "string" && isObject(record.extras))),
};
