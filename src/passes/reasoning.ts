import { DEFAULT_KEEP_LAST, type Policy } from "../policy/policy.js";
import { factsOf } from "../tables/models.js";
import { limitsAt } from "../tables/providers.js";
import type { Proposal, Reason } from "../transcript/edits.js";
import { bindsThinking } from "../transcript/open-turn.js";
import { type Outline, partsOf } from "../transcript/outline.js";
import type { Part, ReasoningPart } from "../transcript/parts.js";
import { isFoldNote } from "../transcript/stubs.js";
import { unfinishedTurnStart } from "../transcript/turns.js";
import type { Pass, PassContext } from "./pass.js";
import { asOfLastStep, staleResults } from "./stale.js";

const isCall = ({ kind }: Part): boolean => kind === "call";
const removal = (part: Part, reason: Reason): Proposal => ({ op: "remove", parts: [part], reason });

/** Whether the model wants the reasoning of every reply back. A history that has calls is sent with tools. */
export function needsAllReasoning({ endpoint, messages }: Outline, { provider }: Policy): boolean {
  const { replaysReasoning } = (provider ? limitsAt({}, provider) : factsOf(endpoint.model)) ?? {};
  if (!replaysReasoning) return false;
  return endpoint.hasTools || messages.some(({ parts, note }) => isFoldNote(note ?? "") || parts.some(isCall));
}

/** Removes the reasoning before `end`, oldest first. That of an unfinished turn stays, since providers require it. */
export function dropOldReasoning(
  outline: Outline,
  policy: Policy,
  reason: Reason,
  end = outline.messages.length,
): Proposal[] {
  if (needsAllReasoning(outline, policy)) return [];
  const { messages } = outline;
  const old = messages.slice(0, Math.min(end, unfinishedTurnStart(messages))).filter(({ pinned }) => !pinned);
  return old.flatMap(({ parts }) => {
    const isReplayed = policy.replaysReasoning && parts.some(isCall);
    const goes = ({ binding }: ReasoningPart): boolean =>
      binding !== "bound" && !(binding === "replayed" && isReplayed);
    return parts.flatMap((part) => (part.kind === "reasoning" && goes(part) ? [removal(part, reason)] : []));
  });
}

export const reasoning: Pass = {
  name: "reasoning",
  isOn: (policy) => policy.reasoning === "drop",
  describe: () => "drop reasoning",
  run(outline, { policy, source }) {
    if (needsAllReasoning(source, policy)) return [];
    const stale = policy.step > 1 && staleResults(outline, policy, policy.prune.keepLast ?? DEFAULT_KEEP_LAST);
    const end = stale ? (stale.at(-1)?.position ?? 0) : undefined;
    return dropOldReasoning(
      { ...outline, messages: asOfLastStep(outline.messages, policy) },
      policy,
      { kind: "old-reasoning" },
      end,
    );
  },
};

/**
 * The signed blocks that an earlier edit would invalidate. Each block's own model counts, since a session may switch
 * back.
 */
function boundToPrefix({ endpoint, messages }: Outline): Set<Part> {
  const signed = partsOf(messages, "reasoning").filter(({ binding }) => binding === "signed");
  if (signed.length === 0 || bindsThinking(endpoint) !== false) return new Set(signed);
  const binding = [...new Set(signed.map(({ model }) => model))].filter((model) => factsOf(model).bindsThinking);
  return new Set(signed.filter(({ model }) => binding.includes(model)));
}

/** On some models a signature covers everything before its block, and is rejected once any of that has changed. */
function dropInvalidated(outline: Outline, { source }: PassContext): Proposal[] {
  if (outline === source) return [];
  const bound = boundToPrefix(outline);
  if (bound.size === 0) return [];
  const original: Part[] = [];
  for (const { parts } of source.messages) for (const part of parts) original.push(part);
  const edits: Proposal[] = [];
  let position = 0;
  let edited = false;
  let keptSigned = false;
  for (const message of outline.messages) {
    for (const part of message.parts) {
      // Dropping reasoning from the start leaves later signatures valid. Dropping it from the middle does not.
      while (!edited && !keptSigned && original[position] !== part && original[position]?.kind === "reasoning")
        position++;
      edited ||= original[position++] !== part || outline.replaced.has(part) || outline.touched?.has(part) === true;
      if (!bound.has(part)) continue;
      if (edited) edits.push(removal(part, { kind: "invalidated" }));
      else keptSigned = true;
    }
  }
  return edits;
}

export const invalidatedReasoning: Pass = {
  name: reasoning.name,
  isOn: (policy) => policy.reasoning !== "keep" && !limitsAt({}, policy.provider)?.replaysReasoning,
  run: dropInvalidated,
};
