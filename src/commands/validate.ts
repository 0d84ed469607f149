import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import { type Counts, Tally } from "../report/tally.js";
import { type Finding, isError, toFindings } from "../rules/check.js";
import type { Outcome, Task } from "../writing/task.js";
import { type Sweep, sweep } from "./sweep.js";

const PARTIAL_NOTE = "This Codex fork holds only the end of its conversation. The figures leave out its parent's part.";

export interface Checked {
  tally: Counts;
  findings: Finding[];
}

export interface Check extends Sweep<Checked> {
  draft: Checked;
  outcome(layout: Layout): Outcome;
}

/** Counts and checks conversations. */
export function checking(task: Task): Check {
  const [tally, findings, notes] = [new Tally(), [] as Finding[], [] as string[]];
  return {
    draft: { tally, findings },
    visit(conversation: Conversation) {
      tally.addInput(conversation);
      for (const finding of toFindings(task.problemsOf(conversation.outline))) findings.push(finding);
      if (conversation.session?.partial) notes.push(PARTIAL_NOTE);
    },
    merge(later) {
      tally.merge(later.tally);
      for (const finding of later.findings) findings.push(finding);
      return true;
    },
    outcome({ name }) {
      const size = { ...tally.before, bytes: task.input.source.size };
      const { conversations } = tally;
      const status = findings.some(isError) ? "invalid" : "ok";
      return { ...tally.figures(), status, before: size, after: size, findings, notes, layout: name, conversations };
    },
  };
}

/** Reads and checks a file without writing. */
export async function validate(task: Task): Promise<Outcome> {
  const { source } = task.input;
  const [layout, check] = [task.layoutOf(source), checking(task)];
  await sweep(task, source, layout, check, checking);
  return check.outcome(layout);
}
