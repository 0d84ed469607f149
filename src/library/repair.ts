import { check } from "../engine/check.js";
import { type Fix, repair as repairInRounds } from "../engine/repair.js";
import type { CheckedOptions } from "../policy/options.js";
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

/** Options that only say what to cut. They are accepted so that one object can serve `repair` and `compact`. */
const CUTTING = [
  "preset",
  "budget",
  "prune",
  "pruneInputs",
  "fold",
  "evict",
  "window",
  "slim",
  "slimHistory",
  "trigger",
  "step",
] as const;

function unusedOptionNotes(options: CheckedOptions): string[] {
  const unused = CUTTING.filter((key) => options[key] !== undefined);
  return unused.length > 0
    ? [`repair() cuts nothing. Pass its messages to compact() to apply ${unused.join(", ")}.`]
    : [];
}

/** Fixes what `validate` finds. It takes the options of `compact`, and runs none of their passes. */
export async function repair<Message>(
  messages: readonly Message[],
  given: CompactOptions = {},
): Promise<Repaired<Message>> {
  const { options, format, backend, tools, prefix } = settingsFrom(given);
  const context = contextOf(checkingPolicy(options), prefix);
  const list = new MessageList(messages, context, { format, backend, tools });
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
    report: {
      ...report,
      findings,
      notes: [...reasoningNotes(tally), ...unusedOptionNotes(options)],
      fixes: repaired.fixes,
    },
  };
}
