import type { Source } from "../io/source.js";
import type { Splice } from "../json/splice.js";
import type { Conversation } from "../layouts/conversations.js";
import { planCompaction } from "../passes/index.js";
import type { Plan } from "../passes/plan.js";
import { type Counts, Tally } from "../report/tally.js";
import { Rewrite } from "../rewrite/rewrite.js";
import { budgetFinding, type Finding, isError, toFindings } from "../rules/check.js";
import type { Row } from "../transcript/outline.js";
import { type Shelf, SpillKeeper } from "../writing/spill-keeper.js";
import { Splicer } from "../writing/splicer.js";
import type { Task } from "../writing/task.js";
import type { Drafter } from "./sweep.js";

// The compaction of one conversation after another, whether into the output or into a draft.

export interface Cut<Figures = Tally> {
  tally: Figures;
  findings: Finding[];
  conversations: number;
  /** A conversation has errors, so nothing is to be written. */
  failed: boolean;
}

export const emptyCut = ({ settings }: Task): Cut => ({
  tally: new Tally(settings.detail),
  findings: [],
  conversations: 0,
  failed: false,
});

/** Where the cuts go. */
export interface Desk {
  keeper: SpillKeeper;
  forking(): boolean;
  /** Given under `--rejects`. */
  reject: ((record: Row) => void) | undefined;
  write(conversation: Conversation, plan: Plan): Promise<void> | undefined;
}

export function cutOne(task: Task, conversation: Conversation, desk: Desk, cut: Cut): Promise<void> | undefined {
  const { outline: source, records } = conversation;
  const { policy } = task.settings;
  const { prefix, repoint } = desk.keeper;
  const findings = toFindings(task.problemsOf(source));
  const context = { policy, source, count: task.count, prefix, repoint, forking: desk.forking() };
  const plan = findings.some(isError) ? undefined : planCompaction(context);
  const overBudget = plan && budgetFinding(source, plan.outline, policy);
  for (const finding of overBudget ? [...findings, overBudget] : findings) cut.findings.push(finding);
  cut.conversations++;

  const isSound = plan && !overBudget;
  // Setting a conversation aside is no saving, so it counts neither before nor after.
  if (!isSound && desk.reject) return void desk.reject(records[0] as Row);
  cut.tally.addInput(conversation);
  cut.failed ||= !isSound;
  if (!plan || cut.failed) return undefined;
  cut.tally.addOutput(source, plan);
  desk.keeper.keepSpillsOf(plan.outline);
  return desk.write(conversation, plan);
}

export interface CutDraft extends Cut<Counts> {
  /** Without content, a spill is only pointed at. */
  spills: { name: string; content?: string | Uint8Array }[];
  steps: (Splice | { rejected: Row })[];
}

class NotingSplicer extends Splicer {
  constructor(
    source: Source,
    readonly steps: CutDraft["steps"],
  ) {
    super(source);
  }

  override splice(start: number, end: number, text: string): void {
    this.steps.push({ start, end, text });
  }
}

export const draftingCuts: Drafter<CutDraft> = (task, source) => {
  const { policy, rejects } = task.settings;
  const draft: Cut & CutDraft = { ...emptyCut(task), spills: [], steps: [] };
  const splicer = new NotingSplicer(source, draft.steps);
  const shelf: Shelf = {
    put(name, content) {
      draft.spills.push({ name, content });
      return name;
    },
    use: (name) => void draft.spills.push({ name }),
  };
  const desk: Desk = {
    keeper: new SpillKeeper(task, undefined, shelf),
    forking: () => false,
    reject: rejects === undefined ? undefined : (rejected) => void draft.steps.push({ rejected }),
    write(conversation, plan) {
      if (plan.edits.length === 0) return undefined;
      const rewrite = new Rewrite(conversation, plan, splicer.records.view, shelf.put);
      return splicer.applyAll(rewrite, conversation.records, task.progress);
    },
  };
  return { policy, draft, visit: (conversation) => cutOne(task, conversation, desk, draft) };
};

/** False where other content has a spill's name, so that the draft's pointer is wrong. Storing twice does no harm. */
export function mergeCut(cut: Cut, draft: CutDraft, { keeper: { shelf }, reject }: Desk, splicer: Splicer): boolean {
  if (!cut.failed && !draft.failed) {
    for (const { name, content } of draft.spills) {
      if (content === undefined) shelf.use(name);
      else if (shelf.put(name, content) !== name) return false;
    }
    for (const step of draft.steps) {
      if ("rejected" in step) reject?.(step.rejected);
      else splicer.splice(step.start, step.end, step.text);
    }
  }
  cut.tally.merge(draft.tally);
  for (const finding of draft.findings) cut.findings.push(finding);
  cut.conversations += draft.conversations;
  cut.failed ||= draft.failed;
  return true;
}
