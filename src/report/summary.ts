import { agentFor } from "../agents/index.js";
import { sumOf } from "../collections.js";
import { formatNamed } from "../reading/formats.js";
import { printable } from "../text.js";
import { type Changes, mergeChanges } from "./changes.js";
import { counted, formatBytes, formatChange, formatCount } from "./numbers.js";
import { displayPath } from "./pretty/findings.js";
import { fitPath } from "./terminal.js";
import { totalOf } from "./total.js";
import type { ContextSize, FileReport, Report, Total } from "./types.js";

// The sentences that open a report, on the screen and on the HTML page.

/** Leaves room on the first line for a verb. */
const NAME_CELLS = 60;

/** The files that a report's figures are about, with their sums. */
export interface Scope {
  files: FileReport[];
  total: Total;
  changes: Changes;
}

/** A file with errors is measured, but never rewritten. */
export function scopeOf(report: Report): Scope {
  const measures = report.command === "stats" || report.command === "validate";
  const files = report.files.filter(({ status }) => status === "ok" || (measures && status === "invalid"));
  const changes: Changes = new Map();
  for (const file of files) if (file.changes) mergeChanges(changes, file.changes);
  return { files, total: totalOf(files), changes };
}

type Sizes = Pick<Total, "context" | "before" | "after">;

/** The client's own figure, unless a cut did not lower it. It is then too low to be a count of these messages. */
export const clientTokens = ({ context, before, after }: Sizes): ContextSize | undefined =>
  context && (context.after < context.before || after.tokens >= before.tokens) ? context : undefined;

/** The figure to show first. */
export const leadingTokens = (sizes: Sizes): ContextSize =>
  clientTokens(sizes) ?? { before: sizes.before.tokens, after: sizes.after.tokens };

function subjectOf(report: Report, { files }: Scope): string {
  const [file] = files;
  if (!file || report.files.length > 1) return counted(files.length, "file");
  const name = fitPath(displayPath(file.path), NAME_CELLS);
  const { conversations = 1, rejected } = file;
  return conversations > 1
    ? `${counted(conversations - (rejected?.conversations ?? 0), "conversation")} of ${name}`
    : name;
}

function headlineOf(report: Report, scope: Scope): string {
  const { command, dryRun } = report;
  const subject = subjectOf(report, scope);
  const { before, after } = leadingTokens(scope.total);
  const span = `from ${formatCount(before)} to ${formatCount(after)} tokens (${formatChange(before, after)})`;
  if (scope.files.length === 0)
    return command === "stats" || command === "validate"
      ? "No transcript was read."
      : `No file ${dryRun ? "would be" : "was"} written.`;
  if (command === "stats") {
    const { messages, bytes } = scope.total.before;
    return `Counted ${counted(before, "token")} in ${subject} (${counted(messages, "message")}, ${formatBytes(bytes)}).`;
  }
  if (command === "restore")
    return `${dryRun ? "Would restore" : "Restored"} ${subject}${before === after ? "" : `, ${span}`}.`;
  if (scope.total.before.messages === 0 && scope.files.some(({ rejected }) => rejected))
    return `${dryRun ? "Would set" : "Set"} aside every conversation of ${displayPath(scope.files[0]?.path ?? "")}.`;
  if (command === "repair") {
    const faults = scope.changes.get("fixed")?.count;
    if (!faults) return `Found nothing to repair in ${subject}.`;
    return `${dryRun ? "Would fix" : "Fixed"} ${counted(faults, "fault")} in ${subject}.`;
  }
  if (scope.changes.size === 0) return `Found nothing to cut in ${subject} (${counted(before, "token")}).`;
  if (after < before) return `${dryRun ? "Would compact" : "Compacted"} ${subject} ${span}.`;
  const size = after > before ? `, ${span}` : `, with no change to the ${counted(before, "token")}`;
  return `${dryRun ? "Would rewrite" : "Rewrote"} ${subject}${size}.`;
}

function clientOf(files: readonly FileReport[]): string {
  const [name = "", ...others] = new Set(files.map(({ format }) => format));
  const format = others.length === 0 ? formatNamed(name) : undefined;
  return (format && agentFor(format)?.title) ?? "the client";
}

/** Says whose count the headline gives, and gives ctxwin's own where that differs. */
function countingText({ command, tokenizer }: Report, { files, total }: Scope): string | undefined {
  const [context, { before, after }] = [clientTokens(total), total];
  if (command === "repair" || before.tokens === 0) return undefined;
  const method = tokenizer === "estimate" ? "by ctxwin's estimate" : `counted with ${printable(tokenizer)}`;
  if (!context || (context.before === before.tokens && context.after === after.tokens))
    return `Tokens are ${tokenizer === "estimate" ? "estimated from the length of the text" : method}.`;
  const whole = `That is the whole context as ${clientOf(files)} counts it.`;
  // Two tokenizers can differ by more than the client adds, and a part must not look larger than the whole.
  const isLarger = before.tokens > context.before || after.tokens > context.after;
  const part = isLarger ? "In another count, which runs higher, the messages" : "The messages alone";
  if (before.tokens === after.tokens) return `${whole} ${part} have ${formatCount(before.tokens)} tokens, ${method}.`;
  return `${whole} ${part} go from ${formatCount(before.tokens)} to ${formatCount(after.tokens)} tokens, ${method}.`;
}

/** Accounts for the files of a batch that the headline leaves out, or that needed no change. */
function otherFilesText({ command, total, files }: Report, scope: Scope): string | undefined {
  if (files.length === 1) return undefined;
  const say = (count: number, one: string, many: string): string | false =>
    count > 0 && `${counted(count, "file")} ${count === 1 ? one : many}.`;
  const unchanged = scope.changes.size > 0 ? sumOf(scope.files, ({ changes }) => Number(!changes?.size)) : 0;
  const sentences = [
    unchanged > 0 && `${formatCount(unchanged)} of the files needed no change.`,
    command !== "stats" && say(total.invalid, "has errors and is left out", "have errors and are left out"),
    say(total.failed, "failed", "failed"),
    say(total.skipped, "was skipped", "were skipped"),
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

/** What happened, for every command but `validate`, and then what is needed to read that. */
export function summaryOf(report: Report, scope: Scope): { headline: string; details: string[] } {
  const details = [countingText(report, scope), otherFilesText(report, scope)];
  return { headline: headlineOf(report, scope), details: details.flatMap((text) => text ?? []) };
}
