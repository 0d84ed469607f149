import { factsOf } from "../tables/models.js";
import { limitsAt } from "../tables/providers.js";
import { insertNote, type Proposal } from "../transcript/edits.js";
import { firstPart, isSystemOrContext, lastPart, type Message, type Outline } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { GAP_NOTE } from "../transcript/stubs.js";
import { breaksOrder, sideOf } from "../transcript/turns.js";
import type { Pass, PassContext } from "./pass.js";

const spoken = (messages: readonly Message[]): Message[] => messages.filter((message) => !isSystemOrContext(message));

/**
 * Where roles must alternate, inserts a note from the other side between two messages that the edits made neighbours.
 */
function alternate({ messages, traits, endpoint }: Outline, { source, policy, count }: PassContext): Proposal[] {
  const demanded = factsOf(endpoint.model).takesTurns ? "all" : limitsAt(endpoint, policy.provider)?.alternates;
  if (!traits.alternates && !demanded) return [];
  // Positions are keyed by part, since one row may hold both a reply and its results.
  const positions = new Map(
    spoken(source.messages).flatMap(({ parts }, at) => parts.map((part) => [part, at] as const)),
  );

  return spoken(messages).flatMap((message, index, all): Proposal[] => {
    const next = all[index + 1];
    const side = sideOf(message);
    const mustAlternate = traits.alternates?.includes(side) || breaksOrder(message, next, demanded);
    if (!next || sideOf(next) !== side || !mustAlternate) return [];
    const [from, to] = [positions.get(firstPart(message)), positions.get(firstPart(next))];
    const wereNeighbours = from !== undefined && to === from + 1;
    // Results that repair adds are written into one message with their neighbours.
    if (wereNeighbours || next.role === "tool") return [];
    const [before, after, role] = [lastPart(message), firstPart(next), side === "user" ? "assistant" : "user"] as const;
    // No message can go inside a row, or beside one that is nested in a session's record.
    if (before.row === after.row && message.note === undefined && next.note === undefined) return [];
    const note = before.row.nested
      ? insertNote(GAP_NOTE, role, "before", after, count)
      : insertNote(GAP_NOTE, role, "after", before, count);
    return [{ ...note, reason: { kind: "alternation" } }];
  });
}

interface SystemRun {
  messages: Message[];
  before: Message | undefined;
  after: Message | undefined;
}

/**
 * Groups consecutive system messages. Empty ones are left out, since they only change a setting and may stand anywhere.
 */
function systemRuns(all: readonly Message[]): SystemRun[] {
  const isBlank = (part: Part): boolean => part.kind === "text" && part.blank;
  const messages = all.filter(({ role, parts }) => role !== "system" || !parts.every(isBlank));
  const runs: SystemRun[] = [];
  messages.forEach((message, index) => {
    if (message.role !== "system") return;
    const before = messages[index - 1];
    if (before?.role !== "system") runs.push({ messages: [], before, after: undefined });
    const run = runs.at(-1) as SystemRun;
    run.messages.push(message);
    run.after = messages[index + 1];
  });
  return runs;
}

/** Whether a system message may follow: after a user turn, or a reply that ends in the result of a provider's tool. */
const mayLeadSystem = (message: Message | undefined): boolean =>
  message !== undefined && (sideOf(message) === "user" || lastPart(message).kind === "result");
const mayFollowSystem = (message: Message | undefined): boolean => !message || message.role === "assistant";

/**
 * A system message must stay between a user turn and a reply. If edits removed either, this adds a note in its place.
 */
function frameSystemMessages(outline: Outline, { source, policy, count }: PassContext): Proposal[] {
  if (!limitsAt(outline.endpoint, policy.provider)?.systemAfterUser) return [];
  const framed = systemRuns(source.messages).filter(({ before }) => mayLeadSystem(before));
  if (framed.length === 0) return [];
  // Keyed by part, since a pass may have replaced the message with a copy.
  const stoodIn = new Map(framed.flatMap((run) => run.messages.map((message) => [firstPart(message), run] as const)));
  const note = (role: "user" | "assistant", side: "before" | "after", anchor: Part): Proposal => ({
    ...insertNote(GAP_NOTE, role, side, anchor, count),
    reason: { kind: "system-order" },
  });
  return systemRuns(outline.messages).flatMap(({ messages, before, after }) => {
    // The run may now begin with the system prompt, which needs no note before it.
    const first = messages.find((message) => stoodIn.has(firstPart(message)));
    const last = messages.at(-1) as Message;
    if (!first) return [];
    const isLed = first === messages[0] && mayLeadSystem(before);
    const isFollowed = mayFollowSystem(after) || !mayFollowSystem(stoodIn.get(firstPart(last))?.after);
    return [
      ...(isLed ? [] : [note("user", "before", firstPart(first))]),
      ...(isFollowed ? [] : [note("assistant", "after", lastPart(last))]),
    ];
  });
}

export const fillGaps: Pass = {
  name: "bridge",
  run: (outline, context) =>
    outline.messages === context.source.messages
      ? []
      : [...frameSystemMessages(outline, context), ...alternate(outline, context)],
};
