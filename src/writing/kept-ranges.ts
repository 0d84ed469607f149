import { CHUNK_BYTES, type Source } from "../io/source.js";
import type { Span } from "../json/scan.js";
import type { Splice } from "./writer.js";

/** A range that edits left unchanged: `length` bytes at `from` in the older version, and at `to` in the newer. */
export interface KeptRange {
  from: number;
  to: number;
  length: number;
}

/** What two edits in a row have both left alone. */
export function keptByBoth(first: readonly KeptRange[], second: readonly KeptRange[]): KeptRange[] {
  const kept: KeptRange[] = [];
  let [firstAt, secondAt] = [0, 0];
  for (let [a, b] = [first[0], second[0]]; a && b; [a, b] = [first[firstAt], second[secondAt]]) {
    // The overlap is measured in the version between the two edits.
    const [start, end] = [Math.max(a.to, b.from), Math.min(a.to + a.length, b.from + b.length)];
    if (end > start) kept.push({ from: a.from + start - a.to, to: b.to + start - b.from, length: end - start });
    if (end === a.to + a.length) firstAt++;
    else secondAt++;
  }
  return kept;
}

/** Makes the splices that turn `range` of the older version into `newer`: all that lies between the kept ranges. */
export function spliceBetween(kept: readonly KeptRange[], range: Span, newer: Source, splice: Splice): void {
  const read = newer.cursor();
  let [from, to] = [range.start, 0];
  for (const next of [...kept, { from: range.end, to: newer.size, length: 0 }]) {
    while (from < next.from || to < next.to) {
      const end = Math.min(next.to, to + CHUNK_BYTES);
      splice(from, next.from, read(to, end));
      [from, to] = [next.from, end];
    }
    [from, to] = [from + next.length, to + next.length];
  }
}
