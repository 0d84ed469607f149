import { label, plural } from "../../text.js";
import { formatBytes, formatCount, formatShare } from "../numbers.js";
import { overBudgetText } from "../spread.js";
import { scopeOf } from "../summary.js";
import { bar, fit, fitPath, INDENT, type Screen, section, sideBySide, wrap } from "../terminal.js";
import { KINDS, type Report, type Size, type Spread, type Stats } from "../types.js";
import { displayPath, skippedLines } from "./findings.js";
import { remarkLines, summaryLines } from "./savings.js";

const TOOL_ROWS = 6;
const TOOL_CELLS = 24;
const BAR_CELLS = 6;
/** A terminal of the usual height has room for only this many of the largest results. */
const SHORT_SCREEN = { rows: 24, results: 3 };
const COST_NOTE =
  "Input cost (100% = never compacting) is a replay of the requests with ctxwin in the loop and a warm cache. It cannot see extra steps that a cut may cause.";

function spreadLines(spread: Spread, screen: Screen): string[] {
  const { conversations, tokens, overBudget } = spread;
  const heading = [`${formatCount(conversations)} conversations`, ...Object.keys(tokens)];
  const rows = conversations > 1 ? [["tokens in each", ...Object.values(tokens).map(formatCount)]] : [];
  const over = overBudgetText(spread);
  const paint = overBudget ? screen.style.yellow : screen.style.green;
  return [...section(heading, rows, "lrrrrrr", screen), ...(over ? [INDENT + paint(over)] : [])];
}

function chartLines(heading: string, values: (readonly [string, number])[], whole: number, screen: Screen): string[] {
  const most = Math.max(1, ...values.map(([, tokens]) => tokens));
  const rows = values
    .filter(([, tokens]) => tokens > 0)
    .map(([name, tokens]) => [
      name,
      formatCount(tokens),
      formatShare(tokens, whole),
      screen.style.cyan(bar(tokens / most, BAR_CELLS)),
    ]);
  return section([heading, "Tokens", "Share"], rows, "lrrl", screen);
}

function largestLines({ largest }: Stats, isBatch: boolean, screen: Screen): string[] {
  const isShort = screen.rows !== undefined && screen.rows <= SHORT_SCREEN.rows;
  const rows = (isShort ? largest.slice(0, SHORT_SCREEN.results) : largest).map(({ path = "", line, tool, tokens }) => [
    isBatch ? `${fitPath(displayPath(path), 40)}:${line}` : `line ${line}`,
    fit(label(tool), TOOL_CELLS),
    formatCount(tokens),
  ]);
  return section(["Largest results", "Tool", "Tokens"], rows, "llr", screen);
}

function unsentLines({ unsentBytes: { records, copies, history } }: Stats, size: Size, screen: Screen): string[] {
  const rows = Object.entries({ "logs and state": records, "copies for display": copies, "earlier history": history })
    .filter(([, bytes]) => bytes > 0)
    .map(([name, bytes]) => [name, formatBytes(bytes), formatShare(bytes, size.bytes)]);
  return section(["Not sent to the model", "Size", "Of file"], rows, "lrr", screen);
}

function presetLines({ presets, billNote }: Stats, size: Size, screen: Screen): string[] {
  const rows = presets.map(({ name, tokensSaved, bytesSaved, billShare }) => [
    `--preset ${name}`,
    `${formatCount(tokensSaved)} (${formatShare(tokensSaved, size.tokens)})`,
    `${formatBytes(bytesSaved)} (${formatShare(bytesSaved, size.bytes)})`,
    billShare === undefined ? "" : formatShare(billShare, 1),
  ]);
  const heading = ["ctxwin compact", "Would save tokens", "Would save bytes", billNote ? "Input cost" : ""];
  const note = billNote ? wrap(COST_NOTE, screen).map((line) => screen.style.dim(line)) : [];
  return [...section(heading, rows, "lrrr", screen), ...note];
}

export function statsLines(report: Report, screen: Screen): string[] {
  const { files, total } = report;
  const { stats, before } = total;
  if (!stats) return [];
  const kinds = KINDS.map((kind) => [kind, stats.kinds[kind]] as const);
  const tools = total.tools
    .slice(0, TOOL_ROWS)
    .map(({ name, tokens }) => [fit(label(name), TOOL_CELLS), tokens] as const);
  const remarks = [
    ...(total.errors > 0
      ? [`There ${total.errors === 1 ? "is" : "are"} ${plural(total.errors, "error")}, which "ctxwin validate" lists.`]
      : []),
    ...skippedLines(report, screen),
    ...remarkLines(report, screen),
  ];
  return [
    ...summaryLines(report, scopeOf(report), screen),
    ...(stats.spread ? spreadLines(stats.spread, screen) : []),
    ...sideBySide(
      chartLines("Content", kinds, before.tokens, screen),
      chartLines("Tool", tools, before.tokens, screen),
      screen,
    ),
    ...sideBySide(largestLines(stats, files.length > 1, screen), unsentLines(stats, before, screen), screen),
    ...presetLines(stats, before, screen),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
  ];
}
