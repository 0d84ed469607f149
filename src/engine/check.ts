import { type Finding, findProblems, type RuledProblem, toFindings } from "../rules/check.js";
import type { RuleContext, Severities } from "../rules/rule.js";
import { chatTemplate } from "../rules/training.js";
import { toolMatcher } from "../tables/tools.js";
import type { Outline } from "../transcript/outline.js";
import { hasBudget, scaleOfBudget } from "../transcript/size-limits.js";
import type { EngineContext } from "./context.js";
import { columnOutOfStep } from "./training.js";

/** What the rules find, each with its fix if it has one. */
export function problemsIn(
  outline: Outline,
  { policy, count, template, spillExists = () => true }: EngineContext,
  { budget, pointTo }: Partial<Pick<RuleContext, "budget" | "pointTo">>,
): RuledProblem[] {
  // A failing template only leaves the size unknown, so it is an error only where there is a budget.
  const severities: Severities =
    template && !hasBudget(policy) ? { [chatTemplate.name]: "warning", ...policy.rules } : policy.rules;
  const problems = findProblems(outline, severities, {
    count,
    provider: policy.provider,
    budget,
    budgetScale: budget === undefined ? undefined : scaleOfBudget(outline, policy),
    pointTo,
    spillExists,
    isTerminal: (tool) => toolMatcher(policy.terminalTools ?? [])(tool),
  });
  if (!outline.columns) return problems;
  return problems.map((problem) =>
    columnOutOfStep(outline, problem.fix?.actions ?? []) ? { ...problem, fix: undefined } : problem,
  );
}

/** Every finding in one conversation, by line. With a `budget`, being over it is one. */
export function check(outline: Outline, context: EngineContext, budget?: number): Finding[] {
  return toFindings(problemsIn(outline, context, { budget }));
}
