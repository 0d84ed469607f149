import { type Finding, isError } from "../../rules/check.js";
import { plural, printable } from "../../text.js";
import { type Screen, wrap } from "../terminal.js";
import type { CommandName, FileReport, Report } from "../types.js";

export function displayPath(path: string, stream = "stdin"): string {
  return path === "-" ? `<${stream}>` : printable(path);
}

function findingLine(path: string, finding: Finding, { style }: Screen): string {
  const severity = isError(finding) ? style.red("error") : style.yellow("warning");
  return `${displayPath(path)}:${finding.line}: ${severity}: ${printable(finding.message)} ${style.dim(`[${finding.rule}]`)}`;
}

export function findingLines(path: string, findings: readonly Finding[], most: number, screen: Screen): string[] {
  const errorsFirst = findings.toSorted((a, b) => Number(isError(b)) - Number(isError(a)));
  const lines = errorsFirst.slice(0, most).map((finding) => findingLine(path, finding, screen));
  const hidden = findings.length - most;
  return hidden > 0 ? [...lines, screen.style.dim(`and ${hidden} more; --json lists all`)] : lines;
}

/** A file's errors and, where they stopped a rewrite, what to do about them. */
export function refusalLines(file: FileReport, command: CommandName, screen: Screen): string[] {
  const errors = file.findings.filter(isError);
  if (command === "validate" || command === "stats")
    return errors.map((error) => findingLine(file.path, error, screen));
  const needed = errors.reduce((most, { tokens = 0 }) => Math.max(most, tokens), 0);
  const remedies = [
    errors.some(({ fixable }) => fixable) &&
      (file.fixes
        ? "A repair would leave no message."
        : 'Add --repair to fix the transcript first, or run "ctxwin repair".'),
    errors.some(({ rule }) => rule === "over-budget") &&
      `Raise --budget to ${needed}.${file.tools.length > 0 ? " If the newest results are large, a lower --evict-over moves them out too." : ""}`,
    (file.conversations ?? 0) > 1 && "--rejects FILE sets such conversations aside.",
  ];
  const verdict = ["Nothing was written.", ...remedies.filter(Boolean)].join(" ");
  // Rows that are over a budget all have the same cause and remedy, so a few show what the rest would.
  const most = errors.every(({ rule }) => rule === "over-budget") ? 3 : 10;
  return [...findingLines(file.path, errors, most, screen), `${displayPath(file.path)}: ${verdict}`];
}

export function statusCounts({ total }: Report): string {
  const counts = (["ok", "invalid", "failed", "skipped"] as const).filter((status) => total[status] > 0);
  const list = counts.map((status) => `${total[status]} ${status}`).join(", ");
  return `${plural(total.files, "file")}${list && `: ${list}`}`;
}

export function verdictOf(report: Report): string {
  return `${statusCounts(report)}, ${plural(report.total.errors, "error")}, ${plural(report.total.warnings, "warning")}`;
}

export function skippedLines({ files }: Report, { style }: Screen, most = 5): string[] {
  const skipped = files.filter(({ status }) => status === "skipped");
  const lines = skipped
    .slice(0, most)
    .map(({ path, error = "" }) => `${displayPath(path)}: skipped: ${printable(error).split(/[:.](?: |$)/)[0]}`);
  return [...lines, ...(skipped.length > most ? [`and ${skipped.length - most} more skipped`] : [])].map((line) =>
    style.dim(line),
  );
}

export function validationSentence({ files, total, baseline }: Report): string {
  const found = `${plural(total.errors, "error")} and ${plural(total.warnings, "warning")}`;
  const [only] = files;
  // A baseline lets a file pass that is not valid.
  if (files.length === 1 && only && !baseline?.known)
    return `${displayPath(only.path)} is ${only.status === "ok" ? "a valid" : "an invalid"} ${only.format} transcript, with ${found}.`;
  const others = [
    total.invalid > 0 && `${plural(total.invalid, "file")} ${total.invalid === 1 ? "is" : "are"} invalid.`,
    total.failed > 0 && `${plural(total.failed, "file")} could not be checked.`,
    total.skipped > 0 && `${plural(total.skipped, "file")} ${total.skipped === 1 ? "was" : "were"} skipped.`,
  ];
  return [`Checked ${plural(total.ok + total.invalid, "file")}, and found ${found}.`, ...others]
    .filter(Boolean)
    .join(" ");
}

export function validationLines(report: Report, screen: Screen): string[] {
  const { files, total } = report;
  const { style } = screen;
  const lines = files.flatMap((file) => file.findings.map((finding) => findingLine(file.path, finding, screen)));
  const paint = total.invalid + total.failed > 0 ? style.red : total.warnings > 0 ? style.yellow : style.green;
  const fixable = files.flatMap((file) => file.findings).filter((finding) => finding.fixable).length;
  return [
    ...lines,
    ...skippedLines(report, screen),
    ...(lines.length > 0 ? [""] : []),
    ...wrap(validationSentence(report), screen).map((line) => paint(line)),
    ...(fixable > 0
      ? [
          `"ctxwin repair" can fix ${fixable === total.errors + total.warnings ? (fixable === 1 ? "it" : "them") : `${fixable} of them`}.`,
        ]
      : []),
  ];
}
