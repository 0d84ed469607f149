import { resolve } from "node:path";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import type { Plan } from "../passes/plan.js";
import { adviceFor, reasoningNotes } from "../report/advice.js";
import type { Tally } from "../report/tally.js";
import { Rewrite } from "../rewrite/rewrite.js";
import { hasRecord } from "../store/undo-index.js";
import { forkLabels, labelsOf, promptTitle, withLabels } from "../writing/labels.js";
import type { Outcomes, Splicer } from "../writing/splicer.js";
import { recordsNear } from "../writing/target.js";
import type { Outcome, Task } from "../writing/task.js";
import { Workspace } from "../writing/workspace.js";
import { type Cut, type CutDraft, cutOne, type Desk, draftingCuts, emptyCut, mergeCut } from "./cut.js";
import { repairInRounds } from "./repair.js";
import { type Sweep, sweep } from "./sweep.js";

/** Also the end of `repair`, which is its rounds of fixes and then a compaction that runs no pass. */
export async function compact(task: Task): Promise<Outcome> {
  const { input, settings } = task;
  const layout = task.layoutOf(input.source);
  refuseMisuse(task, layout);
  const workspace = new Workspace(task, layout.format);
  try {
    const parents = await workspace.inherit();
    const repair = settings.repair ? await repairInRounds(workspace, layout) : undefined;
    const { tally, findings, conversations, splicer, failed } = await cutEach(workspace, layout);

    const before = { ...(repair?.tally ?? tally).before, bytes: input.source.size };
    const figures = { ...tally.figures(), before, findings, layout: layout.name, conversations };
    if (failed) {
      const tools = figures.tools.map((tool) => ({ ...tool, tokensSaved: 0 }));
      return { ...figures, status: "invalid", after: before, passes: [], tools, fixes: repair && [] };
    }

    const after = { ...tally.after, bytes: workspace.source.size + splicer.growth };
    const repaired = {
      name: "repair",
      edits: repair?.fixes.length ?? 0,
      tokensSaved: before.tokens - tally.before.tokens,
    };
    const passes = repaired.edits > 0 ? [repaired, ...figures.passes] : figures.passes;
    const advice = settings.command === "compact" ? adviceFor(tally, settings.policy) : { notes: [], warnings: [] };
    const notes = [
      ...(parents.length > 0
        ? [`The output includes the history that this fork inherits from ${parents.join(", ")}.`]
        : []),
      ...advice.notes,
      ...(repair ? reasoningNotes(repair.tally) : []),
    ];
    const written = await workspace.commit(splicer);
    const warnings = [...advice.warnings, ...(written.warnings ?? [])];
    if (written.rejected?.conversations === conversations)
      warnings.push("Every conversation was rejected, so the output holds none.");
    return {
      ...figures,
      ...written,
      after,
      passes,
      notes: [...(written.notes ?? []), ...notes],
      warnings,
      fixes: repair?.fixes,
      detail: tally.detail,
    };
  } finally {
    workspace.close();
  }
}

function refuseMisuse(task: Task, layout: Layout): void {
  const { job, input, settings } = task;
  if (settings.rejects !== undefined && layout.name !== "conversations") {
    throw new CtxwinError("--rejects needs a file with a conversation on each line. Leave the flag out.");
  }
  // A session's fork has an ordinary name, so only its undo record keeps a walk from forking it again.
  const forksSession = layout.format?.isSession && job.destination.kind === "fork";
  if (forksSession && job.found && hasRecord(input.source, recordsNear(task)))
    throw new NotATranscriptError("ctxwin wrote this session. Name it to compact it again.");
}

/** Checks, plans and writes one conversation at a time. */
async function cutEach(workspace: Workspace, layout: Layout): Promise<Cut & { splicer: Splicer }> {
  const { task, target, keeper } = workspace;
  const { splicer, rejects } = workspace.lastRound();
  const cut = emptyCut(task);
  const desk: Desk = {
    keeper,
    forking: () => target.newId !== undefined,
    reject: rejects && ((record) => rejects.take(record)),
    write: (conversation, plan) => write(conversation, plan, workspace, cut.tally, splicer),
  };
  const work: Sweep<CutDraft> = {
    policy: task.settings.policy,
    visit(conversation) {
      if (cut.conversations === 0) target.admit(conversation.format, conversation.session);
      return cutOne(task, conversation, desk, cut);
    },
    merge(draft) {
      if (cut.conversations === 0) target.admit(undefined, undefined);
      return !desk.forking() && mergeCut(cut, draft, desk, splicer);
    },
  };
  await sweep(task, workspace.source, layout, work, draftingCuts);
  await splicer.flush(task.progress);
  for (const finding of cut.findings) finding.line = workspace.originalLine(finding.line);
  return { ...cut, splicer };
}

function labelled(rewrite: Rewrite, conversation: Conversation, { edits }: Plan, workspace: Workspace): Outcomes {
  const { source, target, task } = workspace;
  const { newId } = target;
  if (newId) return withLabels(rewrite, source, newId, forkLabels(conversation, source, resolve(task.job.path), newId));
  // A session without a title goes by its first prompt, which may be among the history that is slimmed away.
  const id = target.inPlace && conversation.session?.resumable && conversation.session.id;
  if (!id || !edits.some(({ pass }) => pass === "slim-history")) return rewrite;
  const title = !labelsOf(conversation, source).title && promptTitle(conversation);
  return title ? withLabels(rewrite, source, id, { title }) : rewrite;
}

async function write(
  conversation: Conversation,
  plan: Plan,
  workspace: Workspace,
  tally: Tally,
  splicer: Splicer,
): Promise<void> {
  const { target, task } = workspace;
  // Agents do not load a .gz, so unpacking one is reason enough for a fork.
  const isSame = plan.edits.length === 0 && workspace.rounds.length === 0 && task.input.packing !== "gzip";
  if (isSame && target.newId) target.dropFork();
  const { newId } = target;
  if (plan.edits.length === 0 && !newId) return;

  const slimmed = new Map(
    plan.edits.flatMap((edit) => ("row" in edit ? [[edit.row, tally.pass(edit.pass)] as const] : [])),
  );
  const rewrite = new Rewrite(conversation, plan, splicer.records.view, workspace.spill, newId);
  await splicer.applyAll(
    labelled(rewrite, conversation, plan, workspace),
    conversation.records,
    task.progress,
    (record, bytes) => {
      const pass = slimmed.get(record);
      if (pass) pass.bytesSaved = (pass.bytesSaved ?? 0) + bytes;
    },
  );
}
