import { CtxwinError } from "../errors.js";
import { MAX_RECORD_BYTES, MIB } from "../limits.js";
import { CHUNK_BYTES, type Source } from "./source.js";

export const NEWLINE = 0x0a;
export const BOM_BYTES = 3;

export interface Line {
  number: number;
  /** After any byte order mark. */
  start: number;
  /** The offset of the newline. A carriage return before it stays in the line, where JSON takes it for white space. */
  end: number;
  /** Valid until the next line is read. */
  bytes: Buffer;
}

export function tooLong(what: string): CtxwinError {
  return new CtxwinError(
    `${what} is over ${MAX_RECORD_BYTES / MIB} MiB, which is the limit. Split it into one message on each line.`,
  );
}

// The length of a byte order mark at `at`. Files joined with `cat` can have one at the start of any line.
export const bomLength = (bytes: Buffer, at: number): number =>
  bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf ? BOM_BYTES : 0;

function isBlank(bytes: Buffer, start: number, end: number): boolean {
  let at = start;
  while (at < end && (bytes[at] === 0x20 || bytes[at] === 0x09 || bytes[at] === 0x0d)) at++;
  return at === end;
}

/**
 * Finds the end of the line that starts at `start` without holding it in memory, so that refusing a huge line is cheap.
 */
function endOfLongLine(source: Source, start: number, number: number): number {
  const read = source.cursor();
  for (let at = start; at < source.size && at - start <= MAX_RECORD_BYTES; at += CHUNK_BYTES) {
    const found = read(at, Math.min(source.size, at + CHUNK_BYTES)).indexOf(NEWLINE);
    if (found >= 0 && at + found - start <= MAX_RECORD_BYTES) return at + found + 1;
  }
  if (source.size - start > MAX_RECORD_BYTES) throw tooLong(`line ${number}`);
  return source.size;
}

/** Whole lines of a source, and the number of the first. */
export interface Block {
  start: number;
  end: number;
  line: number;
}

export const allLines = ({ size }: Source): Block => ({ start: 0, end: size, line: 1 });

/** Cuts some lines of a source at the first line end after each `bytes`. */
export function* blocksOf(source: Source, bytes: number, lines = allLines(source)): Generator<Block, undefined> {
  const read = source.cursor();
  let [start, first, line] = [lines.start, lines.line, lines.line];
  for (let offset = start; offset < lines.end; offset += CHUNK_BYTES) {
    const chunk = read(offset, Math.min(lines.end, offset + CHUNK_BYTES));
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
      const end = offset + at + 1;
      line++;
      if (end - start < bytes) continue;
      yield { start, end, line: first };
      [start, first] = [end, line];
    }
  }
  if (start < lines.end) yield { start, end: lines.end, line: first };
}

/** The lines that are not blank. */
export function* linesOf(source: Source, block = allLines(source)): Generator<Line> {
  const read = source.cursor();
  let number = block.line;
  for (let offset = block.start; offset < block.end; ) {
    let chunk = read(offset, Math.min(block.end, offset + CHUNK_BYTES));
    if (offset + chunk.length < block.end && !chunk.includes(NEWLINE))
      chunk = read(offset, endOfLongLine(source, offset, number));
    const isLast = offset + chunk.length === block.end;
    let at = 0;
    for (; at < chunk.length; number++) {
      const newline = chunk.indexOf(NEWLINE, at);
      if (newline < 0 && !isLast) break;
      const start = at + bomLength(chunk, at);
      const end = newline < 0 ? chunk.length : newline;
      if (!isBlank(chunk, start, end))
        yield { number, start: offset + start, end: offset + end, bytes: chunk.subarray(start, end) };
      at = end + 1;
    }
    offset += at;
  }
}
