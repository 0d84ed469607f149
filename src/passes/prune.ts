import { DEFAULT_SUMMARY } from "../policy/policy.js";
import type { Edit } from "../transcript/edits.js";
import type { Outline, ResultPart } from "../transcript/outline.js";
import { BARE_STUB, stubLine } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";
import { removableCalls, removeWithCalls } from "./remove-results.js";
import { withNewPointers } from "./repoint.js";
import { type Stale, staleResults } from "./stale.js";

/** The stub for a result, unless it is one already or the stub would be no shorter. */
export function stubEdit(
  result: ResultPart,
  context: PassContext,
  reason: string,
  atAnySize = false,
): Edit | undefined {
  const edit = (text: string, spills: boolean): Edit => {
    return { op: "stub", part: result, text, tokens: context.count(text), spills, pass: "prune", reason };
  };
  if (result.stub)
    return result.stub.hasPreview ? edit(withNewPointers(result.stub.line, result, context), false) : undefined;
  const { lines, images, files } = result;
  const line = stubLine({ lines, images, files, prefix: context.prefix });
  if (images > 0 || line.length < result.chars) return edit(line, context.prefix !== null);
  return atAnySize ? edit(BARE_STUB, false) : undefined;
}

function pruneStale(outline: Outline, context: PassContext): Edit[] {
  const { keepLast, minChars, mode } = context.policy.prune;
  const isLargeEnough = ({ chars, images, stub }: ResultPart): boolean =>
    chars >= minChars || images > 0 || stub !== undefined;
  const isPrunable = ({ result, rule, spared }: Stale): boolean =>
    !spared && (rule !== undefined || isLargeEnough(result));
  const removes = ({ rule }: Stale): boolean => (rule?.mode ?? mode) === "remove";
  const reasonFor = ({ rule }: Stale): string =>
    `older than the last ${rule ? `${rule.keepLast} of this tool` : keepLast}`;

  // Removed results are no longer there to be counted, so under `remove` only they can move the cut on.
  const stale = staleResults(outline, context.policy, keepLast, (item) => !removes(item) || isPrunable(item)).filter(
    isPrunable,
  );
  const removable = removableCalls(
    outline,
    stale.filter(removes).map(({ result }) => result),
  );
  const isRemoved = ({ result }: Stale): boolean => result.call !== undefined && removable.has(result.call);

  const removals = stale
    .filter(isRemoved)
    .map((item) => ({ ...item, reason: reasonFor(item), summary: item.rule?.summary ?? DEFAULT_SUMMARY }));
  const stubs = stale.flatMap((item) =>
    isRemoved(item) ? [] : (stubEdit(item.result, context, reasonFor(item), item.rule !== undefined) ?? []),
  );
  return stubs.concat(removeWithCalls(outline, removals, context));
}

export const prune: Pass = (outline, context) => {
  const { keepLast, tools } = context.policy.prune;
  return keepLast === undefined && tools.length === 0 ? [] : pruneStale(outline, context);
};
