import { memoised } from "../collections.js";
import type { Policy } from "../policy/policy.js";
import type { Action } from "../transcript/edits.js";
import { type Column, isSystemOrContext, type Outline, type Traits } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { hasBudget } from "../transcript/size-limits.js";
import { breaksOrder } from "../transcript/turns.js";

// Whether this is training data, which needs more care: the model learns its replies, and trainers skip odd rows.

export const isTrainingRow = ({ traits, columns }: Outline, { dataset }: Policy): boolean =>
  dataset ?? (traits.isTrainingData === true || columns !== undefined);

/** The policies for training rows. They are cached, so that all rows share the same two objects. */
const trainingPolicies = memoised((policy: Policy): Record<"open" | "finished", Policy> => {
  const open = { ...policy, dataset: true, fold: policy.fold ?? false };
  // A row that ends on its reply is sent to no API, so nothing checks the signatures of its thinking.
  return { open, finished: policy.reasoning === "drop" ? open : { ...open, reasoning: "keep" } };
});

/** The policy for one conversation. */
export function policyFor(outline: Outline, policy: Policy): Policy {
  if (!hasBudget(policy) || !isTrainingRow(outline, policy)) return policy;
  return trainingPolicies(policy)[outline.messages.at(-1)?.role === "assistant" ? "finished" : "open"];
}

const alternating = memoised((traits: Traits): Traits => ({ ...traits, alternates: ["user", "assistant"] }));

/** Marks the outline as alternating if its sides already take turns, so that edits keep that. Trainers require it. */
export function takingTurns(outline: Outline): Outline {
  const spoken = outline.messages.filter((message) => !isSystemOrContext(message));
  if (spoken.some((message, at) => breaksOrder(message, spoken[at + 1], "all"))) return outline;
  // Not a spread. V8 would give each such copy its own hidden class once a result is cached on it.
  return Object.assign({}, outline, { traits: alternating(outline.traits) });
}

const partsEditedBy = (action: Action): readonly Part[] =>
  action.op === "remove" ? action.parts : "part" in action ? [action.part] : [];

/** The first column whose entries would no longer belong to their messages after these edits. */
export function columnOutOfStep({ columns, messages }: Outline, actions: readonly Action[]): Column | undefined {
  if (!columns) return undefined;
  const removed = new Set(actions.flatMap((action) => (action.op === "remove" ? action.parts : [])));
  const movesMessages =
    actions.some(({ op }) => op === "insert" || op === "drop") ||
    messages.some(({ parts }) => parts.every((part) => removed.has(part)));
  return columns.find(({ placeholders }) =>
    placeholders ? actions.flatMap(partsEditedBy).some(({ row }) => placeholders.has(row)) : movesMessages,
  );
}
