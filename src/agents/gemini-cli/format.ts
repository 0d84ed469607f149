import type { Format, HeaderClues, Reader, Reading } from "../../formats/shared/format.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asArray, asObject, asString, type JsonObject, type Path } from "../../json/value.js";
import { pathTo, type Row } from "../../transcript/rows.js";
import { liveMessages } from "./live.js";
import { dialect, type Entry, readVersion } from "./records.js";
import { type Bookkeeping, writerFor } from "./writer.js";

/** Plays back a log of operations. The older layout, one document, is the case that has only messages. */
class GeminiCliReader implements Reader {
  /** By id, in the client's order. */
  readonly #entries = new Map<unknown, Entry>();
  /** The entry that was added last. */
  #newest: Entry | undefined;
  readonly #header: JsonObject = {};
  readonly #kept: Bookkeeping = { idPaths: new Map(), orders: new Map(), updated: undefined };

  constructor(readonly parts: PartReader) {}

  open(row: Row, fields: JsonObject, base: Path = []): void {
    const { messages: _, ...header } = fields;
    Object.assign(this.#header, header);
    if ("sessionId" in fields) this.#kept.idPaths.set(row, [...base, "sessionId"]);
    if ("lastUpdated" in fields || ("sessionId" in fields && !this.#kept.updated))
      this.#kept.updated = [row, [...base, "lastUpdated"]];
  }

  add(row: Row, record: JsonObject): void {
    if ("$rewindTo" in record) this.#rewind(record.$rewindTo);
    else if (record.$patch) this.#patch(row, asObject(record.$patch));
    else if (typeof record.id === "string") this.#write(row, record);
    else if (record.$set) this.#set(row, asObject(record.$set));
    else this.open(row, record);
  }

  #write(row: Row, record: JsonObject): void {
    const known = this.#entries.get(record.id);
    const entry = known ?? { id: record.id, type: record.type, versions: [], place: row };
    const version = readVersion(row, record.type, { content: "", ...record }, this.parts);
    // A message's first line sets its position. That line can be dropped only if no other message has come in between.
    if (known && known === this.#newest && !known.place.nested) {
      known.place.use = "unneeded";
      known.place = row;
    }
    if (!known) this.#newest = entry;
    entry.versions.push(version);
    this.#entries.set(record.id, entry);
  }

  #set(row: Row, fields: JsonObject): void {
    this.open(row, fields, ["$set"]);
    if (!Array.isArray(fields.messages)) return;
    this.#entries.clear();
    for (const [index, message] of fields.messages.entries())
      this.#write(nested(row, ["$set", "messages"], index), asObject(message));
  }

  #patch(row: Row, patch: JsonObject): void {
    const amend = (update: JsonObject, at: Row, base?: Path): void => {
      const entry = this.#entries.get(update.id);
      entry?.versions.push(readVersion(at, entry.type, update, this.parts, base));
    };
    if (typeof patch.id === "string") amend(patch, row, ["$patch"]);
    for (const [index, update] of asArray(patch.updates).entries())
      amend(asObject(update), nested(row, ["$patch", "updates"], index));
    for (const id of asArray(patch.removeIds)) this.#entries.delete(id);
    if (Array.isArray(patch.orderIds)) this.#kept.orders.set(row, patch.orderIds);
    // The listed messages go to the end, so any other comes first.
    for (const id of asArray(patch.orderIds)) {
      const entry = this.#entries.get(id);
      if (entry && this.#entries.delete(id)) this.#entries.set(id, entry);
    }
    this.#newest = undefined;
  }

  /** An unknown id clears everything. */
  #rewind(id: unknown): void {
    const ids = [...this.#entries.keys()];
    for (const gone of ids.slice(Math.max(0, ids.indexOf(id)))) this.#entries.delete(gone);
  }

  /** The client requires a `projectHash` but never checks its value. */
  lostHeader({ id }: HeaderClues): unknown {
    const { sessionId = id, projectHash } = this.#header;
    return projectHash ? undefined : { sessionId, projectHash: "unknown" };
  }

  finish(): Reading {
    for (const { versions, place } of this.#entries.values())
      for (const { row } of versions) if (row !== place) row.amends = place;
    const live = liveMessages(this.#entries.values());
    const messages = [...live.values()].flat();
    for (const { parts } of messages) for (const { row } of parts) row.use = "sent";
    const { sessionId, kind } = this.#header;
    const resumable = typeof sessionId === "string" && kind !== "subagent";
    return {
      messages,
      session: {
        id: asString(sessionId),
        cwd: undefined,
        resumable,
        writer: (plan) => writerFor(live, this.#kept, plan),
      },
    };
  }
}

function nested(row: Row, list: Path, index: number): Row {
  return { ...row, item: { list: [...pathTo(row), ...list], index }, nested: true };
}

export const geminiCli: Format = {
  name: "gemini-cli",
  isSession: true,
  provider: "gemini",
  traits: { adjacency: "strict", alternates: ["assistant"], fixesOnSend: ["unsigned-call", "split-results"] },
  documentHead: /"projectHash"\s*:/,
  dialect,
  reader: (parts) => new GeminiCliReader(parts),
  claims: (record) =>
    ("sessionId" in record && "projectHash" in record && !("messages" in record)) ||
    (record.type === "gemini" && typeof record.id === "string"),
};
