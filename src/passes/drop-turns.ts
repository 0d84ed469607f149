import { WORDINGS } from "../tables/tools.js";
import { mediaFilesOf, turnsText } from "../transcript/contents.js";
import { insertNote, type Proposal } from "../transcript/edits.js";
import { firstPart, isSystemOrContext, type Message, type Outline, partsOf } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { spillName } from "../transcript/spill-names.js";
import { isFoldNote, turnsNote } from "../transcript/stubs.js";
import { replyRuns } from "../transcript/turns.js";
import { essentialsOf, irremovableParts } from "./essentials.js";
import { type PassContext, TO_FIT } from "./pass.js";
import { noteOnRound } from "./remove-results.js";
import { outsideWindow } from "./window.js";

// Drops the oldest turns to meet a budget. Essential results stay, and a note says where the rest went.

/** A placeholder for the spill file's name while cuts are compared. No real name takes more tokens. */
const COSTLIEST_NAME = "0a1b2c3d4e5f.txt";

/** The note names only the newest jobs. Older ones have mostly ended, and its file has them all. */
const JOBS_IN_NOTE = 5;

const isStored = ({ note }: Message): boolean => note === undefined;

/** Whether the provider or the format ties the part to the others of its reply. */
function isTied(part: Part): boolean {
  if (part.kind === "reasoning") return part.binding === "bound";
  return part.kind === "call" && Boolean(part.stays || part.server || part.locator.frame);
}

/** The essential calls and results, with whatever they cannot be sent without. */
function partsThatStay(outline: Outline, { policy }: PassContext): Set<Part> {
  const kept = new Set(irremovableParts(outline));
  for (const result of essentialsOf(outline.messages, policy).keys()) kept.add(result).add(result.call ?? result);
  for (const call of partsOf(outline.messages, "call")) if (call.holdsUserWords) kept.add(call);
  if (kept.size === 0) return kept;
  for (const run of replyRuns(outline.messages)) {
    const parts = run.flatMap((message) => message.parts);
    if (!parts.some((part) => kept.has(part))) continue;
    const staysWhole = parts.some(isTied);
    for (const part of parts) if (staysWhole || part.kind === "reasoning") kept.add(part);
  }
  for (const { parts } of outline.messages) {
    const results = parts.filter((part) => part.kind === "result" && part.call && kept.has(part.call));
    // A result that is written as text may have its heading, or the user's words, in the blocks beside it.
    for (const part of results.some(({ locator }) => locator.frame) ? parts : results) kept.add(part);
  }
  return kept;
}

/** The messages before the cut that lose a part, as they were before any pass. The note's file holds these. */
function originals({ messages }: Outline, source: Outline, removed: ReadonlySet<Part>, end: number): Message[] {
  const left = new Set(messages.flatMap(({ parts }) => parts.filter((part) => !removed.has(part))));
  const next = messages.slice(end).find(isStored);
  const sourceEnd = source.messages.findIndex(({ parts }) => next && parts.includes(firstPart(next)));
  return source.messages
    .slice(0, sourceEnd < 0 ? undefined : sourceEnd)
    .filter((message) => !isSystemOrContext(message) && message.parts.some((part) => !left.has(part)));
}

/** The jobs that only these messages name, whether in a result or in an earlier note. */
function jobsIn(going: readonly Message[], kept: ReadonlySet<Part>): string[] {
  const jobs = going.flatMap(({ note, parts }) => [
    ...(note?.match(WORDINGS.jobsInNote) ?? []),
    ...parts.flatMap((part) => (part.kind === "result" && !kept.has(part) && part.outcome?.job) || []),
  ]);
  return [...new Set(jobs.toReversed())].slice(0, JOBS_IN_NOTE).reverse();
}

interface TurnCuts {
  length: number;
  /** The first `count` cuts with a placeholder file name, for measuring only. */
  trial(count: number): Proposal[];
  /** The same cuts with the real spill file. This is slower, since it reads all the content that goes. */
  final(count: number): Proposal[];
}

/**
 * The possible cuts in order: first the fold notes, which only stand for old output, and then whole turns, oldest
 * first.
 */
export function turnCuts(outline: Outline, context: PassContext): TurnCuts {
  const { messages } = outline;
  const { prefix, source, policy } = context;
  const kept = partsThatStay(outline, context);
  const oldest = (count: number): Message[] => {
    const options = { maxMessages: Math.max(1, messages.length - count), keepFirst: policy.window.keepFirst };
    return count > 0 ? outsideWindow(messages, { ...options, keepFirstPrompt: true }) : [];
  };

  const cut = (count: number, isFinal: boolean): Proposal[] => {
    const [reach, turns] = [oldest(count), oldest(count - messages.length)];
    const going = new Set([...turns, ...reach.filter(({ note = "" }) => isFoldNote(note))]);
    const lost = [...going]
      .map(({ parts }) => parts.filter((part) => !kept.has(part)))
      .filter(({ length }) => length > 0);
    if (lost.length === 0) return [];
    const end = messages.lastIndexOf(reach.at(-1) as Message) + 1;
    const moved = isFinal && prefix !== null ? originals(outline, source, new Set(lost.flat()), end) : undefined;
    const file = moved ? spillName(turnsText(moved), "txt") : COSTLIEST_NAME;
    const text = turnsNote(
      file,
      context,
      jobsIn(
        reach.filter((message) => going.has(message)),
        kept,
      ),
    );
    // A note that this run inserted has no row of its own to go beside.
    const last = turns.findLast(isStored) ?? reach.findLast(isStored);
    const note = last
      ? noteOnRound(outline, messages.lastIndexOf(last), text, context.count)
      : insertNote(text, "user", "before", firstPart(messages.slice(end).find(isStored) as Message), context.count);
    const files = [file, ...(moved ?? []).flatMap(({ parts }) => parts.flatMap(mediaFilesOf))];
    return [
      ...lost.map((parts): Proposal => ({ op: "remove", parts, reason: TO_FIT })),
      { ...note, reason: { kind: "turns-note" }, spill: moved && { kind: "turns", messages: moved, files } },
    ];
  };
  return { length: 2 * messages.length, trial: (count) => cut(count, false), final: (count) => cut(count, true) };
}
