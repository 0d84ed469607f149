import { planCompaction } from "../passes/index.js";
import type { Plan } from "../passes/plan.js";
import { budgetFinding, type Finding, isError } from "../rules/check.js";
import { chatTemplate } from "../rules/training.js";
import type { Outline } from "../transcript/outline.js";
import { check } from "./check.js";
import type { EngineContext } from "./context.js";
import { planToFit } from "./fit.js";
import type { Recount } from "./rendering.js";
import { columnOutOfStep, isTrainingRow, policyFor, takingTurns } from "./training.js";

export type Compaction =
  /** `keptFor` is set where the row was left unedited, because edits would misalign the column of that name. */
  | { kind: "planned"; findings: Finding[]; plan: Plan; keptFor?: string }
  /** The conversation has errors, or cannot fit the budget. */
  | { kind: "refused"; findings: Finding[] };

/** Checks one conversation and plans its edits. `Rewrite` turns the plan into changes. */
export function compact(outline: Outline, given: EngineContext, recount?: Recount): Compaction {
  const findings = check(outline, given);
  if (findings.some(isError)) return { kind: "refused", findings };

  const source = recount || isTrainingRow(outline, given.policy) ? takingTurns(outline) : outline;
  const policy = policyFor(source, given.policy);
  const context = policy === given.policy ? given : { ...given, policy };
  const planned = recount ? planToFit(source, context, recount) : planCompaction({ source, ...context });
  const keptFor = columnOutOfStep(source, planned.edits)?.name;
  const plan = keptFor === undefined ? planned : { edits: [], outline: source };

  if (plan.outline.defects !== source.defects)
    findings.push(...check(plan.outline, context).filter(({ rule }) => rule === chatTemplate.name));
  const overBudget = budgetFinding(source, plan.outline, policy);
  if (overBudget) {
    const means = isTrainingRow(source, policy)
      ? ", since a budget alone cuts only the tool results of a training row"
      : "";
    findings.push({ ...overBudget, message: overBudget.message + means });
  }
  return findings.some(isError) ? { kind: "refused", findings } : { kind: "planned", findings, plan, keptFor };
}
