import type { RuledProblem } from "../rules/check.js";
import type { RuleContext } from "../rules/rule.js";
import type { Proposal } from "../transcript/edits.js";
import { inputPointer } from "../transcript/stubs.js";
import type { PassContext } from "./pass.js";
import { type Plan, runPasses } from "./plan.js";

// One round of repair. Its caller applies the plan and reads the result again, until there is nothing to fix.

/** Each rule takes a round, and a fix can uncover a fault of an earlier rule. */
export const MAX_ROUNDS = 40;

export interface Round {
  fixes: { rule: string; line: number; message: string; action: string }[];
  plan: Plan;
  /** The fixes would leave nothing to mend. */
  empties: boolean;
}

/** The problems of the first rule that has a fix. Those of later rules may be only its echoes. */
function nextToFix(problems: readonly RuledProblem[]): RuledProblem[] {
  const fixable = problems.filter(({ fix }) => fix);
  return fixable.filter(({ rule }) => rule === fixable[0]?.rule);
}

export function planRound(
  findProblems: (pointTo: RuleContext["pointTo"]) => RuledProblem[],
  context: PassContext,
): Round | undefined {
  const { prefix } = context;
  const fixed = nextToFix(
    findProblems((file) => ({ text: inputPointer(file, { prefix }), isStored: prefix !== null })),
  );
  if (fixed.length === 0) return undefined;
  const run = (): Proposal[] =>
    fixed.flatMap(
      ({ fix, rule }) => fix?.actions.map((action): Proposal => ({ ...action, reason: { kind: "fix", rule } })) ?? [],
    );
  const plan = runPasses([{ name: "repair", run }], context);
  const addsRecords = plan.edits.some(({ op }) => op === "prepend" || op === "mend-json");
  const fixes = fixed.map(({ rule, row, message, fix }) => ({
    rule,
    line: row.line,
    message,
    action: fix?.summary ?? "",
  }));
  return { fixes, plan, empties: plan.outline.messages.length === 0 && !addsRecords };
}
