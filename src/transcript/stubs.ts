import { escapeRegExp, headOf, label, plural, tailOf } from "../text.js";

// The text that ctxwin leaves in transcripts. Every later release must still recognise these forms.

const OPENING = "[ctxwin: ";
export const BARE_STUB = `${OPENING}removed]`;
export const GAP_NOTE = `${OPENING}earlier messages removed]`;
export const INTERRUPTED = `${OPENING}interrupted, no result was recorded]`;
export const NO_PROMPT = `${OPENING}the opening prompt was not recorded]`;
export const NO_TURN = `${OPENING}no message was recorded here]`;
export const NO_OUTPUT = `${OPENING}the tool failed without output]`;
export const NO_IMAGE = `${OPENING}an image was here, but its data was empty or damaged]`;
/** Stands for each moved input after the one that carries the pointer. */
export const ALSO_MOVED = `${OPENING}same]`;

export const PREVIEW_CHARS = 800;
/** Agents' file tools cut longer lines. */
const LONG_LINE_CHARS = 2000;
const MAX_STUB_CHARS = 16_000;
/** A remark of one line may follow the bracket. */
const STUB_LINE =
  /^\[ctxwin: (?:removed|\d+ (?:line|image)s?(?: and \d+ images?)? (?:discarded|removed, no file kept|moved to (.+?[0-9a-f]{12}\.\w{2,5})))\](?: .+)?$/;
const FOLD_NOTE = /^\[ctxwin: \d+ earlier tool calls? with output (?:moved to (.+?[0-9a-f]{12}\.txt)\. )?/;
const POINTER_DETAILS = "Output of ";
const INPUT_POINTER = /\[ctxwin: moved to ([^"]+?[0-9a-f]{12,64}\.txt)\]/g;
/** Longer prose counts as a paste. */
export const PASTE_CHARS = 8000;
const EXCERPT_CHARS = 1500;
const EXCERPT_LINE =
  /^\[ctxwin: only the start and end of this text are here\. All .+? moved to (.+?[0-9a-f]{12}\.txt)\]$/m;
const MEDIUM_NOTE = /^\[ctxwin: moved to (.+?[0-9a-f]{12}\.\w{2,5})\] This was .+, which the API refused\.$/;

/** A part in which an earlier run left pointers, with the text by which it is counted. */
export interface Pointing {
  text: string;
  pointers: string[];
}

/** What an earlier run left in place of a result. */
export interface Stub extends Pointing {
  line: string;
  hasPreview: boolean;
}

/** Where cut content goes. */
export interface Whereabouts {
  /** What pointers begin with, or null where no spill file is written. */
  prefix: string | null;
  /** No spill file is written, but the undo record has the content. */
  onlyInUndo?: boolean;
}

/** What is said of a result's content. */
export interface Moved {
  lines: number;
  images: number;
  files: readonly string[];
  /** The one line of it that the stub keeps. */
  remark?: string;
}

function noteText(text: string): string {
  return `${OPENING}${text}]`;
}

export const isOwnText = (text: string, at = 0): boolean => text.startsWith(OPENING, at);
export const holdsOwnText = (content: { includes(text: string): boolean }): boolean => content.includes(OPENING);

export function isNote(text: string): boolean {
  return text.length < MAX_STUB_CHARS && text.startsWith(OPENING) && text.endsWith("]");
}

export function summaryText(template: string, tool: string, count: number | string): string {
  return template.replace(/\{(count|tool)\}/g, (_, field) => (field === "count" ? String(count) : tool));
}

/** The note that stands for a tool's removed results. */
export const summaryNote = (template: string, tool: string, count: number | string): string =>
  noteText(summaryText(template, label(tool), count));

/** Gives the count in an earlier summary, or undefined for another note. */
export function summaryReader(template: string, tool: string): (note: string) => number | undefined {
  const pattern = new RegExp(`^${summaryNote(template, tool, "\0").split("\0").map(escapeRegExp).join("(\\d+)")}$`);
  return (note) => (pattern.test(note) ? Number(pattern.exec(note)?.[1] ?? 0) : undefined);
}

function fateOf(files: readonly string[], { prefix, onlyInUndo }: Whereabouts): string {
  if (prefix !== null) return `moved to ${files.map((file) => prefix + file).join(", ")}`;
  return onlyInUndo ? "removed, no file kept" : "discarded";
}

export function stubLine({ lines, images, files, remark }: Moved, where: Whereabouts): string {
  const counts = [
    lines > 0 || images === 0 ? [plural(lines, "line")] : [],
    images > 0 ? [plural(images, "image")] : [],
  ];
  return noteText(`${counts.flat().join(" and ")} ${fateOf(files, where)}`) + (remark ? ` ${remark}` : "");
}

export const inputPointer = (file: string, where: Whereabouts): string => noteText(fateOf([file], where));

/** A report in the past tense with no call syntax, so that a model has nothing to copy in place of a real call. */
export function foldNote(calls: number, file: string, where: Whereabouts, uses: string): string {
  return noteText(`${plural(calls, "earlier tool call")} with output ${fateOf([file], where)}. They used ${uses}`);
}

export const isFoldNote = (text: string): boolean => isNote(text) && FOLD_NOTE.test(text);

/** The final newline keeps it from reading as a note, which a pass may remove. */
export const quotedResult = (text: string): string =>
  `${noteText("this tool result holds the user's words, and is quoted because it has no call of its own")}\n${text.replace(/^/gm, "> ")}\n`;

export const mediumNote = (pointer: string, what: string): string =>
  `${pointer} This was ${what}, which the API refused.`;

export function excerptText(whole: string, lines: number, pointer: string): string {
  const size = `${whole.length} characters in ${plural(lines, "line")}`;
  const line = noteText(`only the start and end of this text are here. All ${size} moved to ${pointer}`);
  return `${headOf(whole, EXCERPT_CHARS)}\n${line}\n${tailOf(whole, EXCERPT_CHARS)}`;
}

/** Prose that merely quotes a pointer is not ctxwin's, and must stay as it is. */
export function parseProseStub(text: string): Pointing | undefined {
  if (text.length > MAX_STUB_CHARS || !text.includes(OPENING)) return undefined;
  const match = isFoldNote(text) ? FOLD_NOTE.exec(text) : (MEDIUM_NOTE.exec(text) ?? EXCERPT_LINE.exec(text));
  return match ? { text, pointers: match[1] === undefined ? [] : [match[1]] } : undefined;
}

export function parseInputStub(text: string): Pointing | undefined {
  if (!text.includes(OPENING)) return undefined;
  return { text, pointers: Array.from(text.matchAll(INPUT_POINTER), (match) => match[1] as string) };
}

/** In one sweep, since a new pointer may hold an old one. */
export function movePointers(text: string, moves: ReadonlyMap<string, string>): string {
  if (moves.size === 0) return text;
  return text.replace(new RegExp([...moves.keys()].map(escapeRegExp).join("|"), "g"), (old) => moves.get(old) ?? old);
}

/**
 * The pointer for an oversized result: its stub, then details and a preview, so that ageing it is keeping
 * its first line. Undefined where even the stub would be no shorter than the result.
 */
export function pointerText(
  moved: Moved & { tool: string; id?: string; chars: number; ends?: [string, string] },
  where: Whereabouts,
  maxChars: number,
): string | undefined {
  const { tool, id, chars, ends: [head, tail] = ["", ""] } = moved;
  const line = stubLine(moved, where);
  const source = `${label(tool)}${id ? ` (call ${label(id)})` : ""}`;
  const advice =
    where.prefix === null
      ? `${where.onlyInUndo ? "There is no file to read" : "It was not stored"}: only this preview is left.`
      : `Read the file a range of ${chars > moved.lines * LONG_LINE_CHARS ? "bytes at a time (offset and limit; its lines are long)" : "lines at a time (offset and limit)"}, or search it.`;
  const details = `${line}\n${POINTER_DETAILS}${source}, ${chars} characters. ${advice}`;
  const framed = (head: string, tail: string): string => `${details}\n--- head ---\n${head}\n--- tail ---\n${tail}`;
  const room = Math.min(PREVIEW_CHARS, Math.floor((maxChars - framed("", "").length) / 2));
  const candidates = [room > 0 ? framed(headOf(head, room), tailOf(tail, room)) : details, line];
  return candidates.find((candidate) => candidate.length < chars);
}

export function parseStub(text: string): Stub | undefined {
  if (!text.startsWith(OPENING) || text.length > MAX_STUB_CHARS) return undefined;
  const [line = "", details] = text.split("\n", 2);
  const match = STUB_LINE.exec(line);
  if (!match || (details !== undefined && !details.startsWith(POINTER_DETAILS))) return undefined;
  const pointers = match[1]?.split(/(?<=[0-9a-f]{12}\.\w{2,5}), /) ?? [];
  return { text, line, pointers, hasPreview: details !== undefined };
}
