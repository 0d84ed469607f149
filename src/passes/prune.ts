import type { PruneMode } from "../policy/options.js";
import { DEFAULT_SUMMARY } from "../policy/policy.js";
import type { Proposal, Reason, Spill } from "../transcript/edits.js";
import type { Outline } from "../transcript/outline.js";
import type { CallPart, ResultPart } from "../transcript/parts.js";
import { BARE_STUB, movePointers, remarkOn, stubLine } from "../transcript/stubs.js";
import { irremovableParts } from "./essentials.js";
import { oversizedUnder, spillOf } from "./evict.js";
import type { Pass, PassContext } from "./pass.js";
import { removableCalls, removeWithCalls } from "./remove-results.js";
import { movesOf } from "./repoint.js";
import { type Stale, staleResults } from "./stale.js";

/**
 * The edit that stubs a result. Undefined if it is a stub already, or unless `atAnySize`, if the stub would be no
 * shorter.
 */
export function stubEdit(
  result: ResultPart,
  context: PassContext,
  reason: Reason,
  atAnySize = false,
): Proposal | undefined {
  const edit = (text: string, spill?: Spill): Proposal => ({
    op: "stub",
    part: result,
    text,
    tokens: context.count(text),
    spill,
    reason,
  });
  if (result.cannotBeStubbed) return undefined;
  if (result.stub)
    return result.stub.hasPreview ? edit(movePointers(result.stub.line, movesOf(result, context))) : undefined;
  const line = stubLine(result, context);
  // With `atAnySize`, the remark is left out of the comparison, so that it does not cost a short result its pointer.
  const length = line.length - (atAnySize ? remarkOn(result.outcome).length : 0);
  if (result.images > 0 || length < result.chars) return edit(line, spillOf(result, context));
  const { failure, job } = result.outcome ?? {};
  return atAnySize ? edit(BARE_STUB + remarkOn({ failure: failure && { ...failure, line: "" }, job })) : undefined;
}

function pruneStale(outline: Outline, context: PassContext): Proposal[] {
  const { keepLast, minChars, mode } = context.policy.prune;
  const isOversized = oversizedUnder(context);
  // An old preview is always pruned. So is a result that eviction would turn into one, or a second run would change it.
  const isLargeEnough = (result: ResultPart): boolean =>
    result.chars >= minChars || result.images > 0 || result.stub?.hasPreview === true || isOversized(result);
  const isPrunable = ({ result, rule, isProtected }: Stale): boolean =>
    !isProtected && (rule !== undefined || isLargeEnough(result));
  const removes = ({ rule }: Stale): boolean => (rule?.mode ?? mode) === "remove";
  const reasonFor = ({ rule }: Stale): Reason => ({
    kind: "stale",
    keepLast: rule?.keepLast ?? keepLast ?? 0,
    ofTool: !!rule,
  });

  // A result that left a job running is stubbed and not removed, since a summary would lose the job's id.
  const mayGo = ({ result }: Stale): boolean => !irremovableParts(outline).has(result) && !result.outcome?.job;
  const removableOf = (items: Stale[]): Set<CallPart | undefined> =>
    removableCalls(
      outline,
      items.filter((item) => removes(item) && isPrunable(item) && mayGo(item)).map(({ result }) => result),
    );

  // In `remove` mode, only removable results count toward `step`. Stubs stay behind, and would be counted every time.
  const { policy } = context;
  const due = removableOf(policy.step > 1 ? staleResults(outline, { ...policy, step: 1 }, keepLast) : []);
  const counts = (item: Stale): boolean => !removes(item) || (due.has(item.result.call) && !item.result.stub);
  const stale = staleResults(outline, policy, keepLast, counts).filter(isPrunable);
  const removable = removableOf(stale);
  const isRemoved = ({ result }: Stale): boolean => removable.has(result.call);

  const removals = stale
    .filter(isRemoved)
    .map((item) => ({ ...item, reason: reasonFor(item), summary: item.rule?.summary ?? DEFAULT_SUMMARY }));
  const stubs = stale.flatMap((item) =>
    isRemoved(item) ? [] : (stubEdit(item.result, context, reasonFor(item), item.rule !== undefined) ?? []),
  );
  return stubs.concat(removeWithCalls(outline, removals, context));
}

export const prune: Pass = {
  name: "prune",
  isOn: ({ prune }) => prune.keepLast !== undefined || prune.tools.length > 0,
  describe({ prune: { keepLast, minChars, mode, tools } }) {
    const verb = (how: PruneMode): string => (how === "stub" ? "keep last" : "remove all but last");
    const overall =
      keepLast === undefined ? [] : [`${verb(mode)} ${keepLast}${minChars > 0 ? ` (from ${minChars} chars)` : ""}`];
    return [...overall, ...tools.map((rule) => `${verb(rule.mode)} ${rule.keepLast} of ${rule.pattern}`)].join(", ");
  },
  run: pruneStale,
};
