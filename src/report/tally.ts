import { addNumbers, ensure, memoised, sumOf } from "../collections.js";
import type { Fix, Repair } from "../engine/repair.js";
import { type Plan, tokensSavedBy } from "../passes/plan.js";
import { PLAIN_FORMAT } from "../reading/formats.js";
import type { Transcript } from "../reading/outline-builder.js";
import type { Finding } from "../rules/check.js";
import { clientScaleOf } from "../transcript/client-scale.js";
import { type Edit, isReplacement } from "../transcript/edits.js";
import { bindsThinking } from "../transcript/open-turn.js";
import { type Message, type Outline, totalTokens } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { unfinishedTurnStart } from "../transcript/turns.js";
import { addChange, type Changes, changeKindOf, mergeChanges } from "./changes.js";
import { addDetail, mergeDetail } from "./detail.js";
import {
  type ContextSize,
  type Detail,
  emptySize,
  type HowRead,
  KINDS,
  type Kind,
  type PassSaving,
  type Summary,
  type ToolSaving,
} from "./types.js";

const REPAIR = "repair";
const isForUnknownModel = ({ endpoint }: Outline): boolean => bindsThinking(endpoint) === undefined;

const partsOfOpenTurn = memoised(
  ({ messages }: Outline) => new Set(messages.slice(unfinishedTurnStart(messages)).flatMap(({ parts }) => parts)),
);

const PART_KINDS = { call: "tool inputs", result: "tool results", reasoning: "reasoning", media: "images" } as const;

function kindOf(part: Part, { role }: Message): Kind {
  if (part.kind !== "text") return PART_KINDS[part.kind];
  return role === "assistant" ? "replies" : role === "system" || role === "context" ? "system" : "prompts";
}

export const noTokensByKind = (): Record<Kind, number> =>
  Object.fromEntries(KINDS.map((kind) => [kind, 0])) as Record<Kind, number>;
export const byTokens = (a: ToolSaving, b: ToolSaving): number => b.tokens - a.tokens || (a.name < b.name ? -1 : 1);

/** The data of a tally, which is all that arrives when another thread sends one. */
export class Counts {
  readonly before = emptySize();
  readonly after = emptySize();
  readonly kinds = noTokensByKind();
  conversations = 0;
  /** How many of them have errors, or cannot fit the budget. */
  refused = 0;
  readonly findings: Finding[] = [];
  readonly fixes: Fix[] = [];
  readonly notes: string[] = [];
  results = 0;
  stubs = 0;
  readonly context: ContextSize = { before: 0, after: 0 };
  /** How many conversations record their usage, but too seldom to show how the client counts. */
  unscaled = 0;
  invalidatedReasoning = 0;
  /** How many of those went only because the model is not known. */
  reasoningOfUnknownModel = 0;
  /** For that reason, some went from a turn that is still in its tool loop. */
  reachedOpenTurn = false;
  /** Skills and rule files that a budget had to move. */
  movedInstructions = 0;
  readonly howRead: HowRead = {};
  readonly formats = new Set<string>();
  /** How many rows were left whole for the sake of each column. */
  readonly keptWhole = new Map<string, number>();
  readonly passes = new Map<string, PassSaving>();
  readonly changes: Changes = new Map();
  readonly tools = new Map<string, ToolSaving>();

  readonly detail: Detail | undefined;

  constructor(withDetail = false) {
    if (withDetail) this.detail = { timeline: [], edits: [] };
  }
}

/** Adds up the figures of a file's conversations. */
export class Tally extends Counts {
  /** Adds the conversations that follow its own. */
  merge(later: Counts): void {
    addNumbers<Counts>(this, later);
    for (const key of ["before", "after", "kinds", "context"] as const) addNumbers(this[key], later[key]);
    for (const pass of later.passes.values()) addNumbers(this.pass(pass.name), pass);
    mergeChanges(this.changes, later.changes);
    for (const tool of later.tools.values()) addNumbers(this.#tool(tool.name), tool);
    for (const finding of later.findings) this.findings.push(finding);
    for (const fix of later.fixes) this.fixes.push(fix);
    this.notes.push(...later.notes);
    for (const [column, rows] of later.keptWhole) this.addKeptWhole(column, rows);
    for (const format of later.formats) this.formats.add(format);
    this.reachedOpenTurn ||= later.reachedOpenTurn;
    Object.assign(this.howRead, { ...later.howRead, ...this.howRead });
    if (this.detail && later.detail) mergeDetail(this.detail, later.detail);
  }

  #tool(name: string): ToolSaving {
    return this.tools.get(name) ?? ensure(this.tools, name, () => ({ name, results: 0, tokens: 0, tokensSaved: 0 }));
  }

  pass(name: string): PassSaving {
    return ensure(this.passes, name, () => ({ name, edits: 0, tokensSaved: 0 }));
  }

  addKeptWhole(column: string, rows = 1): void {
    this.keptWhole.set(column, (this.keptWhole.get(column) ?? 0) + rows);
  }

  addInput({ format, outline, messagesAt, mixedBy }: Transcript): void {
    if (messagesAt) this.howRead.messagesAt ??= messagesAt;
    if (format.textCalls) this.howRead.textCalls ??= format.textCalls;
    if (format.bareResults) this.howRead.bareResults = true;
    if (mixedBy) this.howRead.mixedBy = mixedBy;
    this.conversations++;
    this.formats.add(format.name);
    this.before.tokens += totalTokens(outline);
    this.context.before += outline.recordedUsage;
    this.context.after += outline.recordedUsage;
    this.before.messages += outline.messages.length;
    this.kinds.system += outline.fixedTokens;
    for (const message of outline.messages) {
      for (const part of message.parts) {
        this.kinds[kindOf(part, message)] += part.tokens;
        if (part.kind === "call" || part.kind === "result") this.#tool(part.tool).tokens += part.tokens;
        if (part.kind !== "result") continue;
        this.#tool(part.tool).results++;
        this.results++;
        if (part.stub) this.stubs++;
      }
    }
  }

  /** The input that was added is the repaired one, so this also puts back what repair changed of its size. */
  addRepair({ fixes, edits, before, after }: Repair): void {
    if (fixes.length === 0) return;
    const change = (size: (outline: Outline) => number): number => sumOf(before, size) - sumOf(after, size);
    const tokensSaved = change(totalTokens);
    this.before.tokens += tokensSaved;
    this.before.messages += change(({ messages }) => messages.length);
    addNumbers(this.pass(REPAIR), { name: REPAIR, edits: fixes.length, tokensSaved });
    addChange(this.changes, "fixed", fixes.length, tokensSaved);
    const invalidated = edits.filter(({ reason }) => reason.kind === "invalidated").length;
    this.invalidatedReasoning += invalidated;
    if (before.some(isForUnknownModel)) this.reasoningOfUnknownModel += invalidated;
    for (const fix of fixes) this.fixes.push(fix);
  }

  /** For edits of whole records, which save no tokens: gives a function that credits their pass with a record's bytes. */
  bytesCounter(plans: Iterable<Plan>): ((record: Row, bytesGained: number) => void) | undefined {
    const passes = new Map<Row, PassSaving>();
    for (const { edits } of plans)
      for (const edit of edits) if ("row" in edit) passes.set(edit.row, this.pass(edit.pass));
    if (passes.size === 0) return undefined;
    return (record, bytesGained) => {
      const pass = passes.get(record);
      if (pass) pass.bytesSaved = (pass.bytesSaved ?? 0) - bytesGained;
    };
  }

  addOutput(source: Outline, { edits, outline }: Plan): void {
    if (source.recordedUsage > 0 && !clientScaleOf(source)) this.unscaled++;
    if (this.detail) addDetail(this.detail, source, { edits, outline });
    this.after.tokens += totalTokens(outline);
    this.after.messages += outline.messages.length;
    for (const edit of edits) {
      const pass = this.pass(edit.pass);
      pass.edits++;
      pass.tokensSaved += tokensSavedBy(edit);
      addChange(this.changes, changeKindOf(edit), 1, tokensSavedBy(edit));
      this.#creditTools(edit);
      if (edit.op === "set-usage") this.context.after -= source.recordedUsage - edit.tokens;
      if (edit.reason.kind === "instructions") this.movedInstructions++;
      if (edit.op !== "remove" || edit.reason.kind !== "invalidated") continue;
      this.invalidatedReasoning++;
      if (!isForUnknownModel(source)) continue;
      this.reasoningOfUnknownModel++;
      this.reachedOpenTurn ||= edit.parts.some((part) => partsOfOpenTurn(source).has(part));
    }
  }

  #creditTools(edit: Edit): void {
    if (isReplacement(edit) && "tool" in edit.part) this.#tool(edit.part.tool).tokensSaved += tokensSavedBy(edit);
    for (const part of edit.op === "remove" ? edit.parts : []) {
      if (part.kind === "call" || part.kind === "result") this.#tool(part.tool).tokensSaved += part.tokens;
    }
  }

  /** The size that a trigger is compared with. */
  get triggerSize(): number {
    return (this.context.before || this.before.tokens) / this.conversations;
  }

  figures(): Pick<
    Summary,
    "format" | "context" | "before" | "after" | "passes" | "tools" | "findings" | keyof HowRead
  > {
    // In a dataset, a row without calls says nothing of the format.
    const formats = [...this.formats];
    const format = formats.find((name) => name !== PLAIN_FORMAT.name) ?? formats[0] ?? "";
    const tools = [...this.tools.values()].filter(({ name }) => name !== "").sort(byTokens);
    const context = this.context.before > 0 ? { context: this.context } : {};
    return {
      format,
      ...this.howRead,
      ...context,
      before: this.before,
      after: this.after,
      // Repair runs first, though the first conversation may not have needed it.
      passes: [...this.passes.values()].sort((a, b) => Number(b.name === REPAIR) - Number(a.name === REPAIR)),
      tools,
      findings: this.findings,
    };
  }
}
