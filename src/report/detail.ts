import { sumOf } from "../collections.js";
import { type Plan, tokensSavedBy } from "../passes/plan.js";
import type { Edit, Reason } from "../transcript/edits.js";
import { firstPart, type Outline, tokensOf } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { isOwnText } from "../transcript/stubs.js";
import type { Detail, ExplainedEdit } from "./types.js";

const REASONS: { [Kind in Reason["kind"]]: string | ((reason: Reason & { kind: Kind }) => string) } = {
  stale: ({ keepLast, ofTool }) => `older than the last ${keepLast}${ofTool ? " of this tool" : ""}`,
  oversized: ({ chars }) => `longer than ${chars} characters`,
  window: ({ messages }) => `before the last ${messages} messages`,
  usage: ({ from, to }) => `recorded usage lowered from ${from} to ${to}`,
  fix: ({ rule }) => rule,
  budget: "to fit the budget",
  "old-inputs": "large arguments of an old call",
  "old-reasoning": "old reasoning",
  invalidated: "signed before an edit",
  folded: "folded into a note",
  "fold-note": "stands for the folded calls",
  "turns-note": "stands for the removed turns",
  instructions: "to fit the budget, as the last resort",
  "read-gone": "refers to a read that was cut",
  "skill-reloaded": "the skill was loaded again later",
  leftover: "led only to removed calls",
  summary: "summary of removed results",
  "old-summary": "summary brought up to date",
  alternation: "roles must alternate",
  "system-order": "a system message must follow a user turn",
  citation: "what it cites was cut or renumbered",
  "cache-point": "the block that it marked has gone",
  "moved-output": "the output is in another folder",
  unsent: "never sent to the model",
  history: "no longer sent",
  "display-copy": "display copy of a result",
};

function reasonText(reason: Reason): string {
  const words = REASONS[reason.kind] as string | ((reason: Reason) => string);
  return typeof words === "string" ? words : words(reason);
}

/** Programs read the JSON report's reasons, so the few that are too terse for a person are reworded only for show. */
const PLAINER_REASONS = new Map([
  [reasonText({ kind: "invalidated" }), "invalid after a cut"],
  [reasonText({ kind: "folded" }), "old; listed in a note"],
  [reasonText({ kind: "fold-note" }), "lists removed calls"],
  [reasonText({ kind: "turns-note" }), "marks removed turns"],
  [reasonText({ kind: "leftover" }), "its calls are removed"],
]);

export const shownReason = ({ reason }: ExplainedEdit): string => PLAINER_REASONS.get(reason) ?? reason;

/** What was edited, in a user's words. */
export function shownSubject({ subject, tool, pass }: ExplainedEdit): string {
  if (isOwnText(subject)) return "new note";
  if (pass === "usage") return "context size";
  if (subject === "record") return "log record";
  return subject === `${tool} result, ${tool} call` ? `${tool} call, result` : subject;
}

function describe(part: Part): string {
  return part.kind === "call" || part.kind === "result" ? `${part.tool} ${part.kind}` : part.kind;
}

function subjectOf(edit: Edit): { row?: Row; subject: string } {
  if ("part" in edit) return { row: edit.part.row, subject: describe(edit.part) };
  if (edit.op === "remove")
    return { row: edit.parts[0]?.row, subject: [...new Set(edit.parts.map(describe))].join(", ") };
  if (edit.op === "insert") return { row: edit.anchor.row, subject: edit.message.note ?? "new result" };
  return edit.op === "set-usage" ? { subject: "usage figure" } : { row: edit.row, subject: "record" };
}

export const byLine = (edits: readonly ExplainedEdit[]): ExplainedEdit[] =>
  edits.toSorted((a, b) => (a.line ?? Number.MAX_SAFE_INTEGER) - (b.line ?? Number.MAX_SAFE_INTEGER));

/** Adds one conversation. In a dataset the timeline runs on through all of them. */
export function addDetail(detail: Detail, source: Outline, plan: Plan): void {
  const keptByRow = new Map<Row, number>();
  for (const message of plan.outline.messages) {
    for (const part of message.parts)
      keptByRow.set(part.row, (keptByRow.get(part.row) ?? 0) + tokensOf(plan.outline, part));
  }
  let [, before, after] = detail.timeline.at(-1) ?? [0, 0, 0];
  before += source.fixedTokens;
  after += source.fixedTokens;
  for (const message of source.messages) {
    before += sumOf(message.parts, (part) => part.tokens);
    after += sumOf(new Set(message.parts.map(({ row }) => row)), (row) => keptByRow.get(row) ?? 0);
    detail.timeline.push([firstPart(message).row.line, before, after]);
  }
  for (const edit of plan.edits) {
    const { row, subject } = subjectOf(edit);
    const parts = "part" in edit ? [edit.part] : edit.op === "remove" ? edit.parts : [];
    const use = parts.find((part) => part.kind === "call" || part.kind === "result");
    detail.edits.push({
      line: row?.line,
      pass: edit.pass,
      subject,
      tool: use?.tool,
      target: (use?.kind === "result" ? use.call : use)?.target,
      tokens: sumOf(parts, (part) => part.tokens),
      tokensSaved: tokensSavedBy(edit),
      reason: reasonText(edit.reason),
    });
  }
}

/** Adds the conversations that follow those of `detail`. */
export function mergeDetail(detail: Detail, later: Detail): void {
  const [, before, after] = detail.timeline.at(-1) ?? [0, 0, 0];
  for (const point of later.timeline) detail.timeline.push([point[0], before + point[1], after + point[2]]);
  for (const edit of later.edits) detail.edits.push(edit);
}
