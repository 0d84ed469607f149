import { plural, printable } from "../../text.js";
import { formatBytes, formatChange, formatCount } from "../numbers.js";
import { fit, fitPath, INDENT, type Screen, section, sideBySide, table, wrap } from "../terminal.js";
import type { FileReport, Report } from "../types.js";
import { displayPath, findingLines, skippedLines, statusCounts } from "./findings.js";

// The report of compact, repair and restore.

const TOOL_ROWS = 4;
const TOOL_CELLS = 24;
const FILE_ROWS = 10;

function sizeLines({ total: { before, after }, tokenizer }: Report, screen: Screen): string[] {
  const row = (name: string, key: keyof typeof before, format: (value: number) => string): string[] => [
    name,
    format(before[key]),
    format(after[key]),
    formatChange(before[key], after[key]),
  ];
  const rows = [
    row(`Tokens (${tokenizer})`, "tokens", formatCount),
    row("Bytes", "bytes", formatBytes),
    row("Messages", "messages", formatCount),
  ];
  const [blank = "", head = "", tokens = "", ...rest] = section(
    ["", "Before", "After", "Change"],
    rows,
    "lrrr",
    screen,
  );
  return [blank, head, screen.style.bold(tokens), ...rest];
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

export function fileRows({ files }: Report, screen: Screen): string[] {
  const read = files.filter(({ status }) => status !== "skipped");
  const largest = new Set(read.toSorted((a, b) => b.before.bytes - a.before.bytes).slice(0, FILE_ROWS));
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

function placeLines({ files, total, dryRun }: Report): string[] {
  const [file] = files.length === 1 ? files : [];
  const stores = [...new Set(files.flatMap(({ store }) => store ?? []))];
  const contents = `${plural(total.spillFiles, "spill file")}, ${formatBytes(total.storeBytes)} ${dryRun ? "would be added" : "added"}`;
  const outputs = file ? displayPath(file.output, "stdout") : plural(total.ok, "file");
  const onDisk = files.some(({ output }) => output !== "-");
  const rows = [
    ["Output", dryRun ? "none (dry run)" : outputs],
    file?.rejected && [
      "Rejects",
      `${printable(file.rejected.path)} (${plural(file.rejected.conversations, "conversation")})`,
    ],
    stores.length > 0 && [
      "Store",
      `${stores.length === 1 ? printable(stores[0] ?? "") : plural(stores.length, "folder")} (${contents})`,
    ],
    onDisk &&
      !dryRun && [
        "Disk",
        `${total.diskBytes > 0 ? "+" : ""}${formatBytes(total.diskBytes)} net${stores.length > 0 ? ", store included" : ""}`,
      ],
  ];
  return [
    "",
    ...table(
      rows.filter((row) => Array.isArray(row)),
      "ll",
    ),
  ];
}

function fixLines({ path, fixes = [] }: FileReport, { style }: Screen): string[] {
  return fixes.map(
    ({ line, message, action, rule }) =>
      `${displayPath(path)}:${line}: ${style.green("fixed")}: ${printable(`${message}: ${action}`)} ${style.dim(`[${rule}]`)}`,
  );
}

export function remarkLines(report: Report, screen: Screen): string[] {
  const { files } = report;
  const notes = files.length === 1 ? (files[0]?.notes ?? []) : [];
  const warnings = [...new Set([...files.flatMap((file) => file.warnings), ...report.warnings])];
  const shown = [
    ...warnings.slice(0, 5),
    ...(warnings.length > 5 ? [`and ${warnings.length - 5} more; --json lists all`] : []),
  ];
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
  const title = file ? `${displayPath(file.path)} (${file.format})` : statusCounts(report);
  const fixes = done.flatMap((each) => fixLines(each, screen));
  const remarks = [
    ...(command === "repair" && fixes.length === 0 ? ["There was nothing to repair."] : []),
    ...(file ? findingLines(file.path, file.findings, 2, screen) : skippedLines(report, screen)),
    ...remarkLines(report, screen),
  ];
  const resumes = done.flatMap(({ resume }) => (resume ? [screen.style.bold(printable(resume))] : []));
  return [
    ...fixes,
    ...(fixes.length > 0 ? [""] : []),
    screen.style.bold(title),
    ...(policy ? wrap(`Policy ${printable(policy)}`, screen) : []),
    ...(file ? [] : fileRows(report, screen)),
    ...sizeLines(report, screen),
    ...savingLines(report, screen),
    ...placeLines(report),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
    ...(resumes.length > 0 ? [...(remarks.length > 0 ? [] : [""]), "Resume with:", ...resumes] : []),
  ];
}
