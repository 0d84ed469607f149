import type { SessionPlan, SessionWriter } from "../../formats/shared/format.js";
import { Relinker } from "../../formats/shared/relinker.js";
import { setUsage } from "../../formats/shared/usage.js";
import { type Change, type RecordView, remove, set } from "../../json/change.js";
import { asArray, asObject, type JsonObject } from "../../json/value.js";
import { asUuid } from "../../text.js";
import type { Row } from "../../transcript/rows.js";
import { carriesResults, type Live } from "./live.js";
import { type ClaudeLink, type ClaudeRecords, USAGE } from "./records.js";

const ID_KEYS = ["sessionId", "session_id"];
const INHERITED_KEYS = ["isSidechain", "agentId", "userType", "cwd", "version", "gitBranch", "timestamp"];

/** Where a result on the path is dropped but a parallel record stays, the path must be rerouted through that record. */
function findDetours({ recovered }: Live, { dropped }: SessionPlan): Map<ClaudeLink, ClaudeLink> {
  const detours = new Map<ClaudeLink, ClaudeLink>();
  const isKeptResult = (link: ClaudeLink): boolean => carriesResults(link) && !dropped.has(link.row);
  for (const [host, { onPath, beside }] of recovered) {
    const detour = beside.findLast(isKeptResult) ?? beside.findLast((link) => !dropped.has(link.row));
    if (detour && dropped.has(host.row) && !onPath.some(isKeptResult)) detours.set(host, detour);
  }
  return detours;
}

/** Updates a boundary's list of preserved records. The client drops them all if one listed uuid is missing. */
function mendPreserved(
  metadata: JsonObject,
  records: ClaudeRecords,
  live: Live,
  relinker: Relinker<ClaudeLink>,
): Change[] {
  const replace = (id: unknown): unknown[] => {
    const link = records.chain.get(id);
    return link ? relinker.replacementsOf(link) : [id];
  };
  const changes: Change[] = [];
  const listed = asObject(metadata.preservedMessages);
  for (const key of ["uuids", "allUuids"]) {
    const ids = asArray(listed[key]).flatMap(replace);
    if (ids.join() === asArray(listed[key]).join()) continue;
    const path = ["compactMetadata", "preservedMessages"];
    changes.push(ids.length === 0 && key === "uuids" ? remove(path) : set([...path, key], ids));
  }
  const segment = asObject(metadata.preservedSegment);
  if (segment.anchorUuid !== live.preserved[0]?.parent?.id) return changes;
  const ids = live.preserved.flatMap((link) => relinker.replacementsOf(link));
  for (const [key, id] of Object.entries({ headUuid: ids[0], tailUuid: ids.at(-1) })) {
    if (replace(segment[key]).join() === segment[key]) continue;
    const path = ["compactMetadata", "preservedSegment"];
    changes.push(id === undefined ? remove(path) : set([...path, key], id));
  }
  return changes;
}

/** The lines of the newest assistant message that stays and has a usage figure. */
function usageRows(order: readonly ClaudeLink[], { dropped, usage }: SessionPlan): Set<Row> {
  const counted = usage === undefined ? [] : order.filter((link) => link.usage > 0 && !dropped.has(link.row));
  const newest = counted.at(-1);
  const sameReply = (link: ClaudeLink): boolean =>
    link === newest || (!!link.replyId && link.replyId === newest?.replyId);
  return new Set(counted.filter(sameReply).map((link) => link.row));
}

function usageChanges(view: RecordView, tokens: number): Change[] {
  const path = ["message", "usage"];
  const usage = asObject(view.get(path));
  const changes = setUsage(path, usage, USAGE, tokens);
  // A non-empty `iterations` would override the lowered counters.
  return asArray(usage.iterations).length > 0 ? [...changes, remove([...path, "iterations"])] : changes;
}

export function claudeWriter(records: ClaudeRecords, live: Live, plan: SessionPlan): SessionWriter {
  const { chain, boundaries, references, repeats } = records;
  // Drop a record's earlier duplicates too, or they would bring back what the edit took out.
  for (const [link, rows] of repeats) {
    if (plan.dropped.has(link.row) || plan.emptied.has(link.row)) for (const row of rows) plan.dropped.add(row);
  }
  const shape = { links: chain.links, order: live.order, formatId: asUuid, detours: findDetours(live, plan) };
  const relinker = new Relinker(plan, shape);
  const lowered = usageRows(live.order, plan);

  const linkChanges = new Map<Row, Change[]>();
  for (const link of chain.links) {
    if (plan.dropped.has(link.row)) continue;
    let parent = chain.stored ? relinker.newParent(link) : undefined;
    if (parent === undefined && link.formerParent && plan.dropped.has(link.formerParent.row)) parent = link.parent?.id;
    const metadata = boundaries.get(link);
    if (parent === undefined && !metadata) continue;
    const changes = metadata ? mendPreserved(metadata, records, live, relinker) : [];
    if (parent !== undefined) changes.push(set(["parentUuid"], parent));
    if (changes.length > 0) for (const row of [link.row, ...(repeats.get(link) ?? [])]) linkChanges.set(row, changes);
  }

  return {
    changes(row, view) {
      const changes = linkChanges.get(row)?.slice() ?? [];
      const reference = references.get(row);
      const named = chain.get(reference?.id);
      if (reference && named && plan.dropped.has(named.row)) {
        const survivor = relinker.survivor(named);
        changes.push(survivor ? set([reference.key], survivor.id) : remove([reference.key]));
      }
      if (plan.usage !== undefined && lowered.has(row)) changes.push(...usageChanges(view, plan.usage));
      if (plan.newId) for (const key of ID_KEYS) if (view.raw([key])) changes.push(set([key], plan.newId));
      return changes;
    },
    envelope(message, row, side, index, view) {
      const uuid = relinker.insertedId(row, side, index);
      const inherited = Object.fromEntries(INHERITED_KEYS.map((key) => [key, view.get([key])]));
      const ids = Object.fromEntries(ID_KEYS.map((key) => [key, view.get([key]) && (plan.newId ?? view.get([key]))]));
      const parentUuid = chain.stored ? relinker.parentOfInserted(uuid) : undefined;
      return { parentUuid, type: asObject(message).role, message, uuid, ...inherited, ...ids };
    },
  };
}
