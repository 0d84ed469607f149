import type { Policy } from "../policy/policy.js";
import type { Action } from "../transcript/edits.js";
import type { Column, Outline, Part } from "../transcript/outline.js";
import { hasBudget } from "../transcript/size-limits.js";

// A model learns a training row's replies, and a trainer skips a row that it cannot take.

export const isTrainingRow = ({ traits, columns }: Outline, { dataset }: Policy): boolean =>
  dataset ?? (traits.isTrainingData === true || columns !== undefined);

/** The policy for one conversation. */
export function policyFor(outline: Outline, policy: Policy): Policy {
  if (!hasBudget(policy) || !isTrainingRow(outline, policy)) return policy;
  // A row that ends on its reply is sent to no API, so nothing checks the signatures of its thinking.
  const keepsThinking = policy.reasoning !== "drop" && outline.messages.at(-1)?.role === "assistant";
  return { ...policy, dataset: true, fold: policy.fold ?? false, reasoning: keepsThinking ? "keep" : policy.reasoning };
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
