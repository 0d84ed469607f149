import type { Policy } from "../policy/policy.js";
import type { Message } from "../transcript/outline.js";
import { turnStarts } from "../transcript/turns.js";

/** The number of turns can time the cuts, unless removing calls takes turns out a few at a time. */
export function cutsByTurnCount({ step, prune }: Policy): boolean {
  return step > 1 && prune.mode === "stub" && prune.tools.every(({ mode }) => mode === "stub");
}

/** The conversation as of its last whole `step` of turns. Passes that judge by it all cut on the same turn. */
export function asOfLastStep(messages: readonly Message[], policy: Policy): readonly Message[] {
  if (!cutsByTurnCount(policy)) return messages;
  const turns = turnStarts(messages);
  return messages.slice(0, turns[turns.length - (turns.length % policy.step)]);
}
