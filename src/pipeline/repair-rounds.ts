import { MENDING_PASSES } from "../passes/mending.js";
import type { Pass } from "../passes/pass.js";
import { runPasses } from "../passes/plan.js";
import type { Tally } from "../report/tally.js";
import type { Fix } from "../report/types.js";
import { Rewrite } from "../rewrite/rewrite.js";
import type { RuledProblem } from "../rules/check.js";
import type { Conversation } from "./conversations.js";
import type { Run } from "./job.js";
import type { Layout } from "./layout.js";
import type { Splicer } from "./splicer.js";
import type { Workspace } from "./workspace.js";

/** Each rule takes a round, and a fix can uncover a fault of an earlier rule. */
const MAX_ROUNDS = 40;

export interface Repaired {
  fixes: Fix[];
  /** The input's line for a line of the repaired transcript. */
  originalLine(line: number): number;
}

/** The problems of the first rule that has a fix. Those of later rules may be only its echoes. */
function nextToFix(problems: readonly RuledProblem[], { session }: Conversation): RuledProblem[] {
  // A message inside a session's record cannot be taken out or given a neighbour.
  const fixable = problems.filter(
    ({ fix, row, rule }) => fix && (!session || row.at.length === 0 || rule === "lone-surrogate"),
  );
  return fixable.filter(({ rule }) => rule === fixable[0]?.rule);
}

function lineBefore(line: number, shifts: Splicer["lineShifts"]): number {
  let gainedSoFar = 0;
  for (const shift of shifts) {
    if (line - gainedSoFar < shift.line) break;
    if (line - gainedSoFar <= shift.line + shift.gained) return shift.line;
    gainedSoFar += shift.gained;
  }
  return line - gainedSoFar;
}

/** Fixes one rule's findings in each conversation, reads the result again, and so on until none is left. */
export async function repairInRounds(run: Run, workspace: Workspace, layout: Layout, input: Tally): Promise<Repaired> {
  const fixes: Fix[] = [];
  const rounds: Splicer["lineShifts"][] = [];
  const originalLine = (line: number): number => rounds.reduceRight(lineBefore, line);

  const fixConversation = async (conversation: Conversation, splicer: Splicer): Promise<void> => {
    if (rounds.length === 0) input.addInput(conversation);
    const problems = nextToFix(run.problemsOf(conversation.outline), conversation);
    if (problems.length === 0) return;
    for (const { rule, row, message, fix } of problems)
      fixes.push({ rule, line: originalLine(row.line), message, action: fix?.summary ?? "" });
    const fixing: Pass = () =>
      problems.flatMap(
        ({ fix, rule }) => fix?.actions.map((action) => ({ ...action, pass: "repair", reason: rule })) ?? [],
      );
    const plan = runPasses([fixing, ...MENDING_PASSES], {
      policy: run.settings.policy,
      source: conversation.outline,
      count: run.count,
      prefix: null,
      view: splicer.view,
      repoint: (pointer) => pointer,
      forking: false,
    });
    input.addOutput(conversation.outline, plan);
    await splicer.applyAll(new Rewrite(conversation, plan, splicer.view), conversation.records, {
      spill: workspace.spill,
      pace: run.pace,
    });
  };

  while (rounds.length < MAX_ROUNDS) {
    const splicer = await workspace.round(async (writer) => {
      for await (const conversation of run.conversations(writer.source, layout))
        await fixConversation(conversation, writer);
    });
    if (!splicer) break;
    rounds.push(splicer.lineShifts);
  }
  return { fixes: fixes.sort((a, b) => a.line - b.line), originalLine };
}
