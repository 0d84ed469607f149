import { label } from "../../text.js";
import { billRows } from "../bill.js";
import { describeChanges } from "../changes.js";
import { byLine, shownReason, shownSubject } from "../detail.js";
import { formatBytes, formatChange, formatCount, formatShare } from "../numbers.js";
import { baselineLines } from "../pretty/baseline.js";
import { displayPath, statusCounts, validationSentence } from "../pretty/findings.js";
import { overBudgetText } from "../spread.js";
import { clientTokens, type Scope, scopeOf, summaryOf } from "../summary.js";
import { type Detail, type FileReport, KINDS, type Report, type Size, type Spread, type Stats } from "../types.js";
import { bars, timelineChart } from "./chart.js";
import { type Content, html, Markup, tableSection } from "./markup.js";
import { STYLE } from "./style.js";

const TARGET_CHARS = 120;

function figures({ command }: Report, { total }: Scope): Content {
  const [context, { before, after }] = [clientTokens(total), total];
  const figure = (name: string, from: number, to: number, format: (value: number) => string): Content =>
    command === "stats" || command === "validate"
      ? html`<section><small>${name}</small><b>${format(from)}</b></section>`
      : html`<section><small>${name}</small><b>${formatChange(from, to)}</b>${format(from)} → ${format(to)}</section>`;
  const all = [
    context && figure("Tokens in the whole context", context.before, context.after, formatCount),
    figure(context ? "Tokens in the messages alone" : "Tokens", before.tokens, after.tokens, formatCount),
    figure("File size", before.bytes, after.bytes, formatBytes),
    figure("Messages", before.messages, after.messages, formatCount),
  ];
  return html`<div class="figures">${all}</div>`;
}

function toolTable({ total: { tools }, command }: Report): Content {
  const most = tools[0]?.tokens ?? 0;
  const compares = command !== "stats";
  const rows = tools.map(({ name, results, tokens, tokensSaved }) => [
    label(name),
    bars(tokens, tokens - tokensSaved, most),
    formatCount(results),
    formatCount(tokens),
    ...(compares ? [formatCount(tokens - tokensSaved)] : []),
  ]);
  return tableSection(
    "Tokens by tool, calls and results together",
    ["Tool", "", "Results", ...(compares ? ["Before", "After"] : ["Tokens"])],
    "llrrr",
    rows,
  );
}

function spreadTable(spread: Spread): Content {
  const { conversations, tokens, budget = tokens.max, overBudget } = spread;
  const over = overBudgetText(spread);
  const sentence = over && `Conversations ${over}.`;
  if (conversations === 1) return sentence && html`<section><p>${sentence}</p></section>`;
  const rows = Object.entries(tokens).map(([name, size]) => [
    name,
    bars(size, Math.min(size, budget), tokens.max),
    formatCount(size),
  ]);
  const title = `Tokens in each of ${formatCount(conversations)} conversations`;
  return tableSection(
    title,
    ["Percentile", "", "Tokens"],
    "llr",
    rows,
    overBudget ? `${sentence} Grey is the excess.` : sentence,
  );
}

function statsTables(stats: Stats, size: Size): Content {
  const most = Math.max(...Object.values(stats.kinds));
  const kinds = KINDS.filter((kind) => stats.kinds[kind] > 0).map((kind) => {
    const tokens = stats.kinds[kind];
    return [kind, bars(tokens, tokens, most), formatCount(tokens), formatShare(tokens, size.tokens)];
  });
  const largest = stats.largest.map(({ path = "", line, tool, tokens }) => [
    `${displayPath(path)}:${line}`,
    label(tool),
    formatCount(tokens),
  ]);
  const presets = stats.presets.map(({ name, tokensSaved, bytesSaved }) => [
    name,
    formatCount(tokensSaved),
    formatShare(tokensSaved, size.tokens),
    formatBytes(bytesSaved),
  ]);
  return [
    tableSection("Tokens by kind", ["Kind", "", "Tokens", "Share"], "llrr", kinds),
    tableSection("Largest results", ["Place", "Tool", "Tokens"], "llr", largest),
    tableSection("What each preset would save", ["Preset", "Tokens", "Share", "Bytes"], "lrrr", presets),
    tableSection(
      "Input cost when compacting as the agent runs",
      ["Preset", "Share of the cost without compacting", "Times it rewrites earlier turns"],
      "lrr",
      billRows(stats),
      stats.billNote,
    ),
  ];
}

function fileTable(files: readonly FileReport[]): Content {
  const rows = files.map(({ path, format, status, error, before, after }) => [
    displayPath(path),
    format,
    error ? `${status}: ${error}` : status,
    formatBytes(before.bytes),
    formatCount(before.tokens),
    formatCount(after.tokens),
    formatChange(before.tokens, after.tokens),
  ]);
  return tableSection("Files", ["File", "Format", "Status", "Size", "Tokens", "After", "Change"], "lllrrrr", rows);
}

function editTable(title: string, edits: Detail["edits"]): Content {
  const rows = byLine(edits).map((edit) => [
    edit.line,
    label(shownSubject(edit)),
    label((edit.target ?? "").replace(/\s+/g, " "), TARGET_CHARS),
    shownReason(edit),
    formatCount(edit.tokens),
    formatCount(edit.tokensSaved),
  ]);
  return tableSection(title, ["Line", "What", "About", "Reason", "Tokens", "Saved"], "rlllrr", rows);
}

/** One page that loads nothing and runs nothing. */
export function htmlPage(report: Report): string {
  const { files, total, command, settings, dryRun } = report;
  const [file] = files.length === 1 ? files : [];
  const title = file ? displayPath(file.path) : statusCounts(report);
  const scope = scopeOf(report);
  const { headline, details } =
    command === "validate" && file?.error === undefined
      ? { headline: validationSentence(report), details: [] }
      : summaryOf(report, scope);
  const isStats = command === "stats";
  const facts = [`ctxwin ${command}${dryRun ? " (dry run)" : ""}`, file?.format, settings].filter(Boolean).join(" · ");
  const remarks = [
    file?.error,
    ...baselineLines(report),
    ...(file?.notes ?? []),
    ...(file?.warnings ?? []),
    ...report.warnings,
  ].filter(Boolean);
  const changes = describeChanges(scope.changes, dryRun).map(({ text, tokensSaved }) => [
    text,
    tokensSaved === 0 ? "" : formatCount(tokensSaved),
  ]);
  const findings = files.flatMap(({ path, findings }) =>
    findings.map(({ line, severity, rule, message }) => [`${displayPath(path)}:${line}`, severity, rule, message]),
  );
  const fixes = (file?.fixes ?? []).map(({ line, rule, message, action }) => [line, rule, message, action]);
  const edits = dryRun ? "Edits that a real run would make" : "Edits made";
  // A dataset's rows do not add up to one context.
  const timeline = (file?.conversations ?? 1) > 1 ? undefined : file?.detail?.timeline;

  const body: Content = [
    scope.files.length > 0 && figures(report, scope),
    tableSection(dryRun ? "What would change" : "What changed", ["Change", "Tokens saved"], "lr", changes),
    total.stats?.spread && spreadTable(total.stats.spread),
    file ? timeline && timelineChart(timeline, isStats ? "after the balanced preset" : "after") : fileTable(files),
    toolTable(report),
    total.stats && statsTables(total.stats, total.before),
    remarks.length > 0 && html`<section><h2>Notes</h2>${remarks.map((remark) => html`<p>${remark}</p>`)}</section>`,
    tableSection("Findings", ["Place", "Severity", "Rule", "Message"], "llll", findings),
    tableSection(
      dryRun ? "Repairs that a real run would make" : "Repairs",
      ["Line", "Rule", "Fault", "Fix"],
      "rlll",
      fixes,
    ),
    file?.detail && editTable(isStats ? "Edits that the balanced preset would make" : edits, file.detail.edits),
    !file && files.map(({ path, edits: own = [] }) => editTable(`${edits} to ${displayPath(path)}`, own)),
  ];
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>ctxwin: ${title}</title><style>${new Markup(STYLE)}</style></head>
<body><header><h1>${headline}</h1>${details.map((text) => html`<p>${text}</p>`)}<p>${facts}</p></header><main>${body}</main></body></html>
`.text;
}
