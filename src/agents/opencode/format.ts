import type { Format, Reader, Reading, SessionPlan, SessionWriter } from "../../formats/shared/format.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { type Change, set } from "../../json/change.js";
import { asArray, asNumber, asObject, asString, type JsonObject, type Path, ROOT, textOf } from "../../json/value.js";
import type { Message } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";
import { dialect } from "./dialect.js";
import { forkedId, markOf } from "./ids.js";

const ID_KEYS = ["id", "sessionID", "messageID", "partID", "parentID", "tail_start_id"];

/** Every `sessionID` is the session's own. */
function renames(value: unknown, path: Path, sessionId: string): Change[] {
  const fields = asObject(value);
  const renamed = (key: string, id: string): string =>
    key === "sessionID" ? sessionId : forkedId(id, markOf(sessionId));
  const own = ID_KEYS.flatMap((key) =>
    typeof fields[key] === "string" ? [set([...path, key], renamed(key, fields[key]))] : [],
  );
  const files = asArray(asObject(fields.state).attachments);
  return [
    ...own,
    ...files.flatMap((file, index) => renames(file, [...path, "state", "attachments", index], sessionId)),
  ];
}

function usageOf(info: JsonObject): number {
  const { total, input, output, cache } = asObject(info.tokens);
  return (
    asNumber(total) ||
    [input, output, asObject(cache).read, asObject(cache).write].map(asNumber).reduce((a, b) => a + b)
  );
}

function lowered(info: JsonObject, tokens: number): Change[] {
  const figures = { input: tokens, output: 0, ...("total" in asObject(info.tokens) && { total: tokens }) };
  const cache = ["read", "write"].map((key) => set(["info", "tokens", "cache", key], 0));
  return [...Object.entries(figures).map(([key, figure]) => set(["info", "tokens", key], figure)), ...cache];
}

/** The `info` of a note from the assistant's side, with all that the client's schema demands of a reply. */
function replyInfo(like: JsonObject, parentID: unknown, created: number): JsonObject {
  const { modelID, providerID, mode, agent, path } = like;
  const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
  const time = { created, completed: created };
  return { role: "assistant", time, parentID, modelID, providerID, mode, agent, path, cost: 0, tokens, finish: "stop" };
}

interface Stored {
  row: Row;
  info: JsonObject;
  messages: Message[];
  previous: Stored | undefined;
  /** Set on a request for a summary: the id from which earlier messages are still sent, if any. */
  compaction: { tail: unknown } | undefined;
}

class OpenCodeReader implements Reader {
  readonly #stored = new Map<Row, Stored>();
  #last: Stored | undefined;
  #document: Row | undefined;
  #info: JsonObject = {};

  constructor(readonly parts: PartReader) {}

  open(record: Row, holder: JsonObject): void {
    [this.#document, this.#info] = [record, asObject(holder.info)];
  }

  add(row: Row, record: JsonObject): void {
    const info = asObject(record.info);
    const messages = this.parts.steps(this.parts.message(row, ROOT, dialect, record));
    this.parts.model = asString(info.modelID) ?? this.parts.model;
    const failed = info.error && asObject(info.error).name !== "MessageAbortedError";
    const request = asArray(record.parts)
      .map(asObject)
      .find(({ type }) => type === "compaction");
    if (failed || messages.length === 0) row.use = "state";
    this.#last = {
      row,
      info,
      previous: this.#last,
      messages: failed ? [] : messages,
      compaction: request && { tail: request.tail_start_id },
    };
    this.#stored.set(row, this.#last);
  }

  /** The messages without those that `/undo` took back, which OpenCode deletes at the next prompt. */
  #unreverted(): Stored[] {
    const all = [...this.#stored.values()];
    const { messageID, partID } = asObject(this.#info.revert);
    const at = messageID === undefined ? -1 : all.findIndex(({ info }) => info.id === messageID);
    for (const { row } of at < 0 ? [] : all.splice(partID ? at + 1 : at)) row.use = "state";
    return all;
  }

  /** After a finished compaction: its request and summary, the tail that it kept, and what followed. */
  #live(): Stored[] {
    const all = this.#unreverted();
    const summarised = new Set(
      all.flatMap(({ info }) => (info.summary === true && info.finish && !info.error ? [info.parentID] : [])),
    );
    const at = all.findLastIndex(({ info, compaction }) => compaction && summarised.has(info.id));
    if (at < 0) return all;
    const tail = all.slice(0, at).findIndex(({ info }) => info.id === all[at]?.compaction?.tail);
    for (const { row } of all.slice(0, tail < 0 ? at : tail)) row.use = "history";
    for (const message of all[tail]?.messages ?? []) message.pinned = true;
    return [...all.slice(at, at + 2), ...all.slice(tail < 0 ? at : tail, at), ...all.slice(at + 2)];
  }

  #writer(live: readonly Stored[], plan: SessionPlan): SessionWriter {
    const { newId } = plan;
    const newest = live.findLast(({ row, info }) => usageOf(info) > 0 && !plan.dropped.has(row));
    const { agent, model } = live.find(({ info }) => info.role === "user")?.info ?? {};
    const lastReply = live.findLast(({ info }) => info.role === "assistant" && !info.summary)?.info ?? {};
    let promptId: unknown;
    return {
      changes: (row, view) => {
        const { role, id } = this.#stored.get(row)?.info ?? {};
        if (role === "user") promptId = newId ? forkedId(textOf(id), markOf(newId)) : id;
        if (row === this.#document) {
          if (!newId) return [];
          const revert = renames(this.#info.revert, ["info", "revert"], newId);
          return [set(["info", "id"], newId), set(["info", "time", "updated"], Date.now()), ...revert];
        }
        const usage = row === newest?.row && plan.usage !== undefined ? lowered(newest.info, plan.usage) : [];
        if (!newId) return usage;
        const parts = asArray(view.get(["parts"])).flatMap((part, index) => renames(part, ["parts", index], newId));
        return [...usage, ...renames(view.get(["info"]), ["info"], newId), ...parts];
      },
      // OpenCode sorts by time and then id, not by file order. So a note takes the previous message's time and extends
      // its id.
      envelope: (note, row, side, index) => {
        const { role, part } = asObject(note);
        const beside = this.#stored.get(row);
        const previous = side === "after" ? beside : beside?.previous;
        const { info = {} } = previous ?? beside ?? {};
        const stem = newId ? forkedId(textOf(info.id), markOf(newId)) : textOf(info.id);
        const [id, sessionID] = [`${stem}${side[0]}${index}x${this.#stored.size}`, newId ?? info.sessionID];
        const time = { created: asNumber(asObject(info.time).created) - (previous ? 0 : 1) };
        const ids = { id: id.replace(/^msg/, "prt"), sessionID, messageID: id };
        if (role === "user") promptId = id;
        const own = role === "user" ? { role, time, agent, model } : replyInfo(lastReply, promptId, time.created);
        return { info: { ...own, id, sessionID }, parts: [{ ...asObject(part), ...ids }] };
      },
    };
  }

  finish(): Reading {
    const live = this.#live();
    const { id, directory } = this.#info;
    for (const { row, info } of live) row.usage = usageOf(info);
    return {
      messages: live.flatMap(({ messages }) => messages),
      recordedUsage: live.map(({ info }) => usageOf(info)).findLast((tokens) => tokens > 0),
      session: {
        id: asString(id),
        cwd: asString(directory),
        resumable: typeof id === "string",
        writer: (plan) => this.#writer(live, plan),
      },
    };
  }
}

export const opencode: Format = {
  name: "opencode",
  isSession: true,
  traits: { adjacency: "none", fixesOnSend: ["call-id", "role-order", "split-results"] },
  documentHead: /"id"\s*:\s*"ses_/,
  dialect,
  reader: (parts) => new OpenCodeReader(parts),
  claims: (record) => Array.isArray(record.parts) && asObject(record.info).role !== undefined,
};
