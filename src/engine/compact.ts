import { planCompaction } from "../passes/index.js";
import type { Plan } from "../passes/plan.js";
import { budgetFinding, type Finding, isError } from "../rules/check.js";
import type { Outline } from "../transcript/outline.js";
import { check } from "./check.js";
import type { EngineContext } from "./context.js";

export type Compaction =
  | { kind: "planned"; findings: Finding[]; plan: Plan }
  /** The conversation has errors, or cannot fit the budget. */
  | { kind: "refused"; findings: Finding[] };

/** Checks one conversation and plans its edits. `Rewrite` turns the plan into changes. */
export function compact(source: Outline, context: EngineContext): Compaction {
  const findings = check(source, context);
  if (findings.some(isError)) return { kind: "refused", findings };
  const plan = planCompaction({ source, ...context });
  const overBudget = budgetFinding(source, plan.outline, context.policy);
  return overBudget ? { kind: "refused", findings: [...findings, overBudget] } : { kind: "planned", findings, plan };
}
