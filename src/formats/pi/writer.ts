import { sumOf } from "../../collections.js";
import { type Change, remove, set } from "../../json/change.js";
import { asObject, textOf } from "../../json/value.js";
import type { SessionPlan, SessionWriter } from "../format.js";
import { Relinker } from "../relinker.js";
import { lowerUsage } from "../usage.js";
import { newestUsage, type PiLink, type PiRecords, USAGE } from "./records.js";

const USAGE_PATH = ["message", "usage"];

/** An edit and its target go together, and a label goes with its target. */
function dropDependants(links: readonly PiLink[], { dropped }: SessionPlan): void {
  for (const { type, row, reference } of links) {
    if (reference && type === "context_edit" && row.use === "sent" && dropped.has(row))
      dropped.add(reference.target.row);
  }
  for (const { row, reference } of links)
    if (reference?.key === "targetId" && dropped.has(reference.target.row)) dropped.add(row);
}

function mendReference(link: PiLink, records: PiRecords, relinker: Relinker<PiLink>): Change[] {
  if (!link.reference) return [];
  const { key, target } = link.reference;
  const { plan } = relinker;
  const stays = (entry: PiLink): boolean => !plan.dropped.has(entry.row);
  if (key === "firstKeptEntryIndex") {
    const earlier = records.chain.links.slice(0, records.chain.links.indexOf(target));
    const lines = (entry: PiLink): number =>
      Number(stays(entry)) + (plan.before.get(entry.row) ?? 0) + (plan.after.get(entry.row) ?? 0);
    return [set([key], 1 + sumOf(earlier, lines))];
  }
  if (stays(target)) return [];
  if (key === "fromId") return [set([key], relinker.survivor(target)?.id ?? "root")];
  // The kept range now starts at the next entry that stays, which may be the compaction itself.
  const range = target.onPath ? records.path.slice(records.path.indexOf(target)) : [link];
  const [first] = range.flatMap((entry) => relinker.replacementsOf(entry));
  return [first === undefined ? remove([key]) : set([key], first)];
}

export function piWriter(records: PiRecords, plan: SessionPlan): SessionWriter {
  const { chain, path } = records;
  dropDependants(chain.links, plan);
  const relinker = new Relinker(plan, { links: chain.links, order: path, formatId: (hex) => hex.slice(0, 8) });
  const linkOf = new Map(chain.links.map((link) => [link.row, link]));
  const lowered = new Set(newestUsage(path.filter((link) => !plan.dropped.has(link.row))));

  return {
    changes(row, view) {
      const link = linkOf.get(row);
      if (!link) return row === records.header && plan.newId ? [set(["id"], plan.newId)] : [];
      const changes = mendReference(link, records, relinker);
      const parent = chain.stored ? relinker.newParent(link) : undefined;
      if (parent !== undefined) changes.push(set(["parentId"], parent));
      if (plan.usage !== undefined && lowered.has(link)) {
        changes.push(...lowerUsage(USAGE_PATH, asObject(view.get(USAGE_PATH)), USAGE, plan.usage));
      }
      return changes;
    },
    envelope(message, row, side, index, view) {
      const id = relinker.insertedId(row, side, index);
      const links = chain.stored ? { id, parentId: relinker.parentOfInserted(id) } : {};
      const timestamp = view.get(["timestamp"]);
      const stamped =
        "role" in asObject(message) ? { ...asObject(message), timestamp: Date.parse(textOf(timestamp)) || 0 } : message;
      return { type: "message", ...links, timestamp, message: stamped };
    },
  };
}
