import type { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { holdsMessage, isCodeOutput, type ToolUse, toolUseIn, toolUseWithin } from "../formats/shared/tool-use.js";
import { isObject, type JsonObject } from "../json/value.js";
import { type Message, partsOf, partsWithPointers } from "../transcript/outline.js";
import type { Row } from "../transcript/rows.js";
import { formatOfRecord, hasOnlyBody, type InputHints, isMessage } from "./detect.js";
import { unsupportedError } from "./unsupported.js";

// Looks for calls and results that a format's reader skipped. Logs often repeat their calls beside the messages, so one
// counts as skipped only if it cannot be such a copy: no call was read at all, or none with its id.

interface UnreadContent {
  row: Row;
  what: "tool calls" | "tool results" | "messages";
  /** It lies outside the messages. */
  isOutside: boolean;
  unsupported: CtxwinError | undefined;
}

/** A record that is itself a call or a result. `order` is its place among the rows. */
interface Event extends UnreadContent {
  kind: ToolUse["kind"];
  ids: string[];
  order: number;
}

/** These keys need no search, since the reader itself refuses anything in them that it cannot read. */
const BODY_KEYS = ["content", "contents", "Contents", "parts"];
const ID_KEY = /id$/i;

/** Other messages in the record, such as a logged response, were already considered by `find-messages.ts`. */
const isKnownMessage = (value: object): boolean => isObject(value) && value.role !== undefined && isMessage(value);

function idsIn(value: unknown, depth = 3): string[] {
  if (typeof value !== "object" || value === null || depth === 0) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    ID_KEY.test(key) && typeof member === "string" ? member : idsIn(member, depth - 1),
  );
}

function unreadContent(row: Row, kind: ToolUse["kind"], record: unknown, isOutside: boolean): UnreadContent {
  return { row, what: `tool ${kind}s`, isOutside, unsupported: unsupportedError(record) };
}

export class UnreadToolUse {
  /** The first call or result that was seen while none had been read. */
  #anywhere: UnreadContent | undefined;
  #message: UnreadContent | undefined;
  readonly #events: Event[] = [];

  constructor(
    readonly format: Format,
    readonly hints: InputHints,
    /** How many calls and results the reader has read so far. */
    readonly read: { call: number; result: number },
  ) {}

  get #isSearching(): boolean {
    return this.read.call + this.read.result === 0 && !this.#anywhere;
  }

  #search(row: Row, value: unknown, isOutside: boolean, skips: (member: object) => boolean): void {
    const [toolUse] = this.#isSearching ? toolUseWithin(value, skips) : [];
    if (toolUse) this.#anywhere = unreadContent(row, toolUse.kind, value, isOutside);
  }

  /** For a record in which the reader found no call or result. */
  searchBesideMessage(row: Row, record: JsonObject, envelope: unknown): void {
    const { format, hints } = this;
    if (row.use === "unneeded") return;
    if (format.isSession && row.use !== "sent" && !format.claims(record)) this.searchRecord(row, record, row.order);
    if (!this.#isSearching) return;
    const isRead = (member: object): boolean => BODY_KEYS.some((key) => record[key] === member);
    // Check only the top of a session's record. Deeper down lies client state, such as hook output, that may name a
    // call.
    if (format.isSession) this.#anywhere = toolUseIn(record) ? unreadContent(row, "call", record, false) : undefined;
    else if (isCodeOutput(record) && hints.textCalls !== "off")
      this.#anywhere = unreadContent(row, "result", record, false);
    else if (!hints.format && !hasOnlyBody(record))
      this.#search(row, record, false, (member) => isRead(member) || (member !== record && isKnownMessage(member)));
    if (envelope !== record && hints.messagesAt === undefined)
      this.#search(row, envelope, true, (member) => member === record || isKnownMessage(member));
  }

  /** Searches a malformed record only if it is not a message. A faulty message is left for repair. */
  searchMalformed(row: Row, record: unknown): void {
    if (
      isObject(record) &&
      !isMessage(record) &&
      !("role" in record) &&
      !("content" in record && "tool_call_id" in record)
    )
      this.searchRecord(row, record, row.order);
  }

  /** For a record of which nothing was read. */
  searchRecord(row: Row, record: unknown, order: number): void {
    if (this.hints.messagesAt !== undefined && !this.format.isSession) return;
    this.#search(row, record, true, () => false);
    if (!this.#message && holdsMessage(record))
      this.#message = { row, what: "messages", isOutside: true, unsupported: unsupportedError(record) };
    const [toolUse] = toolUseWithin(record, undefined, 2);
    const ids = toolUse ? idsIn(record) : [];
    if (toolUse && ids.length > 0)
      this.#events.push({ ...unreadContent(row, toolUse.kind, record, true), kind: toolUse.kind, ids, order });
  }

  /** Beside a conversation, calls alone may be the expected answer or the next reply, so only results count. */
  searchBesideLists(row: Row, value: unknown, lists: readonly unknown[]): void {
    if (!this.#isSearching || this.hints.messagesAt !== undefined) return;
    const skips = (member: object): boolean => lists.includes(member) || formatOfRecord(member) !== undefined;
    for (const { kind } of toolUseWithin(value, skips)) {
      if (kind === "result") this.#anywhere ??= unreadContent(row, kind, value, true);
    }
  }

  /** The first sign that something was skipped, given the messages that were read. */
  first(messages: readonly Message[], rows: readonly Row[]): UnreadContent | undefined {
    const readNone = this.read.call + this.read.result === 0;
    const found =
      (readNone ? this.#anywhere : this.#unmatched(messages, rows)) ??
      (messages.length === 0 ? this.#message : undefined);
    // These may be copies of calls that an earlier run removed, so a compacted conversation is not refused for them.
    const wasCut = found && (messages.some(({ note }) => note) || partsWithPointers(messages).length > 0);
    return wasCut ? undefined : found;
  }

  #unmatched(messages: readonly Message[], rows: readonly Row[]): Event | undefined {
    if (this.#events.length === 0) return undefined;
    const [calls, results] = [partsOf(messages, "call"), partsOf(messages, "result")];
    const known = { call: new Set(calls.map(({ id }) => id)), result: new Set(results.map(({ id }) => id)) };
    // Calls without ids match no copy, and those before the live conversation may have been dropped from it.
    if (known.call.has(undefined)) return undefined;
    const start = Math.max(
      calls[0]?.row.order ?? rows.length,
      rows.findLastIndex(({ use }) => use === "history"),
    );
    return this.#events.find(({ kind, ids, order }) => order > start && !ids.some((id) => known[kind].has(id)));
  }
}
