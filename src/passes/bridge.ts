import { demandsOn } from "../tables/providers.js";
import { insertNote, type Proposal } from "../transcript/edits.js";
import { firstPart, isStanding, lastPart, type Message, type Outline } from "../transcript/outline.js";
import { GAP_NOTE } from "../transcript/stubs.js";
import { breaksOrder, sideOf } from "../transcript/turns.js";
import type { Pass, PassContext } from "./pass.js";

const spoken = (messages: readonly Message[]): Message[] => messages.filter((message) => !isStanding(message));

/** Where roles must alternate, a note from the other side fills each gap that the edits opened. */
function alternate({ messages, traits, addressee }: Outline, { source, policy, count }: PassContext): Proposal[] {
  const demanded = demandsOn(addressee, policy.provider)?.alternates;
  if (!traits.alternates && !demanded) return [];
  // By part, since one row may hold a reply and its results.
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
    const note = insertNote(GAP_NOTE, side === "user" ? "assistant" : "user", "after", lastPart(message), count);
    return [{ ...note, reason: { kind: "alternation" } }];
  });
}

/** The side that speaks last before each system message, and the one that speaks next. */
function sidesAroundSystem(messages: readonly Message[]): Map<Message, [before?: string, after?: string]> {
  const sides = new Map<Message, [before?: string, after?: string]>();
  const side = (other: Message | undefined): string | undefined =>
    other?.role === "system" ? other.role : other && sideOf(other);
  messages.forEach((message, index) => {
    if (message.role === "system") sides.set(message, [side(messages[index - 1]), side(messages[index + 1])]);
  });
  return sides;
}

/** A system message that stood between a user turn and its reply gets a note for whichever of the two has gone. */
function frameSystemMessages(outline: Outline, { source, policy, count }: PassContext): Proposal[] {
  if (!demandsOn(outline.addressee, policy.provider)?.systemAfterUser) return [];
  const stood = sidesAroundSystem(source.messages);
  return [...sidesAroundSystem(outline.messages)].flatMap(([message, [before, after]]) => {
    const note = (role: "user" | "assistant", side: "before" | "after"): Proposal => ({
      ...insertNote(GAP_NOTE, role, side, firstPart(message), count),
      reason: { kind: "system-order" },
    });
    if (stood.get(message)?.[0] !== "user") return [];
    return [
      ...(before === "user" ? [] : [note("user", "before")]),
      ...(after === "user" && stood.get(message)?.[1] !== "user" ? [note("assistant", "after")] : []),
    ];
  });
}

export const bridge: Pass = {
  name: "bridge",
  run: (outline, context) =>
    outline.messages === context.source.messages
      ? []
      : [...frameSystemMessages(outline, context), ...alternate(outline, context)],
};
