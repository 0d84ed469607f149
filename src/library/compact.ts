import { check } from "../engine/check.js";
import { compact as plan } from "../engine/compact.js";
import type { Fix, Repair } from "../engine/repair.js";
import { repair } from "../engine/repair.js";
import { resolvePolicy } from "../policy/policy.js";
import { InvalidOptionsError } from "../policy/schema.js";
import { adviceFor, unmatchedToolWarnings } from "../report/advice.js";
import { datasetNotes } from "../report/dataset-notes.js";
import { Tally } from "../report/tally.js";
import { type Finding, isError } from "../rules/check.js";
import { loneSurrogate } from "../rules/defects.js";
import { InvalidTranscriptError } from "./errors.js";
import { MessageList } from "./message-list.js";
import { type CompactOptions, contextOf, settingsFrom } from "./options.js";
import { type CompactReport, reportOf } from "./report.js";

export interface Compacted<Message> {
  messages: Message[];
  report: CompactReport;
}

/** Repairs lone surrogates. A tool that cuts its output inside an emoji would otherwise fail every later request. */
export async function repairLoneSurrogates(list: MessageList<unknown>): Promise<Repair | undefined> {
  const hasAny = list.transcript.outline.defects.some(({ kind }) => kind === loneSurrogate.name);
  return hasAny ? repair(list, list.context, loneSurrogate.name) : undefined;
}

export const fixWarnings = (fixes: readonly Fix[]): string[] =>
  fixes.map(({ line, message, action }) => `Message ${line}: ${message}; ${action}.`);

/** Applies a policy to a conversation. The input is not changed, and no undo record is written. */
export async function compact<Message>(
  messages: readonly Message[],
  given: CompactOptions = {},
): Promise<Compacted<Message>> {
  const { options, format, backend, tools, prefix } = settingsFrom(given);
  const context = contextOf(resolvePolicy(options), prefix);
  const list = new MessageList(messages, context, { format, backend, tools });

  const mended = await repairLoneSurrogates(list);

  const transcript = list.rendered();
  const { outline, recount } = transcript;
  const compaction = plan(outline, context, recount);
  if (compaction.kind === "refused") throw new InvalidTranscriptError(compaction.findings.filter(isError));
  const output = (await list.editAndStore(compaction.plan)).messages;

  const tally = new Tally();
  tally.addInput(transcript);
  if (mended) tally.addRepair(mended);
  tally.addOutput(outline, compaction.plan);
  const report = reportOf(tally, list, messages, output);
  const advice = adviceFor(tally, context.policy);
  const warnings = [
    ...fixWarnings(tally.fixes),
    ...advice.warnings,
    ...unmatchedToolWarnings(context.policy, report.tools),
  ];
  const notes = [...advice.notes, ...datasetNotes(tally, context.policy)];
  return { messages: output, report: { ...report, findings: compaction.findings, notes, warnings } };
}

/** Every finding, in message order. A `budget` turns on the `over-budget` rule. */
export function validate(messages: readonly unknown[], given: CompactOptions = {}): Finding[] {
  const { options, format, tools } = settingsFrom(given);
  if (typeof options.budget === "string")
    throw new InvalidOptionsError(
      `budget cannot be ${options.budget} here: nothing fits a share of itself. Give a number of tokens.`,
    );
  const context = contextOf(resolvePolicy(options), null);
  return check(new MessageList(messages, context, { format, tools }).rendered().outline, context, options.budget);
}
