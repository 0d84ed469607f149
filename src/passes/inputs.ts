import { DEFAULT_KEEP_LAST, type Policy } from "../policy/policy.js";
import type { Proposal, Reason } from "../transcript/edits.js";
import { countedText, withPointer } from "../transcript/inputs.js";
import type { Outline } from "../transcript/outline.js";
import type { CallPart } from "../transcript/parts.js";
import { inputPointer } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";
import { type Stale, staleResults } from "./stale.js";

function moveInputs(part: CallPart, context: PassContext, reason: Reason): Proposal[] {
  if (!part.movable || part.server || part.stays === "always") return [];
  const { paths, file, rest, chars } = part.movable;
  const { prefix, count } = context;
  const text = inputPointer(file, context);
  const shortened = withPointer(rest, paths, text);
  const tokens = count(countedText(part, shortened));
  if (tokens >= part.tokens || shortened.length >= chars) return [];
  const spill = prefix === null ? undefined : ({ kind: "values", part, paths, files: [file] } as const);
  return [{ op: "inputs", part, paths, text, tokens, spill, reason }];
}

export function moveInputsOf(
  stale: readonly Pick<Stale, "result" | "isProtected">[],
  context: PassContext,
  reason: Reason,
): Proposal[] {
  return stale.flatMap(({ result, isProtected }) =>
    result.call?.result === result && !isProtected ? moveInputs(result.call, context, reason) : [],
  );
}

/**
 * With "long-first", short inputs stay longer than results. Agents refer back to their commands, which cost little to
 * keep.
 */
const SHORT_INPUTS = { keepLast: 20, chars: 1500 };

function dueToMove(outline: Outline, policy: Policy): Stale[] {
  const stale = staleResults(outline, policy, policy.prune.keepLast ?? DEFAULT_KEEP_LAST);
  if (policy.pruneInputs !== "long-first") return stale;
  const older = new Set(staleResults(outline, policy, SHORT_INPUTS.keepLast).map(({ result }) => result));
  return stale.filter(({ result }) => older.has(result) || (result.call?.movable?.chars ?? 0) > SHORT_INPUTS.chars);
}

export const inputs: Pass = {
  name: "inputs",
  isOn: ({ pruneInputs }) => Boolean(pruneInputs),
  describe: () => "prune inputs",
  run: (outline, context) => moveInputsOf(dueToMove(outline, context.policy), context, { kind: "old-inputs" }),
};
