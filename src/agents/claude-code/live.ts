import { pushTo } from "../../collections.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asArray, asObject } from "../../json/value.js";
import { firstPart, type Message, partsOf } from "../../transcript/outline.js";
import type { Part } from "../../transcript/parts.js";
import type { ClaudeLink, ClaudeRecords } from "./records.js";

// Which records the client sends on resume, and in what order.

export interface Live {
  order: ClaudeLink[];
  /** The records beside the path that the client recovers, by the link of the path that they follow. */
  recovered: Map<ClaudeLink, Step>;
  /** The records from before the last compaction that are sent again after its summary. */
  preserved: ClaudeLink[];
}

/** One assistant message and its results. */
export interface Step {
  onPath: ClaudeLink[];
  beside: ClaudeLink[];
}

export const carriesResults = (link: ClaudeLink): boolean => link.message?.role === "tool";

function chooseLeaf({ chain, pointer }: ClaudeRecords): ClaudeLink | undefined {
  // In a subagent's own file every record is a sidechain record.
  const hasMain = chain.links.some((link) => !link.sidechain && link.kind !== "progress");
  const canEnd = (link: ClaudeLink): boolean => link.kind !== "progress" && link.sidechain !== hasMain;
  if (pointer?.cuts && pointer.id === null) return undefined;
  const named = chain.get(pointer?.id);
  if (!named) return chain.links.findLast(canEnd);
  if (pointer?.cuts) return named;
  const descendants = new Set([named]);
  for (const link of chain.links.slice(chain.links.indexOf(named))) {
    if (link.kind === "boundary" ? link.sidechain !== hasMain : link.parent && descendants.has(link.parent)) {
      descendants.add(link);
    }
  }
  return [...descendants].findLast(canEnd) ?? named;
}

function listPreserved({ chain }: ClaudeRecords, metadata: Record<string, unknown>): ClaudeLink[] {
  if (metadata.preservedMessages) {
    const listed = asArray(asObject(metadata.preservedMessages).uuids).map((id) => chain.get(id));
    return listed.every((link) => link !== undefined) ? listed : [];
  }
  const { headUuid, tailUuid } = asObject(metadata.preservedSegment);
  const segment = new Set<ClaudeLink>();
  for (let link = chain.get(tailUuid); link && !segment.has(link); link = link.parent) {
    segment.add(link);
    if (link.id === headUuid) return [...segment].reverse();
  }
  return [];
}

/** Links the preserved records in between the summary and what follows it, as the client does on load. */
function splicePreserved(records: ClaudeRecords): { anchor?: ClaudeLink; preserved: ClaudeLink[] } {
  const metadata = [...records.boundaries.values()].at(-1) ?? {};
  const anchor = records.chain.get(asObject(metadata.preservedMessages ?? metadata.preservedSegment).anchorUuid);
  const preserved = anchor ? listPreserved(records, metadata) : [];
  if (!anchor || preserved.length === 0) return { preserved };
  for (const link of records.chain.links) if (link.parent === anchor) link.parent = preserved.at(-1);
  preserved.forEach((link, index) => {
    link.parent = preserved[index - 1] ?? anchor;
  });
  return { anchor, preserved };
}

/**
 * Finds the parallel calls and results that lie off the path. Each result is the child of its own call, so only the
 * last is on the path, but the client sends them all.
 */
function recoverSiblings(links: readonly ClaudeLink[], path: readonly ClaudeLink[]): Map<ClaudeLink, Step> {
  const offPath = new Map<ClaudeLink, ClaudeLink[]>();
  for (const link of links) if (!link.onPath && link.parent) pushTo(offPath, link.parent, link);
  const recovered = new Map<ClaudeLink, Step>();

  const recover = (onPath: ClaudeLink[]): void => {
    if (!onPath.some((link) => offPath.has(link))) return;
    const resultIds = (link: ClaudeLink): unknown[] =>
      partsOf(link.message ? [link.message] : [], "result").map(({ id }) => id);
    const answered = new Set(onPath.flatMap(resultIds));
    const reached = [...onPath];
    for (const parent of reached) {
      for (const link of offPath.get(parent) ?? []) {
        const isAnswer = carriesResults(link) && !resultIds(link).some((id) => answered.has(id));
        const isSibling = link.replyId !== undefined && link.replyId === onPath[0]?.replyId;
        if (isAnswer) for (const id of resultIds(link)) answered.add(id);
        if (isAnswer || isSibling || link.kind === "progress" || link.kind === "other") reached.push(link);
      }
    }
    const beside = reached.filter((link) => !link.onPath && (link.kind === "assistant" || link.kind === "user"));
    const host = onPath.findLast((link) => link.kind === "assistant" || carriesResults(link));
    if (host && beside.length > 0)
      recovered.set(host, { onPath, beside: beside.sort((a, b) => a.row.order - b.row.order) });
  };

  let step: ClaudeLink[] = [];
  for (const link of path) {
    const opensStep = link.kind === "assistant" && (link.replyId === undefined || link.replyId !== step[0]?.replyId);
    if (opensStep || link.message?.role === "user") {
      recover(step);
      step = [];
    }
    if (opensStep || step.length > 0) step.push(link);
  }
  recover(step);
  return recovered;
}

export function findLive(records: ClaudeRecords, parts: PartReader): Live {
  const chosen = chooseLeaf(records);
  const { anchor, preserved } = splicePreserved(records);
  const path = records.chain.pathTo(chosen && chosen === anchor ? preserved.at(-1) : chosen, parts);
  const recovered = recoverSiblings(records.chain.links, path);
  const order: ClaudeLink[] = [];
  for (const link of path) {
    order.push(link);
    for (const beside of recovered.get(link)?.beside ?? []) order.push(beside);
  }
  return { order, recovered, preserved };
}

const isLaterResult = (other: Message | undefined, message: Message): boolean =>
  other?.role === "tool" && firstPart(other).row.order > firstPart(message).row.order;

/** The messages of the live records, with the lines of one assistant message joined. */
export function messagesOf(order: readonly ClaudeLink[]): Message[] {
  const messages: Message[] = [];
  let open: { id: string | undefined; parts: Part[] } | undefined;
  for (const { message, replyId } of order) {
    if (!message) continue;
    if (open && replyId !== undefined && replyId === open.id) {
      for (const part of message.parts) open.parts.push(part);
      continue;
    }
    if (message.role === "assistant") {
      open = { id: replyId, parts: [...message.parts] };
      message.parts = open.parts;
    } else if (message.role === "user") open = undefined;
    // Parallel results go in file order, since an edit can change which of them is on the path.
    let at = messages.length;
    while (message.role === "tool" && isLaterResult(messages[at - 1], message)) at--;
    if (at === messages.length) messages.push(message);
    else messages.splice(at, 0, message);
  }
  return messages;
}

/**
 * Marks the rows outside the live conversation as history. Hook output and the like that is attached to it is state.
 */
export function markUnsent({ chain }: ClaudeRecords, order: readonly ClaudeLink[]): void {
  const broken = chain.breaks.size > 0;
  const attached = new Set(order.filter((link) => !link.onPath));
  for (const [index, link] of chain.links.entries()) {
    // Keep the records on both sides of a broken link. Dropping one would hide the break, or change how it is repaired.
    const isAtBreak = broken && (chain.breaks.has(link) || chain.breaks.has(chain.links[index + 1] as ClaudeLink));
    if (isAtBreak && link.row.use === "unneeded") link.row.use = "state";
    if (link.onPath || attached.has(link)) continue;
    const isAttachable =
      (link.kind === "other" || link.kind === "progress" || link.isCommand) && link.parent !== undefined;
    if (isAttachable && (link.parent?.onPath || attached.has(link.parent as ClaudeLink))) attached.add(link);
    // Repair may reconnect the records behind a broken link, so they must not be dropped as history.
    if (link.row.use !== "unneeded") link.row.use = broken || attached.has(link) ? "state" : "history";
  }
}

/**
 * Detects another agent's file that uses Claude Code's records, but makes every reply of a tool loop a child of the
 * prompt. Read as Claude Code does, it would seem to have no tool calls. A rewind differs, since its branch starts with
 * a prompt.
 */
export function repliesChainToPrompts({ chain }: ClaudeRecords, order: readonly ClaudeLink[]): boolean {
  if (order.some(carriesResults)) return false;
  const hangs = ({ parent: reply }: ClaudeLink): boolean =>
    reply?.kind === "assistant" && !reply.onPath && reply.parent?.onPath === true && reply.parent.kind === "user";
  return (
    new Set(chain.links.filter((link) => carriesResults(link) && hangs(link)).map(({ parent }) => parent)).size > 1
  );
}
