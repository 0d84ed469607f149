import { CtxwinError } from "../errors.js";
import { readPlain } from "../io/paths.js";
import { sliceOf } from "../io/source.js";
import { SpillFinder } from "../store/locate.js";
import { type Undone, undoRecord } from "../store/restore.js";
import { countLines } from "../text.js";
import { extensionOf } from "../transcript/spill-names.js";
import { lookupFor } from "./restore.js";
import type { Run } from "./run.js";
import { contextFor, readerFor } from "./run.js";
import { cutBetween, type ShownPart, shownPartsOf } from "./shown-parts.js";

/** Something that was cut from a transcript. */
export interface CutItem {
  /** The line of its stub or note, or else of what followed it. */
  line: number;
  kind: Exclude<ShownPart["kind"], "note"> | "folded calls";
  tool?: string;
  target?: string;
  /** Where the content was found. With `nowhere`, the stub is all that is left. */
  source: "undo" | "spill" | "nowhere";
  lines?: number;
  chars?: number;
  /** Under a pattern: the lines that match, each with its number in the item. */
  matches?: { line: number; text: string }[];
  /** Given where its line was asked for. */
  content?: string;
}

export interface Query {
  line?: number;
  pattern?: RegExp;
}

interface Shown {
  items: CutItem[];
  warnings: string[];
}

const isStub = ({ part }: ShownPart): boolean => "stub" in part && part.stub !== undefined;

/** The item for a part, or none if the query excludes it. Content is included only if it was asked for. */
function itemOf(shownPart: ShownPart, source: CutItem["source"], read: () => string, query: Query): CutItem[] {
  const { part, line } = shownPart;
  if (query.line !== undefined && query.line !== line) return [];
  const call = part.kind === "result" ? part.call : part.kind === "call" ? part : undefined;
  const kind = shownPart.kind === "note" ? "folded calls" : shownPart.kind;
  const item: CutItem = { line, kind, tool: "tool" in part ? part.tool : undefined, target: call?.target, source };
  if (source === "nowhere") return query.pattern ? [] : [item];
  const text = read();
  const sized = { ...item, lines: countLines(text), chars: text.length };
  const { pattern } = query;
  if (!pattern) return [query.line === undefined ? sized : { ...sized, content: text }];
  const matches = text.split(/\r?\n/).flatMap((text, index) => (pattern.test(text) ? [{ line: index + 1, text }] : []));
  return matches.length > 0 ? [{ ...sized, matches }] : [];
}

function fromSpills(shownPart: ShownPart, spills: SpillFinder, query: Query): CutItem[] {
  const pointers = "stub" in shownPart.part ? (shownPart.part.stub?.pointers ?? []) : [];
  const paths = pointers.flatMap((pointer) => spills.find(pointer) ?? []);
  const textAt = (path: string): string =>
    extensionOf(path) === "txt" ? (readPlain(path)?.toString() ?? "") : `(image: ${path})`;
  return itemOf(shownPart, paths.length > 0 ? "spill" : "nowhere", () => paths.map(textAt).join("\n"), query);
}

/**
 * Lists what was cut. Undo records hold everything, so they are used first. Spill files cover stubs that have no
 * record.
 */
export async function show(run: Run, query: Query): Promise<Shown> {
  const { job, settings, input, progress } = run;
  const shown: Shown = { items: [], warnings: [] };
  const reader = readerFor(job.path, settings, progress, contextFor(job.path, settings), "plan");
  const spills = new SpillFinder(job.path, settings.spillDir);
  const opened: Undone[] = [];
  let lookup = lookupFor(run);
  let shownParts = await shownPartsOf(reader, input.source);
  const runs: CutItem[][] = [];
  try {
    for (let undone = await undoRecord(lookup); undone.kind === "undone"; undone = await undoRecord(lookup)) {
      opened.push(undone);
      // What was appended is left out, since it can repeat the stubs.
      lookup = { ...undone.previous, source: sliceOf(undone.source, 0, undone.source.size - undone.tailBytes) };
      const before = await shownPartsOf(reader, lookup.source);
      const outputBytes = undone.compacted.size;
      const written = shownParts.filter(({ part }) => part.row.start < outputBytes);
      const cut = cutBetween(before, written).filter((shownPart) => shownPart.kind !== "note" && !isStub(shownPart));
      runs.unshift(cut.flatMap((shownPart) => itemOf(shownPart, "undo", shownPart.text, query)));
      shownParts = before;
    }
  } catch (error) {
    if (!(error instanceof CtxwinError)) throw error;
    shown.warnings.push(`An undo record could not be used, so the list may lack items: ${error.message}`);
  } finally {
    for (const undone of opened) undone.close();
  }
  const stubs = shownParts.filter(isStub).flatMap((shownPart) => fromSpills(shownPart, spills, query));
  shown.items = [...stubs, ...runs.flat()].sort((a, b) => a.line - b.line);
  return shown;
}
