import { escapeRegExp, headOf, label, plural, tailOf } from "../text.js";
import { LONG_LINE_CHARS } from "./pageable.js";

// The text that ctxwin leaves in transcripts. Every later release must still recognise these forms.

const OPENING = "[ctxwin: ";
export const BARE_STUB = `${OPENING}removed]`;
export const READ_GONE = `${BARE_STUB} The file was the same as at an earlier read, which has since been cut. Read its spill file, or the file again.`;
export const GAP_NOTE = `${OPENING}earlier messages removed]`;
export const INTERRUPTED = `${OPENING}interrupted, no result was recorded]`;
export const NO_PROMPT = `${OPENING}the opening prompt was not recorded]`;
export const NO_TURN = `${OPENING}no message was recorded here]`;
export const NO_OUTPUT = `${OPENING}the tool failed without output]`;
export const NO_IMAGE = `${OPENING}an image was here, but its data was empty or damaged]`;
/** When several values move to one file, the first gets the pointer and the others get this. */
export const ALSO_MOVED = `${OPENING}same]`;

export const PREVIEW_CHARS = 800;
const MAX_STUB_CHARS = 16_000;
/** A remark of one line may follow the bracket. */
const STUB_LINE =
  /^\[ctxwin: (?:removed|\d+ (?:line|image)s?(?: and \d+ images?)? (?:discarded|removed, no file kept|moved to (.+?[0-9a-f]{12}\.\w{2,5})))\]( .+)?$/;
const FOLD_NOTE = /^\[ctxwin: \d+ earlier tool calls? with output (?:moved to (.+?[0-9a-f]{12}\.txt)\. )?/;
const TURNS_NOTE = /^\[ctxwin: earlier messages moved to (.+?[0-9a-f]{12}\.txt)(?:\. They left jobs.+)?\]$/;
const JOBS_LEFT = ". They left jobs, which may have ended since: ";
/** Remarks that do not mean a failure. Any other does, since earlier releases wrote a bare error line. */
const OTHER_REMARK = /^(?: Full output: .*| The file was the same .*)?$/;
const JOB_REMARK = /^ Left a job: (.+?)\.(?= |$)/;
const POINTER_DETAILS = "Output of ";
const INPUT_POINTER = /\[ctxwin: moved to ([^"]+?[0-9a-f]{12,64}\.txt)\]/g;
/** Longer prose counts as a paste. */
export const PASTE_CHARS = 8000;
const EXCERPT_CHARS = 1500;
const EXCERPT_LINE =
  /^\[ctxwin: only the start and end of this text are here\. All .+? moved to (.+?[0-9a-f]{12}\.txt)\]$/m;
const MEDIUM_NOTE = /^\[ctxwin: moved to (.+?[0-9a-f]{12}\.\w{2,5})\] This was .+, which the API refused\.$/;

/** A part in which an earlier run left pointers, with the text by which it is counted. */
export interface TextWithPointers {
  text: string;
  pointers: string[];
}

/** What an earlier run left in place of a result. */
export interface Stub extends TextWithPointers {
  line: string;
  /** It has more than its first line: a preview, a file's declarations, or images that were yet to be seen. */
  hasPreview: boolean;
  outcome?: Outcome;
}

/** What a stub keeps of a result, because the model could not tell or ask for it again. */
export interface Outcome {
  failure?: { exitCode?: number; line: string };
  /** The client's words for a job that went on running, with its id. */
  job?: string;
  /** Where the client has put the whole output. */
  fullOutput?: string;
}

/** Where cut content goes, which decides what a stub says. */
export interface SpillLocation {
  /** What pointers begin with, or null where no spill file is written. */
  prefix: string | null;
  /** No spill file is written, but the undo record has the content. */
  onlyInUndo?: boolean;
}

/** The facts about a result that its stub states. */
export interface MovedContent {
  lines: number;
  images: number;
  files: readonly string[];
  outcome?: Outcome;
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

function destinationText(files: readonly string[], { prefix, onlyInUndo }: SpillLocation): string {
  if (prefix !== null) return `moved to ${files.map((file) => prefix + file).join(", ")}`;
  return onlyInUndo ? "removed, no file kept" : "discarded";
}

/** What follows a stub's bracket. */
export function remarkOn({ failure, job, fullOutput }: Outcome = {}): string {
  const code = failure?.exitCode === undefined ? "" : ` with exit code ${failure.exitCode}`;
  const remarks = [
    job && ` Left a job: ${job}.`,
    failure && ` Failed${code}${failure.line ? `: ${failure.line}` : "."}`,
    fullOutput && ` Full output: ${fullOutput}`,
  ];
  return remarks.filter(Boolean).join("");
}

/** Reads back from a stub's remark what a fold note needs: whether the call failed, and any job that it left. */
function outcomeIn(remark: string): Outcome | undefined {
  const [failure, job] = [!OTHER_REMARK.test(remark.replace(JOB_REMARK, "")), JOB_REMARK.exec(remark)?.[1]];
  return failure || job ? { failure: failure ? { line: "" } : undefined, job } : undefined;
}

export function stubLine({ lines, images, files, outcome }: MovedContent, where: SpillLocation): string {
  const counts = [
    lines > 0 || images === 0 ? [plural(lines, "line")] : [],
    images > 0 ? [plural(images, "image")] : [],
  ];
  return noteText(`${counts.flat().join(" and ")} ${destinationText(files, where)}`) + remarkOn(outcome);
}

export const inputPointer = (file: string, where: SpillLocation): string => noteText(destinationText([file], where));

/** A fold's note. It has no call syntax, because a model might imitate that in place of making a real call. */
export function foldNote(calls: number, file: string, where: SpillLocation, uses: string): string {
  return noteText(
    `${plural(calls, "earlier tool call")} with output ${destinationText([file], where)}. They used ${uses}`,
  );
}

/** Stands for the turns that a budget dropped. */
export function turnsNote(file: string, { prefix }: SpillLocation, jobs: readonly string[]): string {
  const place = prefix === null ? "removed" : `moved to ${prefix}${file}`;
  return noteText(`earlier messages ${place}${jobs.length > 0 ? JOBS_LEFT + jobs.join("; ") : ""}`);
}

export const isFoldNote = (text: string): boolean => isNote(text) && FOLD_NOTE.test(text);

/** A result as a quotation. It ends in a newline so that `isNote` is false for it, since passes may remove notes. */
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
export function parseProseStub(text: string): TextWithPointers | undefined {
  if (text.length > MAX_STUB_CHARS || !text.includes(OPENING)) return undefined;
  const match = isFoldNote(text)
    ? FOLD_NOTE.exec(text)
    : (TURNS_NOTE.exec(text) ?? MEDIUM_NOTE.exec(text) ?? EXCERPT_LINE.exec(text));
  return match ? { text, pointers: match[1] === undefined ? [] : [match[1]] } : undefined;
}

export function parseInputStub(text: string): TextWithPointers | undefined {
  if (!text.includes(OPENING)) return undefined;
  return { text, pointers: Array.from(text.matchAll(INPUT_POINTER), (match) => match[1] as string) };
}

/** Replaces all pointers in one go, because a new pointer may contain an old one. */
export function movePointers(text: string, moves: ReadonlyMap<string, string>): string {
  if (moves.size === 0) return text;
  return text.replace(new RegExp([...moves.keys()].map(escapeRegExp).join("|"), "g"), (old) => moves.get(old) ?? old);
}

/**
 * The text for an oversized result: a stub line, then details and a preview. A later prune keeps just the first line.
 * Undefined where even that line would be no shorter than the result.
 */
export function pointerText(
  moved: MovedContent & { tool: string; id?: string; chars: number; ends?: [string, string] },
  where: SpillLocation,
  maxChars: number,
  keepsMedia = false,
): string | undefined {
  const { tool, id, chars, ends: [head, tail] = ["", ""] } = moved;
  const line = stubLine(moved, where);
  const source = `${label(tool)}${id ? ` (call ${label(id)})` : ""}`;
  const advice =
    where.prefix === null
      ? `${where.onlyInUndo ? "There is no file to read" : "It was not stored"}: only this preview is left.`
      : `Read the file a range of ${chars > moved.lines * LONG_LINE_CHARS ? "bytes at a time (offset and limit; its lines are long)" : "lines at a time (offset and limit)"}, or search it.`;
  const details = `${line}\n${POINTER_DETAILS}${source}, ${chars} characters. ${advice}${keepsMedia ? " Its images are still shown here." : ""}`;
  const framed = (head: string, tail: string): string => `${details}\n--- head ---\n${head}\n--- tail ---\n${tail}`;
  const room = Math.min(PREVIEW_CHARS, Math.floor((maxChars - framed("", "").length) / 2));
  const candidates = [room > 0 ? framed(headOf(head, room), tailOf(tail, room)) : details, line];
  return candidates.find((candidate) => candidate.length < chars);
}

/** A file read's stub, followed by the file's declarations. A later prune keeps just the first line. */
export const withDeclarations = (line: string, tool: string, declarations: string): string =>
  `${line}\n${POINTER_DETAILS}${label(tool)}, only its declarations and headings:\n${declarations}`;

/** Recognises a stub. In a result that still has images, the text counts as one only if it mentions images. */
export function parseStub(text: string, besideImages = false): Stub | undefined {
  if (!text.startsWith(OPENING) || text.length > MAX_STUB_CHARS) return undefined;
  const [line = "", details] = text.split("\n", 2);
  const match = STUB_LINE.exec(line);
  if (!match || (details !== undefined && !details.startsWith(POINTER_DETAILS))) return undefined;
  if (besideImages && !/^.{0,40}\d images? /.test(line)) return undefined;
  const pointers = match[1]?.split(/, (?<=[0-9a-f]{12}\.\w{2,5}, )/) ?? [];
  return {
    text,
    line,
    pointers,
    hasPreview: details !== undefined || besideImages,
    outcome: outcomeIn(match[2] ?? ""),
  };
}
