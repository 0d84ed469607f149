import { countLines, escapeRegExp, headOf, plural } from "../text.js";

// Bounded views of a long text, for a model to read. Each ends in a line that says how to go on.

/** Both count from 1. A column counts UTF-16 units. */
interface Position {
  line: number;
  column: number;
}

interface PageRequest {
  from: Position;
  /** Lines, or matches. */
  limit: number;
  maxChars: number;
}

const FOOTER_CHARS = 200;
const BEFORE_MATCH = 80;
const EXCERPT_CHARS = 240;

const lineEnd = (text: string, index: number): number => {
  const end = text.indexOf("\n", index);
  return end < 0 ? text.length : end;
};

/** Moves an index off the middle of a surrogate pair, since half of one would get the next request refused. */
const wholeChar = (text: string, index: number): number =>
  (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;

/** The index of a position, or a reply that says why there is none. */
function indexOf(text: string, { line, column }: Position): number | string {
  const lines = Math.max(1, countLines(text));
  if (line > lines)
    return `[The file has only ${plural(lines, "line")}. offset counts lines; to move along a long line, give column.]`;
  let start = 0;
  for (let passed = 1; passed < line; passed++) start = lineEnd(text, start) + 1;
  const length = lineEnd(text, start) - start;
  if (column > length + 1) return `[Line ${line} has only ${plural(length, "character")}.]`;
  return wholeChar(text, start + column - 1);
}

/**
 * Gives a function from an index to its position. Indexes must come in rising order, so that the text is scanned once.
 */
function positionsIn(text: string): (index: number) => Position {
  let [line, start, end] = [1, 0, lineEnd(text, 0)];
  return (index) => {
    while (end < index) [line, start, end] = [line + 1, end + 1, lineEnd(text, end + 1)];
    return { line, column: index - start + 1 };
  };
}

const goOn = ({ line, column }: Position): string =>
  `To go on, call again with offset=${line}${column > 1 ? ` and column=${column}` : ""}`;

/** Whole lines, unless the first alone is too long. */
export function pageOf(text: string, { from, limit, maxChars }: PageRequest): string {
  const start = indexOf(text, from);
  if (typeof start === "string") return start;
  const room = headOf(text.slice(start), maxChars - FOOTER_CHARS);
  const lines = room.split(/(?<=\n)/);
  if (lines.length > 1 && start + room.length < text.length && !room.endsWith("\n")) lines.pop();
  const page = lines.slice(0, limit).join("");

  const end = start + page.length;
  const total = countLines(text);
  const next = positionsIn(text)(end);
  const last = from.line + Math.max(1, countLines(page)) - 1;
  const isCut = end < text.length && next.column > 1;
  const shown = isCut
    ? `Line ${last} of ${total}, up to character ${next.column - 1} of ${lineEnd(text, end) - end + next.column - 1}`
    : `Lines ${from.line}-${last} of ${total}`;
  const footer = end < text.length ? `${shown}. ${goOn(next)}, or use search.` : `${shown}. End of file.`;
  return total === 0 ? "[The file is empty.]" : `${page}${page.endsWith("\n") ? "" : "\n"}[${footer}]`;
}

/** `search` is plain text, since a pattern that a model wrote could run for ever. */
export function matchesIn(text: string, search: string, { from, limit, maxChars }: PageRequest): string {
  const start = indexOf(text, from);
  if (typeof start === "string") return start;
  const pattern = new RegExp(escapeRegExp(search), "giu");
  pattern.lastIndex = start;
  const positionOf = positionsIn(text);
  let [reply, count, shownTo] = ["", 0, 0];
  for (const { index, 0: found } of text.matchAll(pattern)) {
    if (index + found.length <= shownTo) continue;
    const at = positionOf(index);
    const before = Math.min(at.column - 1, BEFORE_MATCH);
    const opening = wholeChar(text, index - before);
    const [excerpt = ""] = headOf(text.slice(opening), EXCERPT_CHARS).split("\n", 1);
    shownTo = opening + excerpt.length;
    const [cutBefore, cutAfter] = [before < at.column - 1, (text[shownTo] ?? "\n") !== "\n"];
    const row = `${at.line}:${at.column}: ${cutBefore ? "…" : ""}${excerpt}${cutAfter ? "…" : ""}\n`;
    if (count++ === limit || reply.length + row.length > maxChars - FOOTER_CHARS)
      return `${reply}[Each match is at line:column. There are more. ${goOn(at)} and the same search.]`;
    reply += row;
  }
  if (count > 0) return `${reply}[Each match is at line:column. There are no more.]`;
  return `[No match${start > 0 ? " from there on" : ""}. search takes plain text, not a pattern.]`;
}
