import { type Plan, runPasses } from "../passes/plan.js";
import type { Transcript } from "../reading/outline-builder.js";
import type { Edit, Proposal } from "../transcript/edits.js";
import type { Outline } from "../transcript/outline.js";
import { inputPointer } from "../transcript/stubs.js";
import { problemsIn } from "./check.js";
import type { EngineContext } from "./context.js";

/** Each rule takes a round, and a fix can uncover a fault of an earlier rule. */
const MAX_ROUNDS = 40;

export interface Fix {
  rule: string;
  line: number;
  message: string;
  action: string;
}

/** Conversations that can be edited and then read again: a list in memory, or some records of a file. */
export interface Editable<Read extends Transcript> {
  readonly conversations: readonly Read[];
  /** Makes the edits and reads the result. Gives false if that changed nothing. */
  apply(plans: ReadonlyMap<Read, Plan>): Promise<boolean>;
  /** Where a line of the present version was in the input. */
  originalLine(line: number): number;
  /** Whether repair may drop all that is left of this conversation. */
  mayDrop?(conversation: Read): boolean;
}

export interface Repair {
  /** By line of the input. */
  fixes: Fix[];
  /** The edits of all rounds. */
  edits: Edit[];
  /** The conversations before and after. */
  before: Outline[];
  after: Outline[];
}

/**
 * Plans the fixes of the first rule that has any. Later rules wait, since their findings may be caused by these faults.
 */
function planRound(
  source: Outline,
  context: EngineContext,
  onlyRule?: string,
): { fixes: Fix[]; plan: Plan } | undefined {
  const { prefix } = context;
  const fixable = problemsIn(source, context, {
    pointTo: (file) => ({ text: inputPointer(file, { prefix }), isStored: prefix !== null }),
  }).filter(({ fix }) => fix);
  const rule = onlyRule ?? fixable[0]?.rule;
  const problems = fixable.filter((problem) => problem.rule === rule);
  if (rule === undefined || problems.length === 0) return undefined;
  const actions = problems.flatMap(({ fix }) => fix?.actions ?? []);
  const run = (): Proposal[] => actions.map((action) => ({ ...action, reason: { kind: "fix", rule } }));
  return {
    fixes: problems.map(({ row, message, fix }) => ({ rule, line: row.line, message, action: fix?.summary ?? "" })),
    plan: runPasses([{ name: "repair", run }], { source, ...context }),
  };
}

const leavesNothing = ({ outline, edits }: Plan): boolean =>
  outline.messages.length === 0 && !edits.some(({ op }) => op === "prepend" || op === "mend-json");

/** Fixes one rule's findings in each conversation, reads the result again, and so on until nothing is left to fix. */
export async function repair<Read extends Transcript>(
  editable: Editable<Read>,
  context: EngineContext,
  onlyRule?: string,
): Promise<Repair> {
  const outlines = (): Outline[] => editable.conversations.map(({ outline }) => outline);
  const [before, fixes, edits] = [outlines(), [] as Fix[], [] as Edit[]];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const plans = new Map<Read, Plan>();
    for (const conversation of editable.conversations) {
      const planned = planRound(conversation.outline, context, onlyRule);
      if (!planned || (leavesNothing(planned.plan) && !editable.mayDrop?.(conversation))) continue;
      plans.set(conversation, planned.plan);
      for (const fix of planned.fixes) fixes.push({ ...fix, line: editable.originalLine(fix.line) });
      for (const edit of planned.plan.edits) edits.push(edit);
    }
    if (plans.size === 0 || !(await editable.apply(plans))) break;
  }
  return { fixes: fixes.sort((a, b) => a.line - b.line), edits, before, after: outlines() };
}
