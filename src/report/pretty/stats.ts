import { label, plural } from "../../text.js";
import { billRows } from "../bill.js";
import { formatBytes, formatCount, formatShare } from "../numbers.js";
import { overBudgetText } from "../spread.js";
import { bar, fitPath, INDENT, type Screen, section, wrap } from "../terminal.js";
import { KINDS, type Report, type Spread } from "../types.js";
import { displayPath, skippedLines, statusCounts } from "./findings.js";
import { remarkLines } from "./savings.js";

const TOOL_ROWS = 6;
const BAR_CELLS = 30;

function spreadLines(spread: Spread, screen: Screen): string[] {
  const { conversations, tokens, overBudget } = spread;
  const heading = [`${formatCount(conversations)} conversations`, ...Object.keys(tokens)];
  const rows = conversations > 1 ? [["tokens in each", ...Object.values(tokens).map(formatCount)]] : [];
  const over = overBudgetText(spread);
  const paint = overBudget ? screen.style.yellow : screen.style.green;
  return [...section(heading, rows, "lrrrrrr", screen), ...(over ? [INDENT + paint(over)] : [])];
}

export function statsLines(report: Report, screen: Screen): string[] {
  const { files, total, tokenizer } = report;
  const { stats, before } = total;
  if (!stats) return [];
  const [file] = files.length === 1 ? files : [];
  const chart = (heading: string, values: readonly (readonly [string, number])[]): string[] => {
    const most = Math.max(1, ...values.map(([, tokens]) => tokens));
    const rows = values
      .filter(([, tokens]) => tokens > 0)
      .map(([name, tokens]) => [
        name.padEnd(14),
        formatCount(tokens).padStart(9),
        formatShare(tokens, before.tokens),
        screen.style.cyan(bar(tokens / most, BAR_CELLS)),
      ]);
    return section([heading, "Tokens", "Share"], rows, "lrrl", screen);
  };
  const largest = stats.largest.map(({ path = "", line, tool, tokens }) => [
    file ? `line ${line}` : `${fitPath(displayPath(path), 40)}:${line}`,
    label(tool, 24),
    formatCount(tokens),
  ]);
  const { records, copies, history } = stats.unsentBytes;
  const unsent = Object.entries({
    "progress, logs and state": records,
    "display copies": copies,
    "history no longer sent": history,
  })
    .filter(([, bytes]) => bytes > 0)
    .map(([name, bytes]) => [name, formatBytes(bytes), formatShare(bytes, before.bytes)]);
  const presets = stats.presets.map(({ name, tokensSaved, bytesSaved }) => [
    name,
    formatCount(tokensSaved),
    formatShare(tokensSaved, before.tokens),
    formatBytes(bytesSaved),
    formatShare(bytesSaved, before.bytes),
  ]);
  const remarks = [
    ...(total.errors > 0
      ? [`There ${total.errors === 1 ? "is" : "are"} ${plural(total.errors, "error")}, which "ctxwin validate" lists.`]
      : []),
    ...skippedLines(report, screen),
    ...remarkLines(report, screen),
  ];
  return [
    screen.style.bold(file ? `${displayPath(file.path)} (${file.format})` : statusCounts(report)),
    `${formatCount(before.tokens)} tokens (${tokenizer}) in ${formatCount(before.messages)} messages, ${formatBytes(before.bytes)}`,
    ...(stats.spread ? spreadLines(stats.spread, screen) : []),
    ...chart(
      "Kind",
      KINDS.map((kind) => [kind, stats.kinds[kind]]),
    ),
    ...chart(
      "Tool",
      total.tools.slice(0, TOOL_ROWS).map(({ name, tokens }) => [label(name, 24), tokens]),
    ),
    ...section(["Largest results", "Tool", "Tokens"], largest, "llr", screen),
    ...section(["Never reaches the model", "Bytes", "Share"], unsent, "lrr", screen),
    ...section(["Preset would save", "Tokens", "", "Bytes"], presets, "lrrrr", screen),
    ...section(["Input bill in a loop", "Of uncompacted", "Cuts"], billRows(stats), "lrr", screen),
    ...(stats.billNote ? ["", ...wrap(stats.billNote, screen)] : []),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
  ];
}
