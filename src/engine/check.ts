import { type Finding, findProblems, type RuledProblem, toFindings } from "../rules/check.js";
import type { RuleContext } from "../rules/rule.js";
import { toolMatcher } from "../tables/tools.js";
import type { Outline } from "../transcript/outline.js";
import type { EngineContext } from "./context.js";

/** What the rules find, each with its fix if it has one. */
export function problemsIn(
  outline: Outline,
  { policy, count, spillExists = () => true }: EngineContext,
  { budget, pointTo }: Partial<Pick<RuleContext, "budget" | "pointTo">>,
): RuledProblem[] {
  return findProblems(outline, policy.rules, {
    count,
    provider: policy.provider,
    budget,
    pointTo,
    spillExists,
    isTerminal: (tool) => toolMatcher(policy.terminalTools ?? [])(tool),
  });
}

/** Every finding in one conversation, by line. With a `budget`, being over it is one. */
export function check(outline: Outline, context: EngineContext, budget?: number): Finding[] {
  return toFindings(problemsIn(outline, context, { budget }));
}
