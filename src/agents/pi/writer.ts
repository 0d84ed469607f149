import type { SessionPlan, SessionWriter } from "../../formats/shared/format.js";
import { Relinker } from "../../formats/shared/relinker.js";
import { setUsage } from "../../formats/shared/usage.js";
import { type Change, remove, set } from "../../json/change.js";
import { asObject, textOf } from "../../json/value.js";
import { newestUsage, type PiLink, type PiRecords, USAGE } from "./records.js";

const USAGE_PATH = ["message", "usage"];
const ZEROS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
/** pi adds up the usage of every reply, so a note from that side needs one. */
export const NO_USAGE = { ...ZEROS, totalTokens: 0, cost: { ...ZEROS, total: 0 } };

/** Drops a `context_edit` and its target together, and a label along with its target. */
function dropDependants(links: readonly PiLink[], { dropped }: SessionPlan): void {
  for (const { type, row, reference } of links) {
    if (reference && type === "context_edit" && row.use === "sent" && dropped.has(row))
      dropped.add(reference.target.row);
  }
  for (const { row, reference } of links)
    if (reference?.key === "targetId" && dropped.has(reference.target.row)) dropped.add(row);
}

/** The line that each link's own lines will start on, counted from the header's 0. */
function newIndexes(links: readonly PiLink[], { dropped, before, after }: SessionPlan): Map<PiLink, number> {
  let next = 1;
  return new Map(
    links.map((link) => {
      const index = next;
      next += Number(!dropped.has(link.row)) + (before.get(link.row) ?? 0) + (after.get(link.row) ?? 0);
      return [link, index];
    }),
  );
}

/** For each link of the path, the id of the first entry from there on that is in the output. */
function firstKept(path: readonly PiLink[], relinker: Relinker<PiLink>): Map<PiLink, string | undefined> {
  let id: string | undefined;
  return new Map(
    path.toReversed().map((link) => {
      id = relinker.replacementsOf(link)[0] ?? id;
      return [link, id];
    }),
  );
}

function referenceMender({ chain, path }: PiRecords, relinker: Relinker<PiLink>): (link: PiLink) => Change[] {
  let indexes: Map<PiLink, number> | undefined;
  let kept: Map<PiLink, string | undefined> | undefined;
  return (link) => {
    if (!link.reference) return [];
    const { key, target } = link.reference;
    if (key === "firstKeptEntryIndex") {
      indexes ??= newIndexes(chain.links, relinker.plan);
      return [set([key], indexes.get(target))];
    }
    if (!relinker.plan.dropped.has(target.row)) return [];
    if (key === "fromId") return [set([key], relinker.survivor(target)?.id ?? "root")];
    // The kept range now starts at the next entry that stays, which may be the compaction itself.
    kept ??= firstKept(path, relinker);
    const first = target.onPath ? kept.get(target) : link.id;
    return [first === undefined ? remove([key]) : set([key], first)];
  };
}

export function piWriter(records: PiRecords, plan: SessionPlan): SessionWriter {
  const { chain, path } = records;
  dropDependants(chain.links, plan);
  const relinker = new Relinker(plan, { links: chain.links, order: path, formatId: (hex) => hex.slice(0, 8) });
  const mendReference = referenceMender(records, relinker);
  const linkOf = new Map(chain.links.map((link) => [link.row, link]));
  const lowered = new Set(newestUsage(path.filter((link) => !plan.dropped.has(link.row))));

  return {
    changes(row, view) {
      const link = linkOf.get(row);
      if (!link) return row === records.header && plan.newId ? [set(["id"], plan.newId)] : [];
      const changes = mendReference(link);
      const parent = chain.stored ? relinker.newParent(link) : undefined;
      if (parent !== undefined) changes.push(set(["parentId"], parent));
      if (plan.usage !== undefined && lowered.has(link)) {
        changes.push(...setUsage(USAGE_PATH, asObject(view.get(USAGE_PATH)), USAGE, plan.usage));
      }
      return changes;
    },
    envelope(message, row, side, index, view) {
      const id = relinker.insertedId(row, side, index);
      const links = chain.stored ? { id, parentId: relinker.parentOfInserted(id) } : {};
      const timestamp = view.get(["timestamp"]);
      const { role } = asObject(message);
      const reply = role === "assistant" && { ...records.author, usage: NO_USAGE, stopReason: "stop" };
      const stamped = role
        ? { ...asObject(message), ...reply, timestamp: Date.parse(textOf(timestamp)) || 0 }
        : message;
      return { type: "message", ...links, timestamp, message: stamped };
    },
  };
}
