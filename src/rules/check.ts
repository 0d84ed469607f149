import { limitsAt } from "../tables/providers.js";
import { inClientTokens } from "../transcript/client-scale.js";
import type { Outline } from "../transcript/outline.js";
import { placeOf } from "../transcript/rows.js";
import { budgetFor, isBelowTrigger, type SizeLimits, scaleOfBudget, sizeForBudget } from "../transcript/size-limits.js";
import { RULES } from "./index.js";
import { type Placement, placeResults } from "./placement.js";
import type { Problem, RuleContext, Severities } from "./rule.js";

export interface Finding {
  rule: string;
  severity: "error" | "warning";
  /** The line of the file. In the library, the message's position, counted from 1. */
  line: number;
  message: string;
  callId?: string;
  /** For `over-budget`: the size found, or after a compaction the smallest that can be reached. */
  tokens?: number;
  /** Whether `repair` can fix it. */
  fixable: boolean;
}

export type RuledProblem = Problem & Pick<Finding, "rule" | "severity">;

/** A list inside a session's record can have its values changed, but can neither gain nor lose a message. */
function canApply({ row, fix }: Problem): boolean {
  return (
    !(row.amends ?? row).nested || !fix?.actions.some(({ op }) => op === "insert" || op === "remove" || op === "drop")
  );
}

/** Every problem, grouped by rule in the registry's order. */
export function findProblems(
  outline: Outline,
  severities: Severities,
  given: Omit<RuleContext, "placement" | "limits">,
): RuledProblem[] {
  let placement: Placement | undefined;
  const context: RuleContext = Object.assign(
    { limits: limitsAt(outline.endpoint, given.provider), placement: () => (placement ??= placeResults(outline)) },
    given,
  );
  const problems: RuledProblem[] = [];
  for (const rule of RULES) {
    const severity =
      severities[rule.name] ??
      (typeof rule.severity === "function" ? rule.severity(outline.traits, given.provider) : rule.severity);
    if (severity === "off") continue;
    for (const problem of rule.check(outline, context))
      problems.push({ rule: rule.name, severity, ...problem, fix: canApply(problem) ? problem.fix : undefined });
  }
  return problems;
}

export function toFindings(problems: readonly RuledProblem[]): Finding[] {
  return problems
    .map(({ rule, severity, row, message, callId, tokens, fix }): Finding => {
      return {
        rule,
        severity,
        line: row.line,
        message: row.item ? `${placeOf(row)}: ${message}` : message,
        ...(callId === undefined ? {} : { callId }),
        ...(tokens === undefined ? {} : { tokens }),
        fixable: fix !== undefined,
      };
    })
    .sort((a, b) => a.line - b.line);
}

export const isError = (finding: Pick<Finding, "severity">): boolean => finding.severity === "error";

/** The finding for a plan that is still over the budget. Its size is then the smallest that can be reached. */
export function budgetFinding(source: Outline, planned: Outline, limits: SizeLimits): Finding | undefined {
  if (isBelowTrigger(source, limits)) return undefined;
  const [size, limit] = [sizeForBudget(planned, source, limits), budgetFor(source, limits)];
  if (size <= limit) return undefined;
  const client = scaleOfBudget(source, limits);
  const [tokens, budget] = client ? [inClientTokens(planned, client), limits.budget] : [size, limit];
  const overhead = client
    ? `the client adds about ${Math.round(client.overhead)} of its own, such as its system prompt and tools, and `
    : "";
  const message = `cannot fit the budget of ${budget} tokens: ${overhead}the smallest size it can reach is ${tokens}`;
  return { rule: "over-budget", severity: "error", line: planned.rows[0]?.line ?? 1, message, tokens, fixable: false };
}
