import { CtxwinError } from "../errors.js";
import { bomLength, type Line, tooLong } from "../io/lines.js";
import { CHUNK_BYTES, type Source } from "../io/source.js";
import { skipSpace, valueEnd } from "../json/scan.js";
import { MAX_RECORD_BYTES } from "../limits.js";
import { countLines } from "../text.js";

/** The file is no JSON array, or stops being one at `line`. */
export class BrokenArray extends CtxwinError {
  constructor(
    readonly line: number,
    fault: string,
  ) {
    super(`the JSON array ${fault}`);
  }
}

/**
 * The members of the array that fills a file, each as if it were a line, so that the file need not fit in memory.
 * Only the commas and brackets between them are checked here.
 */
export function* arrayMembers(source: Source, chunkBytes = CHUNK_BYTES): Generator<Line> {
  const read = source.cursor();
  let [offset, at, line] = [bomLength(read(0, Math.min(3, source.size)), 0), 0, 1];
  let [bytes, text]: [Buffer, string] = [Buffer.alloc(0), ""];

  const advance = (to: number): void => {
    line += countLines(`${text.slice(at, to)}.`) - 1;
    at = to;
  };
  /** Holds more of the file from `at` on. False at its end. */
  const grow = (): boolean => {
    const held = text.length - at;
    if (offset + text.length >= source.size) return false;
    if (held > MAX_RECORD_BYTES) throw tooLong(`the array's member on line ${line}`);
    [offset, at] = [offset + at, 0];
    bytes = read(
      offset,
      Math.min(source.size, offset + Math.min(MAX_RECORD_BYTES + 1, Math.max(chunkBytes, 2 * held))),
    );
    text = bytes.toString("latin1");
    return true;
  };
  const peek = (): string | undefined => {
    do advance(skipSpace(text, at));
    while (at === text.length && grow());
    return text[at];
  };

  if (peek() !== "[") throw new BrokenArray(line, "does not open with a bracket");
  at++;
  for (let next = peek() === "]" ? text[at++] : ","; next !== "]"; next = peek(), at++) {
    if (next !== "," || peek() === undefined)
      throw new BrokenArray(line, next ? "lacks a comma or a member" : "is cut short");
    let end = valueEnd(text, at);
    while (end >= text.length && grow()) end = valueEnd(text, at);
    if (end === at) throw new BrokenArray(line, "lacks a member");
    yield { number: line, start: offset + at, end: offset + end, bytes: bytes.subarray(at, end) };
    advance(end);
  }
  if (peek() !== undefined) throw new BrokenArray(line, "is followed by more text");
}
