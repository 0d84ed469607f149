import { memoised, pushTo, sumOf } from "../collections.js";
import { limitsAt } from "../tables/providers.js";
import { type InsertEdit, insertNote, type Proposal, type Reason } from "../transcript/edits.js";
import { openingStep } from "../transcript/open-turn.js";
import { firstPart, isSystemOrContext, lastPart, type Message, type Outline, partsOf } from "../transcript/outline.js";
import type { CallPart, Part, ResultPart } from "../transcript/parts.js";
import { summaryNote, summaryReader } from "../transcript/stubs.js";
import type { CountTokens } from "../transcript/tokens.js";
import { danglingReasoning, isSubstantial, replyRuns } from "../transcript/turns.js";
import type { PassContext } from "./pass.js";

// Prune's `remove` mode: a call and its result go together, and one summary stands for each tool.

interface Removal {
  result: ResultPart;
  position: number;
  reason: Reason;
  /** The template of the tool's summary. */
  summary: string;
}

/**
 * The calls made while a provider's own tool is running. They must stay, since no note may come before that tool's
 * result.
 */
function callsDuringServerTools(messages: readonly Message[]): CallPart[] {
  if (!partsOf(messages, "call").some(({ server }) => server)) return [];
  const byModel = new Set(replyRuns(messages).flatMap((run) => partsOf(run, "result")));
  const running = new Set<CallPart | undefined>();
  return replyRuns(messages).flatMap((run) => {
    const calls = partsOf(run, "call");
    for (const call of calls) if (call.server && call.result && byModel.has(call.result)) running.add(call);
    for (const { call } of partsOf(run, "result")) running.delete(call);
    return running.size > 0 ? calls : [];
  });
}

/**
 * The calls that share a reply with prose in the unfinished turn, where sides must alternate. They must stay, since
 * removing them would need a user note after the prose, which would end the turn.
 */
function callsBesideOpenProse(outline: Outline): CallPart[] {
  const { messages, traits, endpoint } = outline;
  if (!traits.alternates?.includes("assistant") && limitsAt(endpoint)?.alternates !== "all") return [];
  return replyRuns(messages.slice(openingStep(messages))).flatMap((run) =>
    partsOf(run, "text").some(isSubstantial) ? partsOf(run, "call") : [],
  );
}

const callsThatKeepOrder = memoised((outline: Outline): CallPart[] => [
  ...callsDuringServerTools(outline.messages),
  ...callsBesideOpenProse(outline),
]);

/** The calls of these results that can go without breaking what stays. The other results get stubs. */
export function removableCalls(outline: Outline, results: readonly ResultPart[]): Set<CallPart> {
  const { messages } = outline;
  const wanted = new Set(results.flatMap((result) => (result.call?.result === result ? [result.call] : [])));
  for (const call of wanted.size > 0 ? callsThatKeepOrder(outline) : []) wanted.delete(call);
  for (const message of wanted.size > 0 ? messages : []) {
    const calls = partsOf([message], "call");
    for (const call of calls) if (message.pinned || call.server || call.stays === "always") wanted.delete(call);
    if (calls.every((call) => wanted.has(call))) continue;
    for (const call of calls) if (call.stays) wanted.delete(call);
  }
  return wanted;
}

/** Reasoning and blank text that only led up to the removed calls. */
function leftovers(messages: readonly Message[], removed: ReadonlySet<Part>): Part[] {
  return replyRuns(messages).flatMap((run) => {
    const parts = run.flatMap((message) => message.parts);
    const left = parts.filter((part) => !removed.has(part));
    if (left.length === parts.length) return [];
    const dangling = danglingReasoning(left);
    const blanks = left.filter((part) => part.kind === "text" && part.blank);
    return dangling.length + blanks.length === left.length ? left : dangling;
  });
}

/** The last of the results that arrive together with the one at `position`. A note may follow only that. */
function endOfResults(messages: readonly Message[], position: number): Message {
  let end = messages[position] as Message;
  for (let index = position + 1; index < messages.length; index++) {
    const message = messages[index] as Message;
    if (message.role === "tool") end = message;
    else if (!isSystemOrContext(message)) break;
  }
  return end;
}

/**
 * Inserts a note after the results at `position`. If their row holds later replies too, the note goes before the row,
 * so that it does not read as the user's latest message.
 */
export function noteOnRound({ messages }: Outline, position: number, text: string, count: CountTokens): InsertEdit {
  // A note inside the unfinished turn would begin a new turn without thinking, so it goes before that turn.
  const opening = openingStep(messages);
  if (position >= opening) return insertNote(text, "user", "before", firstPart(messages[opening] as Message), count);
  const end = endOfResults(messages, position);
  const sharesRow = (message: Message | undefined): boolean =>
    !!message && firstPart(message).row === lastPart(end).row;
  if (!sharesRow(messages[position + 1]) || messages[position + 1]?.role !== "assistant")
    return insertNote(text, "user", "after", lastPart(end), count);
  let first = position;
  // Stop at a note. An inserted one has no row of its own, so nothing can be placed beside it.
  while (sharesRow(messages[first - 1]) && messages[first - 1]?.note === undefined) first--;
  return insertNote(text, "user", "before", firstPart(messages[first] as Message), count);
}

function summarise(
  outline: Outline,
  notes: readonly Message[],
  removals: Removal[],
  { count }: PassContext,
): Proposal[] {
  const { result, position, summary } = removals.at(-1) as Removal;
  const countIn = summaryReader(summary, result.tool);
  const earlier = notes.filter(({ note = "" }) => countIn(note) !== undefined);
  const text = summaryNote(
    summary,
    result.tool,
    removals.length + sumOf(earlier, ({ note = "" }) => countIn(note) ?? 0),
  );
  return [
    ...earlier.map(({ parts }): Proposal => ({ op: "remove", parts, reason: { kind: "old-summary" } })),
    { ...noteOnRound(outline, position, text, count), reason: { kind: "summary" } },
  ];
}

/** Takes out each result, its call, and what only led up to them. */
export function removePairs({ messages }: Outline, pairs: readonly Pick<Removal, "result" | "reason">[]): Proposal[] {
  const partsOfPair = ({ result }: Pick<Removal, "result">): Part[] => [result, result.call as CallPart];
  return [
    ...pairs.map((pair): Proposal => ({ op: "remove", parts: partsOfPair(pair), reason: pair.reason })),
    ...leftovers(messages, new Set(pairs.flatMap(partsOfPair))).map(
      (part): Proposal => ({ op: "remove", parts: [part], reason: { kind: "leftover" } }),
    ),
  ];
}

export function removeWithCalls(outline: Outline, removals: readonly Removal[], context: PassContext): Proposal[] {
  if (removals.length === 0) return [];
  const byTool = new Map<string, Removal[]>();
  for (const removal of removals) pushTo(byTool, removal.result.tool, removal);
  const notes = outline.messages.filter(({ note }) => note !== undefined);
  return [
    ...removePairs(outline, removals),
    ...[...byTool.values()].flatMap((group) => summarise(outline, notes, group, context)),
  ];
}
