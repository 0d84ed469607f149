import { basename } from "node:path";
import { isError } from "../../rules/check.js";
import { plural, printable } from "../../text.js";
import { isFramingNote } from "../dataset-notes.js";
import { formatBytes, formatChange, formatCount } from "../numbers.js";
import { fit, fitPath, INDENT, type Screen, section, sideBySide, table, wrap } from "../terminal.js";
import type { FileReport, Report } from "../types.js";
import { editLines } from "./edits.js";
import { displayPath, findingLines, skippedLines, statusCounts } from "./findings.js";

// The report of compact, repair and restore.

const NOTHING_TO_REPAIR =
  'There was nothing to repair. If the provider still refuses it, try "ctxwin compact" with --budget (too long) or --reasoning drop (bad signature).';
const TOOL_ROWS = 4;
const TOOL_CELLS = 24;
const FILE_ROWS = { least: 3, most: 10 };
/** What the rest of a batch's report and the next prompt take. */
const OTHER_ROWS = 20;

function sizeLines({ total: { before, after, context }, tokenizer, command }: Report, screen: Screen): string[] {
  const row = (name: string, key: keyof typeof before, format: (value: number) => string): string[] => [
    name,
    format(before[key]),
    format(after[key]),
    formatChange(before[key], after[key]),
  ];
  const recorded = context && [
    formatCount(context.before),
    formatCount(context.after),
    formatChange(context.before, context.after),
  ];
  const rows = [
    ...(recorded && command !== "restore" ? [["Context (client)", ...recorded]] : []),
    row(`Tokens (${tokenizer})`, "tokens", formatCount),
    row("Bytes", "bytes", formatBytes),
    row("Messages", "messages", formatCount),
  ];
  const [blank = "", head = "", first = "", ...rest] = section(["", "Before", "After", "Change"], rows, "lrrr", screen);
  return [blank, head, screen.style.bold(first), ...rest];
}

function savingLines({ total }: Report, screen: Screen): string[] {
  const passes = total.passes.map(({ name, edits, tokensSaved, bytesSaved }) => [
    name === "usage" ? "usage figure" : name,
    formatCount(edits),
    bytesSaved && !tokensSaved ? `0 (${formatBytes(bytesSaved)})` : formatCount(tokensSaved),
  ]);
  const tools = total.tools
    .filter(({ tokensSaved }) => tokensSaved > 0)
    .sort((a, b) => b.tokensSaved - a.tokensSaved)
    .slice(0, TOOL_ROWS)
    .map(({ name, tokensSaved }) => [fit(printable(name), TOOL_CELLS), formatCount(tokensSaved)]);
  return sideBySide(
    section(["Pass", "Edits", "Tokens saved"], passes, "lrr", screen),
    section(["Tool", "Tokens saved"], tools, "lr", screen),
    screen,
  );
}

function fileRows({ files }: Report, screen: Screen): string[] {
  const read = files.filter(({ status }) => status !== "skipped");
  const room = Math.max(FILE_ROWS.least, (screen.rows ?? Number.POSITIVE_INFINITY) - OTHER_ROWS);
  const largest = new Set(
    read.toSorted((a, b) => b.before.tokens - a.before.tokens).slice(0, Math.min(room, FILE_ROWS.most)),
  );
  const rows = read
    .filter((file) => largest.has(file))
    .map(({ path, format, status, before, after }) => [
      fitPath(displayPath(path), Math.max(24, screen.columns - 54)),
      format,
      ...(status === "ok"
        ? [formatCount(before.tokens), formatCount(after.tokens), formatChange(before.tokens, after.tokens)]
        : ["", "", status]),
    ]);
  const hidden = read.length - rows.length;
  const more = hidden > 0 ? [screen.style.dim(`${INDENT}and ${plural(hidden, "smaller file")}; --json lists all`)] : [];
  return [...section(["File", "Format", "Tokens", "After", "Change"], rows, "llrrr", screen), ...more];
}

function diskText({ files, total, dryRun }: Report): string | undefined {
  const stored = `${formatBytes(total.storeBytes)} (${total.spillFiles > 0 ? `${plural(total.spillFiles, "spill file")}, ` : ""}undo)`;
  if (dryRun || files.every(({ output }) => output === "-"))
    return total.storeBytes > 0 ? `${stored} ${dryRun ? "would be added" : "added"} to the store` : undefined;
  const net = `${total.diskBytes > 0 ? "+" : ""}${formatBytes(total.diskBytes)} net`;
  return total.storeBytes > 0 ? `${net}, with ${stored} added to the store` : net;
}

function rejectsText({ rejected, conversations = 0, findings }: FileReport): string | undefined {
  const rules = [...new Set(findings.filter(isError).map(({ rule }) => rule))].join(", ");
  const share = `${rejected?.conversations} of ${plural(conversations, "conversation")}`;
  return rejected && `${printable(rejected.path)} (${share}${rules && `: ${rules}`})`;
}

function placeLines(report: Report): string[] {
  const { files, total, dryRun } = report;
  const [file] = files.length === 1 ? files : [];
  const stores = [...new Set(files.flatMap(({ store }) => store ?? []))];
  // A new session lies beside the one in the title, and its resume command finds it.
  const output = file
    ? displayPath(file.resume ? basename(file.output) : file.output, "stdout")
    : plural(total.ok, "file");
  const isUnchanged =
    report.command !== "restore" &&
    file?.output === file?.path &&
    file?.passes.length === 0 &&
    file.output !== "-" &&
    !file.rejected;
  const rows = Object.entries({
    Output: dryRun ? "none (dry run)" : isUnchanged ? "none (unchanged)" : output,
    Rejects: file && rejectsText(file),
    Store: stores.length > 1 ? plural(stores.length, "folder") : printable(stores[0] ?? ""),
    Disk: diskText(report),
  });
  return [
    "",
    ...table(
      rows.flatMap(([name, text]) => (text ? [[name, text]] : [])),
      "ll",
    ),
  ];
}

function fixLines({ path, fixes = [] }: FileReport, { style }: Screen): string[] {
  return fixes.map(
    ({ line, message, action, rule }) =>
      `${displayPath(path)}:${line}: ${style.green("fixed")}: ${printable(`${message}; ${action}`)} ${style.dim(`[${rule}]`)}`,
  );
}

export function remarkLines(report: Report, screen: Screen): string[] {
  const { files } = report;
  const all = files.flatMap((file) => file.notes);
  // How the tokens were counted bears on a batch's totals too.
  const notes = files.length === 1 ? all : [...new Set(all.filter(isFramingNote))];
  const warnings = files.flatMap(({ path, warnings: own }) =>
    files.length === 1 ? own : own.map((warning) => `${displayPath(path)}: ${warning}`),
  );
  // A batch's files mostly say the same thing.
  const most = files.length === 1 ? warnings.length : 2;
  const more = warnings.length > most ? [`and ${warnings.length - most} more; --json lists all`] : [];
  const shown = [...report.warnings, ...warnings.slice(0, most), ...more];
  return [
    ...notes.map(printable),
    ...shown.map((warning) => `${screen.style.yellow("warning")}: ${printable(warning)}`),
  ].flatMap((line) => wrap(line, screen));
}

export function savingsLines(report: Report, screen: Screen): string[] {
  const { files, policy, command } = report;
  const done = files.filter(({ status }) => status === "ok");
  const [file] = files.length === 1 ? files : [];
  if (file && done.length === 0) return [];
  const format = file?.format ? ` (${file.format})` : "";
  const title = file ? fitPath(displayPath(file.path), screen.columns - format.length) + format : statusCounts(report);
  const fixes = done.flatMap((each) => fixLines(each, screen));
  const remarks = [
    ...(command === "repair" && fixes.length === 0 ? wrap(NOTHING_TO_REPAIR, screen) : []),
    ...(report.total.invalid > 0
      ? [`The totals count ${plural(report.total.invalid, "invalid file")} as unchanged.`]
      : []),
    ...(file ? findingLines(file.path, file.findings, 2, screen) : skippedLines(report, screen)),
    ...remarkLines(report, screen),
  ];
  const resumes = done.flatMap(({ resume }) => (resume ? [screen.style.bold(printable(resume))] : []));
  return [
    ...done.flatMap((each) => editLines(each, screen)),
    ...fixes,
    ...(fixes.length > 0 ? [""] : []),
    screen.style.bold(title),
    ...(policy ? wrap(`Policy ${printable(policy)}`, screen) : []),
    ...(policy && report.config
      ? [`Config ${fitPath(printable(report.config), screen.columns - "Config ".length)}`]
      : []),
    ...(file ? [] : fileRows(report, screen)),
    ...sizeLines(report, screen),
    ...savingLines(report, screen),
    ...placeLines(report),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
    ...(resumes.length > 0 ? [...(remarks.length > 0 ? [] : [""]), "Resume with:", ...resumes] : []),
  ];
}
