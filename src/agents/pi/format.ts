import { pushTo } from "../../collections.js";
import { Chain } from "../../formats/shared/chain.js";
import { type Format, type HeaderClues, Malformed, type Reader, type Reading } from "../../formats/shared/format.js";
import { newId } from "../../formats/shared/messages.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { usageTotal } from "../../formats/shared/usage.js";
import { asObject, asString, isObject, type JsonObject, textOf } from "../../json/value.js";
import { identifier } from "../../text.js";
import { firstPart, type Message, partsOf } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";
import { dialect } from "./dialect.js";
import { newestUsage, type PiLink, type PiRecords, USAGE } from "./records.js";
import { piWriter } from "./writer.js";

const MESSAGE = ["message"];
const COPIES = [{ path: ["message", "details"], display: true }] as const;
/** pi's own tools, whose `details` are only for display. */
const BUILT_IN_TOOLS = new Set(["bash", "edit", "find", "grep", "ls", "read", "write"]);
const REFERENCE_KEYS = ["firstKeptEntryId", "targetId", "fromId"];
const CONVERSATION_TYPES = new Set<unknown>([
  "message",
  "custom_message",
  "branch_summary",
  "compaction",
  "context_edit",
]);

class PiReader implements Reader {
  readonly #records: PiRecords = { header: undefined, chain: new Chain(), path: [] };
  #header: JsonObject = {};
  #first: { row: Row; record: JsonObject } | undefined;
  /** The positions of entries whose id an earlier one has. */
  readonly #repeats: number[] = [];

  constructor(readonly parts: PartReader) {}

  add(row: Row, record: JsonObject): void {
    const { chain } = this.#records;
    this.#first ??= { row, record };
    if (record.type === "session") {
      if (typeof this.#header.id !== "string") [this.#records.header, this.#header] = [row, record];
      return;
    }
    const linked = typeof record.id === "string" && "parentId" in record;
    if (chain.stored && !linked) return;
    const reference = this.#referenceOf(record);
    const { role, api, provider, model, stopReason, usage } = asObject(record.message);
    if (role === "assistant") this.#records.author = { api, provider, model };
    if (linked && chain.get(record.id)) this.#repeats.push(chain.links.length);
    chain.add({
      row,
      id: asString(record.id) ?? `row ${row.order}`,
      // Version 1 has no ids: each entry follows the one before.
      stored: linked ? chain.resolve(record.parentId) : (chain.links.at(-1) ?? null),
      parent: undefined,
      onPath: false,
      type: record.type,
      message: this.#readMessage(row, record, reference?.target),
      failed: stopReason === "aborted" || stopReason === "error",
      usage: usageTotal(asObject(usage), USAGE),
      reference,
    });
    chain.stored ||= linked;
  }

  #referenceOf(record: JsonObject): PiLink["reference"] {
    const { chain } = this.#records;
    const index = record.firstKeptEntryIndex;
    const key = typeof index === "number" ? "firstKeptEntryIndex" : REFERENCE_KEYS.find((name) => name in record);
    // The index counts the header too.
    const target = typeof index === "number" ? chain.links[index - 1] : key && chain.get(record[key]);
    return key && target ? { key, target } : undefined;
  }

  #readMessage(row: Row, record: JsonObject, target: PiLink | undefined): Message | undefined {
    if (record.type === "message") {
      if (!isObject(record.message)) throw new Malformed('it has no "message" object');
      if (record.message.role === "toolResult" && record.message.details !== undefined) row.copies = COPIES;
      return record.message.excludeFromContext ? undefined : this.parts.message(row, MESSAGE, dialect, record.message);
    }
    if (record.type === "context_edit") return this.#readReplacement(row, record.replacement, target?.message);
    if (record.type === "custom_message")
      return this.parts.message(row, [], dialect, { role: "custom", content: record.content });
    return CONVERSATION_TYPES.has(record.type) ? this.parts.context(row, textOf(record.summary)) : undefined;
  }

  /** A `context_edit` holds the content that is sent for its target, so that is where edits must go. */
  #readReplacement(row: Row, replacement: unknown, original: Message | undefined): Message | undefined {
    if (!original || !isObject(replacement)) return undefined;
    row.byPlugin = true;
    const part = firstPart(original);
    const fields = part.kind === "result" ? { role: "toolResult", toolCallId: part.id } : { role: original.role };
    return this.parts.message(row, ["replacement"], dialect, { ...fields, content: replacement.content });
  }

  /** The entries whose messages are sent: the newest summary, what it kept, and what followed. */
  #liveLinks(): PiLink[] {
    const { path } = this.#records;
    const compaction = path.findLast((link) => link.type === "compaction");
    if (!compaction) return path;
    const kept = path.indexOf(compaction.reference?.target ?? compaction);
    const start = kept < 0 ? path.indexOf(compaction) : kept;
    const standing = path.slice(0, start).filter((link) => link.message?.role === "system");
    return [...standing, compaction, ...path.slice(start).filter((link) => link.type !== "compaction")];
  }

  lostHeader({ id, cwd, timestamp }: HeaderClues): unknown {
    if (typeof this.#header.id === "string") return undefined;
    // The version must match the entries. Given an older one, pi would assign every entry a new id and parent.
    const version = this.#records.chain.stored ? 3 : 1;
    const made = { type: "session", version, id, timestamp: timestamp ?? this.#first?.record.timestamp, cwd };
    return { ...made, ...this.#header, id };
  }

  #reportLateHeader(): void {
    const [row, { header }] = [this.#first?.row, this.#records];
    if (!row || row === header || typeof this.#header.id !== "string") return;
    const message = "a record stands before the session's header, so pi refuses or overwrites the file";
    this.parts.defects.push({
      kind: "missing-header",
      row,
      message,
      header: JSON.stringify(this.#header),
      movedFrom: header,
    });
  }

  /** Reports duplicate ids. pi resolves an id to its last entry, even for an earlier child, which can form a cycle. */
  #reportRepeats(): void {
    const { links } = this.#records.chain;
    const naming = new Map<unknown, { row: Row; path: string[] }[]>();
    for (const { row, stored, reference } of this.#repeats.length > 0 ? links : []) {
      pushTo(naming, stored, { row, path: ["parentId"] });
      if (reference) pushTo(naming, reference.target, { row, path: [reference.key] });
    }
    for (const link of this.#repeats.map((index) => links[index] as PiLink)) {
      const id = newId(link.id, link.row.order).slice(0, 8);
      const places = [{ row: link.row, path: ["id"] }, ...(naming.get(link) ?? [])];
      const message = `an earlier entry has the id ${identifier(link.id)} too, so pi may never finish loading the session`;
      this.parts.defects.push({ kind: "duplicate-entry-id", row: link.row, message, newId: id, places });
    }
  }

  /** On resume an extension rebuilds its state from the details of its tool's newest result, sent or not. */
  #keepExtensionState(): void {
    const results = this.#records.path.flatMap(({ row, message }) => (row.copies && message ? message.parts : []));
    const newest = new Map(results.flatMap((part) => (part.kind === "result" ? [[part.tool, part] as const] : [])));
    for (const result of newest.values()) {
      if (BUILT_IN_TOOLS.has(result.tool)) continue;
      result.holdsState = true;
      result.copies = result.row.copies = undefined;
      if (result.row.use === "history") result.row.use = "state";
    }
  }

  finish(): Reading {
    const records = this.#records;
    this.#reportLateHeader();
    this.#reportRepeats();
    records.chain.close(this.parts);
    records.path = records.chain.pathTo(records.chain.links.at(-1), this.parts);
    const live = this.#liveLinks();
    const broken = records.chain.breaks.size > 0;
    for (const link of records.chain.links) {
      link.row.use =
        broken || (link.onPath && !CONVERSATION_TYPES.has(link.type)) || link.type === "session_info"
          ? "state"
          : "history";
    }

    const edits = new Map(
      live.filter((link) => link.type === "context_edit").map((link) => [link.reference?.target, link]),
    );
    const answered = new Set(
      partsOf(
        live.flatMap((link) => link.message ?? []),
        "result",
      ).map(({ id }) => id),
    );
    const messages: Message[] = [];
    for (const link of live) link.row.use = "state";
    for (const link of live) {
      const { message, row } = edits.get(link) ?? link;
      if (!message || link.type === "context_edit") continue;
      // A failed reply whose calls did run is kept, so that their results still pair.
      if (link.failed && !partsOf([message], "call").some(({ id }) => answered.has(id))) continue;
      row.use = "sent";
      messages.push(message);
    }

    this.#keepExtensionState();

    for (const { row, usage } of live) if (usage > 0) row.usage = usage;
    const { id, cwd } = this.#header;
    return {
      messages,
      recordedUsage: newestUsage(live).reduce((most, link) => Math.max(most, link.usage), 0),
      session: {
        id: asString(id),
        cwd: asString(cwd),
        resumable: records.header !== undefined,
        writer: (plan) => piWriter(records, plan),
      },
    };
  }
}

/** Many loggers write `{type: "message", message}`, so recognising pi takes one of its own fields too. */
const isOwnMessage = ({ role, timestamp, api }: JsonObject, linked: boolean): boolean =>
  role !== undefined && (linked || role === "toolResult" || typeof timestamp === "number" || api !== undefined);

export const pi: Format = {
  name: "pi",
  isSession: true,
  traits: {
    adjacency: "strict",
    fixesOnLoad: ["unanswered-call", "lone-surrogate"],
    fixesOnSend: ["call-id", "role-order", "split-results"],
  },
  dialect,
  reader: (parts) => new PiReader(parts),
  claims: (record) =>
    (record.type === "session" && "id" in record && ("cwd" in record || "version" in record)) ||
    (record.type === "custom" && "customType" in record && "parentId" in record) ||
    (record.type === "message" && isOwnMessage(asObject(record.message), "parentId" in record)),
};
