import { isUtf8 } from "node:buffer";
import { CtxwinError, causeOf } from "../errors.js";
import { containerEnd, containerStart, skipSpace, stringEnd } from "../json/scan.js";
import { isObject, nestsDeeperThan, tryParse } from "../json/value.js";
import { MAX_NESTING, MIB } from "../limits.js";

type Parsed =
  | { ok: true; value: unknown }
  /** `isText` is false for JSON in another encoding than UTF-8. */
  | { ok: false; cause: string; isText: boolean };

/** Why a line is not UTF-8, and the remedy that fits its bytes. */
export function encodingFault(bytes: Buffer): string {
  const head = bytes.subarray(0, 64);
  const zeros = head.filter((byte) => byte === 0).length;
  if (zeros * 3 > head.length || /^(?:fffe|feff)/.test(head.toString("hex")))
    return "is not UTF-8 text. It looks like UTF-16, so convert the file with: iconv -f UTF-16 -t UTF-8";
  if (zeros > 0 || !/^\s*[[{]/.test(head.toString("latin1")))
    return "is not UTF-8 text, but binary data. Name a JSON file.";
  return "is not UTF-8 text. If the file is Latin-1, convert it with: iconv -f WINDOWS-1252 -t UTF-8";
}

export const notUtf8 = (line: number, bytes: Buffer): CtxwinError =>
  new CtxwinError(`line ${line} ${encodingFault(bytes)}`);

function tooDeep(line: number): CtxwinError {
  return new CtxwinError(
    `line ${line} nests over ${MAX_NESTING} levels deep, which is the limit. Remove or flatten that value.`,
  );
}

/** How many characters V8 quotes before a fault. */
const QUOTED_CHARS = 10;

/**
 * Words a JSON syntax error. V8 sometimes quotes the text in place of a position. Reports must not repeat content, so
 * the quotation is turned into a position.
 */
function syntaxFault(error: unknown, bytes: Buffer): string {
  const message = causeOf(error);
  const plain = /^(?:[^"]* JSON at position \d+|Unexpected end of JSON input)/.exec(message);
  if (plain) return plain[0];
  const quoted = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  const at = quoted === undefined ? -1 : bytes.toString().indexOf(quoted);
  return at < 0 ? "Unexpected character" : `Unexpected character at position ${at + QUOTED_CHARS}`;
}

export function parseRecord(bytes: Buffer, line: number): Parsed {
  // Parsing megabytes of brackets takes gigabytes. Shorter lines are quicker to check once parsed.
  if (bytes.length > MIB && containerEnd(bytes.toString("latin1"), 0, MAX_NESTING) < 0) throw tooDeep(line);
  let value: unknown;
  try {
    value = JSON.parse(bytes.toString());
  } catch (error) {
    // A line that was cut inside a character is invalid UTF-8 too, but the cut is the fault to report.
    return { ok: false, cause: syntaxFault(error, bytes), isText: true };
  }
  if (!isUtf8(bytes)) return { ok: false, cause: `the line ${encodingFault(bytes)}`, isText: false };
  if (bytes.length > 2 * MAX_NESTING && nestsDeeperThan(value, MAX_NESTING)) throw tooDeep(line);
  return { ok: true, value };
}

/**
 * Corrects JSON that has NaN or Infinity, as Python writes, or raw control characters in strings. Undefined if more is
 * wrong.
 */
export function mendJson(text: string): string | undefined {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; ) {
    const quote = text.indexOf('"', at);
    const [start, end] = quote < 0 ? [text.length, text.length] : [quote, stringEnd(text, quote)];
    pieces.push(text.slice(at, start).replace(/-?\b(?:NaN|Infinity)\b/g, "null"));
    pieces.push(text.slice(start, end).replace(/[^ -\uffff]/g, (char) => JSON.stringify(char).slice(1, -1)));
    at = end;
  }
  const mended = pieces.join("");
  const isSound = containerEnd(mended, 0, MAX_NESTING) > 0 && typeof tryParse(mended) === "object";
  return isSound && mended !== "null" ? mended : undefined;
}

/** The whole records in a line that does not parse: records glued together, or one glued to a torn one. */
export function salvageRecords(bytes: Buffer, isRecord: (value: unknown) => boolean): string[] {
  const text = bytes.toString().trimEnd();
  const take = (start: number, end: number, accepts: (value: unknown) => boolean): string[] => {
    const piece = text.slice(start, end);
    return start >= 0 && end > start && accepts(tryParse(piece)) ? [piece] : [];
  };
  const records: string[] = [];
  let start = skipSpace(text, 0);
  while (start < text.length) {
    const end = containerEnd(text, start, MAX_NESTING);
    const record = take(start, end, (value) => isObject(value) || isRecord(value));
    if (record.length === 0) break;
    records.push(...record);
    start = skipSpace(text, end);
  }
  // The value at the line's end may be only an inner part of the torn record, so it must pass `isRecord`.
  const lastStart = containerStart(text, text.length);
  return lastStart >= start && containerEnd(text, lastStart, MAX_NESTING) > 0
    ? [...records, ...take(lastStart, text.length, isRecord)]
    : records;
}
