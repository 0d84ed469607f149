import { Tally } from "../report/tally.js";
import { isError, toFindings } from "../rules/check.js";
import type { Conversation } from "./conversations.js";
import type { Run } from "./run.js";

const PARTIAL_NOTE = "This Codex fork holds only the end of its conversation. The figures leave out its parent's part.";

/** Reads and checks a file without writing. `inspect` sees each conversation. */
export async function inspectFile(run: Run, inspect?: (conversation: Conversation) => Promise<void>): Promise<Tally> {
  const { report, input } = run;
  const layout = run.layoutOf(input.source);
  const tally = new Tally();
  for await (const conversation of run.conversations(input.source, layout, inspect !== undefined)) {
    tally.addInput(conversation);
    for (const finding of toFindings(run.problemsOf(conversation.outline))) report.findings.push(finding);
    if (conversation.session?.partial) report.notes.push(PARTIAL_NOTE);
    await inspect?.(conversation);
  }
  tally.before.bytes = input.source.size;
  Object.assign(report, tally.figures(), {
    after: tally.before,
    layout: layout.name,
    conversations: tally.conversations,
  });
  return tally;
}

export async function validateFile(run: Run): Promise<void> {
  await inspectFile(run);
  if (run.report.findings.some(isError)) run.report.status = "invalid";
}
