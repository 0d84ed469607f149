import { isUtf8 } from "node:buffer";
import { CtxwinError, causeOf } from "../errors.js";
import { containerEnd, containerStart, skipSpace } from "../json/scan.js";
import { isObject, nestsDeeperThan, tryParse } from "../json/value.js";
import { MAX_NESTING, MIB } from "../limits.js";

/** `isWellFormed` is set where the value is known to hold no lone surrogate. */
export type Parsed = { ok: true; value: unknown; isWellFormed?: boolean } | { ok: false; cause: string };

export function notUtf8(line: number): CtxwinError {
  return new CtxwinError(
    `line ${line} is not UTF-8 text. Convert the file first, for example with: iconv -f UTF-16 -t UTF-8`,
  );
}

function tooDeep(line: number): CtxwinError {
  return new CtxwinError(
    `line ${line} nests over ${MAX_NESTING} levels deep, which is the limit. Remove or flatten that value.`,
  );
}

export function parseRecord(bytes: Buffer, line: number): Parsed {
  // Parsing megabytes of brackets takes gigabytes. Shorter lines are quicker to check once parsed.
  if (bytes.length > MIB && containerEnd(bytes.toString("latin1"), 0, MAX_NESTING) < 0) throw tooDeep(line);
  let value: unknown;
  try {
    value = JSON.parse(bytes.toString());
  } catch (error) {
    // A line torn inside a character is not UTF-8 either, but the tear is its fault.
    return { ok: false, cause: causeOf(error) };
  }
  if (!isUtf8(bytes)) throw notUtf8(line);
  if (bytes.length > 2 * MAX_NESTING && nestsDeeperThan(value, MAX_NESTING)) throw tooDeep(line);
  return { ok: true, value };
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
  // Read backwards, a value may be just the inner end of the torn record.
  const lastStart = containerStart(text, text.length);
  return lastStart >= start && containerEnd(text, lastStart, MAX_NESTING) > 0
    ? [...records, ...take(lastStart, text.length, isRecord)]
    : records;
}
