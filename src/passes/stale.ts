import { ensure, pushTo } from "../collections.js";
import { DEFAULT_KEEP_LAST, type Policy, type ToolRule } from "../policy/policy.js";
import { toolMatcher } from "../tables/tools.js";
import { isReply, type Message, type Outline } from "../transcript/outline.js";
import type { ResultPart } from "../transcript/parts.js";
import { turnStarts } from "../transcript/turns.js";
import { alwaysKept, type Essential, essentialsOf, irremovableParts, newestReports } from "./essentials.js";
import { earlierReads } from "./reads.js";
import { removableCalls } from "./remove-results.js";

// Which results are old. Prune, inputs and reasoning share the answer, so that they cut on the same turn.

export interface Stale {
  result: ResultPart;
  /** Its message's place in the outline. */
  position: number;
  /** The tool's own rule, if it has one. */
  rule: ToolRule | undefined;
  /** No pass may edit it, though it counts toward the newest N. */
  isProtected: boolean;
  essential: Essential | undefined;
}

interface Candidate extends Stale {
  turn: number;
}

/** Whether `step` can go by the number of turns. It cannot if calls are removed, since that changes the number. */
function cutsByTurnCount({ step, prune, fold }: Policy): boolean {
  return step > 1 && !fold && prune.mode === "stub" && prune.tools.every(({ mode }) => mode === "stub");
}

/** The conversation up to its last multiple of `step` turns. Passes that use it all cut on the same turn. */
export function asOfLastStep(messages: readonly Message[], policy: Policy): readonly Message[] {
  if (!cutsByTurnCount(policy)) return messages;
  const turns = turnStarts(messages);
  return messages.slice(0, turns[turns.length - (turns.length % policy.step)]);
}

export function olderThanNewest<Item>(items: readonly Item[], keepLast: number): Item[] {
  return items.slice(0, Math.max(0, items.length - keepLast));
}

/** Holds the cut back to a multiple of `step` turns. */
function inWholeSteps(
  stale: Candidate[],
  step: number,
  counts: (stale: Stale) => boolean,
  nextTurn: number | undefined,
): Candidate[] {
  if (step === 1) return stale;
  const turns = [...new Set(stale.filter(counts).map(({ turn }) => turn))].filter((turn) => turn !== nextTurn);
  const lastTurn = turns[Math.floor(turns.length / step) * step - 1] ?? -1;
  return stale.filter(({ turn }) => turn <= lastTurn);
}

/** The old results that can go together with their calls. */
export function foldable<Item extends Stale>(outline: Outline, stale: readonly Item[]): Item[] {
  const unprotected = stale.filter(({ result, isProtected }) => !isProtected && !irremovableParts(outline).has(result));
  const calls = removableCalls(
    outline,
    unprotected.map(({ result }) => result),
  );
  return unprotected.filter(({ result }) => result.call?.result === result && calls.has(result.call));
}

/**
 * The stale results under `fold` and `step`. Folding removes turns, so steps are counted in turns that are due to fold.
 */
function inFoldSteps(outline: Outline, policy: Policy, keepLast: number | undefined): Candidate[] {
  const eager = { ...policy, step: 1 };
  const due = foldable(outline, staleResults(outline, eager, policy.prune.keepLast ?? DEFAULT_KEEP_LAST));
  // The newest of these turns may have results that are not yet old.
  const lastTurn = inWholeSteps(due, policy.step, () => true, due.at(-1)?.turn).at(-1)?.turn ?? -1;
  return staleResults(outline, eager, keepLast).filter(({ turn }) => turn <= lastTurn);
}

/** Protects an old file read while a recent result says that the file is unchanged since that read. */
function keepingReferredReads(old: Candidate[], messages: readonly Message[]): Candidate[] {
  const reads = new Map(earlierReads(messages));
  if (reads.size === 0) return old;
  for (const { result } of old) reads.delete(result);
  const needed = new Set(reads.values());
  return old.map((item) => (needed.has(item.result) ? { ...item, isProtected: true } : item));
}

/**
 * The results that the model has seen and that are older than the newest `keepLast`, or than their tool's own count,
 * oldest first. `counts` says which results count toward `step`.
 */
export function staleResults(
  outline: Outline,
  policy: Policy,
  keepLast: number | undefined,
  counts: (stale: Stale) => boolean = () => true,
): Candidate[] {
  if (policy.fold && policy.step > 1) return inFoldSteps(outline, policy, keepLast);
  const messages = asOfLastStep(outline.messages, policy);
  const essentials = essentialsOf(messages, policy);
  const reports = newestReports(messages, policy.prune.reportChars);
  const step = cutsByTurnCount(policy) ? 1 : policy.step;
  const isProtectedTool = alwaysKept(policy);
  const matchers = policy.prune.tools.map((rule) => ({ rule, matches: toolMatcher([rule.pattern]) }));
  // A wildcard rule does not apply to a protected tool. A rule with the tool's exact name does.
  const ruleOf = (tool: string): { rule?: ToolRule } =>
    matchers.find(({ rule, matches }) => matches(tool) && (rule.pattern === tool || !isProtectedTool(tool))) ?? {};
  const rules = new Map<string, ReturnType<typeof ruleOf>>();

  const groups = new Map<string | undefined, Candidate[]>();
  let turn = 0;
  messages.forEach((message, position) => {
    if (message.role === "assistant" && messages[position - 1]?.role !== "assistant") turn++;
    for (const result of message.parts) {
      if (result.kind !== "result" || result.uneditable) continue;
      const { rule } = ensure(rules, result.tool, () => ruleOf(result.tool));
      const essential = essentials.get(result);
      const isProtected = essential !== undefined || reports.has(result);
      pushTo(groups, rule && result.tool, { result, position, rule, isProtected, essential, turn });
    }
  });

  const lastReply = messages.findLastIndex(isReply);
  const old = [...groups.values()]
    .flatMap((group) => {
      const kept = group[0]?.rule?.keepLast ?? keepLast ?? group.length;
      const stale = olderThanNewest(group, kept).filter(({ position }) => position < lastReply);
      return inWholeSteps(stale, step, counts, group[stale.length]?.turn);
    })
    .sort((a, b) => a.position - b.position);
  return keepingReferredReads(old, messages);
}
