import { plural, printable } from "../../text.js";
import { describeChanges } from "../changes.js";
import { isFramingNote } from "../dataset-notes.js";
import { formatChange, formatCount } from "../numbers.js";
import { clientTokens, leadingTokens, type Scope, scopeOf, summaryOf } from "../summary.js";
import { fitPath, INDENT, type Screen, section, wrap } from "../terminal.js";
import type { FileReport, Report } from "../types.js";
import { editLines } from "./edits.js";
import { displayPath, findingLines, skippedLines } from "./findings.js";
import { placeLines } from "./places.js";

// The report of compact, repair and restore.

const STILL_REFUSED =
  'If the provider still refuses it, try "ctxwin compact" with --budget (too long) or --reasoning drop (bad signature).';
const FILE_ROWS = { least: 2, most: 10 };
/** The file table's blank line, heading and last line, and the next prompt. */
const ROWS_AROUND_FILES = 4;

export function summaryLines(report: Report, scope: Scope, screen: Screen): string[] {
  const { headline, details } = summaryOf(report, scope);
  return [
    ...wrap(headline, screen).map((line) => screen.style.bold(line)),
    ...(details.length > 0 ? wrap(details.join(" "), screen) : []),
  ];
}

function changeLines({ command, dryRun }: Report, { changes }: Scope, screen: Screen): string[] {
  // Repair lists its fixes one by one.
  if (command !== "compact") return [];
  const rows = describeChanges(changes, dryRun).map(({ text, tokensSaved }) => [
    text,
    tokensSaved === 0 ? "" : formatCount(tokensSaved),
  ]);
  return section([dryRun ? "What would change" : "What changed", "Tokens saved"], rows, "lr", screen);
}

/** The largest files, as many as fit beside the report's `otherRows`. */
function fileLines({ files }: Report, { total }: Scope, otherRows: number, screen: Screen): string[] {
  // A column must not mix the client's counts with ctxwin's.
  const tokensOf = (file: FileReport): ReturnType<typeof leadingTokens> =>
    leadingTokens(clientTokens(total) ? file : { before: file.before, after: file.after });
  const read = files.filter(({ status }) => status !== "skipped");
  const room = Math.max(FILE_ROWS.least, (screen.rows ?? Number.POSITIVE_INFINITY) - otherRows - ROWS_AROUND_FILES);
  const largest = new Set(
    read.toSorted((a, b) => tokensOf(b).before - tokensOf(a).before).slice(0, Math.min(room, FILE_ROWS.most)),
  );
  const rows = read
    .filter((file) => largest.has(file))
    .map((file) => {
      const { before, after } = tokensOf(file);
      return [
        fitPath(displayPath(file.path), Math.max(24, screen.columns - 54)),
        file.format,
        ...(file.status === "ok"
          ? [formatCount(before), formatCount(after), formatChange(before, after)]
          : ["", "", file.status]),
      ];
    });
  const hidden = read.length - rows.length;
  const more = hidden > 0 ? [screen.style.dim(`${INDENT}and ${plural(hidden, "smaller file")}; --json lists all`)] : [];
  return [...section(["File", "Format", "Tokens", "After", "Change"], rows, "llrrr", screen), ...more];
}

function fixLines({ path, fixes = [] }: FileReport, dryRun: boolean, screen: Screen): string[] {
  const { style } = screen;
  return fixes.flatMap(({ line, message, action, rule }) => {
    const text = printable(dryRun ? `${message} (planned: ${action})` : `${message}; ${action}`);
    const verdict = style.green(dryRun ? "would fix" : "fixed");
    return wrap(`${displayPath(path)}:${line}: ${verdict}: ${text} ${style.dim(`[${rule}]`)}`, screen);
  });
}

export function remarkLines(report: Report, screen: Screen): string[] {
  const { files } = report;
  const all = files.flatMap((file) => file.notes);
  // How the tokens were counted bears on a batch's totals too.
  const notes = files.length === 1 ? all : [...new Set(all.filter(isFramingNote))];
  const warnings = files.flatMap(({ path, warnings: own }) =>
    files.length === 1 ? own : own.map((warning) => `${displayPath(path)}: ${warning}`),
  );
  // A batch's files mostly say the same thing, and a terminal has little room.
  const most = files.length === 1 ? warnings.length : screen.rows === undefined ? 2 : 1;
  const more = warnings.length > most ? [`and ${warnings.length - most} more; --json lists all`] : [];
  const shown = [...report.warnings, ...warnings.slice(0, most), ...more];
  return [
    ...notes.map(printable),
    ...shown.map((warning) => `${screen.style.yellow("warning")}: ${printable(warning)}`),
  ].flatMap((line) => wrap(line, screen));
}

const afterBlank = (lines: string[]): string[] => (lines.length > 0 ? ["", ...lines] : []);

export function savingsLines(report: Report, screen: Screen): string[] {
  const scope = scopeOf(report);
  const [file] = report.files.length === 1 ? report.files : [];
  if (file && scope.files.length === 0) return [];
  const fixes = scope.files.flatMap((each) => fixLines(each, report.dryRun, screen));
  const resumes = scope.files.flatMap(({ resume }) => (resume ? [screen.style.bold(printable(resume))] : []));
  const opening = [...summaryLines(report, scope, screen), ...afterBlank(fixes), ...changeLines(report, scope, screen)];
  const closing = [
    ...afterBlank(scope.files.length > 0 ? placeLines(report, scope, screen) : []),
    ...afterBlank([
      ...(report.command === "repair" && fixes.length === 0 && report.total.ok > 0 ? wrap(STILL_REFUSED, screen) : []),
      ...(file ? findingLines(file.path, file.findings, 2, screen) : skippedLines(report, screen)),
      ...remarkLines(report, screen),
      ...(resumes.length > 0 ? ["Resume with:", ...resumes] : []),
    ]),
  ];
  return [
    // The list can be long, and would push the summary off the screen.
    ...scope.files.flatMap((each) => editLines(each, report.dryRun, screen)),
    ...opening,
    ...(file ? [] : fileLines(report, scope, opening.length + closing.length, screen)),
    ...closing,
  ];
}
