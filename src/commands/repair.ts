import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import { MAX_ROUNDS, planRound } from "../passes/repair.js";
import { Tally } from "../report/tally.js";
import type { Fix } from "../report/types.js";
import { Rewrite } from "../rewrite/rewrite.js";
import type { Splicer } from "../writing/splicer.js";
import type { Workspace } from "../writing/workspace.js";

/** Only a dataset can do without a line, and only one that holds no conversation. */
const mayGo = ({ outline }: Conversation, layout: Layout): boolean =>
  layout.name === "conversations" && !outline.rows.some(({ item }) => item);

/** Fixes one rule's findings in each conversation, reads the result again, and so on until none is left. */
export async function repairInRounds(workspace: Workspace, layout: Layout): Promise<{ fixes: Fix[]; tally: Tally }> {
  const { task, prefix } = workspace;
  const [fixes, tally] = [[] as Fix[], new Tally()];
  let count = 0;

  const fixConversation = async (conversation: Conversation, splicer: Splicer): Promise<void> => {
    if (count === 0) tally.addInput(conversation);
    const source = conversation.outline;
    const context = { policy: task.settings.policy, source, count: task.count, prefix };
    const round = planRound((pointTo) => task.problemsOf(source, pointTo), context);
    if (!round || (round.empties && !mayGo(conversation, layout))) return;
    for (const fix of round.fixes) fixes.push({ ...fix, line: workspace.originalLine(fix.line) });
    tally.addOutput(source, round.plan);
    await splicer.applyAll(
      new Rewrite(conversation, round.plan, splicer.records.view, workspace.spill),
      conversation.records,
      task.progress,
    );
  };

  const fixAll = async (splicer: Splicer): Promise<void> => {
    for await (const conversation of task.conversations(splicer.source, layout, task.settings.policy))
      await fixConversation(conversation, splicer);
  };
  while (count < MAX_ROUNDS && (await workspace.round(fixAll))) count++;
  return { fixes: fixes.sort((a, b) => a.line - b.line), tally };
}
