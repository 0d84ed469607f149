import { check } from "../engine/check.js";
import { type Fix, repair as repairInRounds } from "../engine/repair.js";
import { checkingPolicy } from "../policy/policy.js";
import { reasoningNotes } from "../report/advice.js";
import { Tally } from "../report/tally.js";
import { isError } from "../rules/check.js";
import { InvalidTranscriptError } from "./errors.js";
import { MessageList } from "./message-list.js";
import { type CompactOptions, contextOf, settingsFrom } from "./options.js";
import { type CompactReport, reportOf } from "./report.js";

export interface RepairReport extends CompactReport {
  /** What was wrong and what was done, by position in the input. `findings` has the warnings that are left. */
  fixes: Fix[];
}

export interface Repaired<Message> {
  messages: Message[];
  report: RepairReport;
}

/** Fixes what `validate` finds. It takes the options of `compact`, and runs none of their passes. */
export async function repair<Message>(
  messages: readonly Message[],
  given: CompactOptions = {},
): Promise<Repaired<Message>> {
  const { options, format, backend, prefix } = settingsFrom(given);
  const context = contextOf(checkingPolicy(options), prefix);
  const list = new MessageList(messages, context, { format, backend });
  const repaired = await repairInRounds(list, context);

  const { outline } = list.transcript;
  const findings = check(outline, context).map((finding) => ({ ...finding, line: list.originalLine(finding.line) }));
  if (findings.some(isError)) throw new InvalidTranscriptError(findings.filter(isError));

  const tally = new Tally();
  tally.addInput(list.transcript);
  tally.addRepair(repaired);
  tally.addOutput(outline, { edits: [], outline });
  const report = reportOf(tally, list, messages, list.messages);
  return {
    messages: [...list.messages],
    report: { ...report, findings, notes: reasoningNotes(tally), fixes: repaired.fixes },
  };
}
