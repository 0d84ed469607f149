import { createHash } from "node:crypto";
import { CtxwinError } from "../errors.js";
import type { Pace } from "../io/pace.js";
import type { Sink } from "../io/sink.js";
import { chunksOf, type Source } from "../io/source.js";
import { Spool } from "../io/spool.js";
import {
  damaged,
  listRecords,
  shortHash,
  UNDO_HEADER,
  type UndoListing,
  type UndoSummary,
  withRecord,
} from "./undo-record.js";

const ENTRY = /^(\d+) (\d+) (\d+)\n/;
const MAX_ENTRY_BYTES = 64;

/** The records whose output is the longest start of `source`. Lines may have been appended since. */
function longestMatches(source: Source, stores: readonly string[], onlyBytes?: number): UndoListing[] {
  const listings = stores
    .flatMap((store) => listRecords(store, onlyBytes))
    .filter(({ outputBytes }) => outputBytes <= source.size);
  const hash = createHash("sha256");
  const read = source.cursor();
  let [hashed, digest] = [-1, ""];
  let matches: UndoListing[] = [];
  for (const listing of listings.sort((a, b) => a.outputBytes - b.outputBytes)) {
    if (listing.outputBytes > hashed) {
      for (const chunk of chunksOf(read, Math.max(0, hashed), listing.outputBytes)) hash.update(chunk);
      [hashed, digest] = [listing.outputBytes, shortHash(hash.copy().digest("hex"))];
    }
    // An empty output is the start of every file.
    if (listing.outputHash !== digest || (hashed === 0 && source.size > 0)) continue;
    matches = matches[0]?.outputBytes === hashed ? [...matches, listing] : [listing];
  }
  return matches;
}

/** Whether `source` is exactly the output of a run. */
export function hasRecord(source: Source, stores: readonly string[]): boolean {
  return longestMatches(source, stores, source.size).length > 0;
}

export type FoundRecord = UndoSummary & { record: string };

/** The undo record for `source`, which was read from `path`, or undefined if there is none. */
export async function findRecord(
  source: Source,
  path: string,
  stores: readonly string[],
): Promise<FoundRecord | undefined> {
  // Most files have not grown, and then the other records of a large store need no look.
  const exact = longestMatches(source, stores, source.size);
  const matches: FoundRecord[] = [];
  // One at a time, since thousands of files can share an output.
  for (const { path: record } of exact.length > 0 ? exact : longestMatches(source, stores))
    matches.push({ ...(await withRecord(record, (summary) => summary)), record });
  const recorded = matches.filter(({ output }) => output.path === path);
  const candidates = recorded.length > 0 ? recorded : matches;
  if (new Set(candidates.map(({ input }) => input.sha256)).size <= 1) return candidates[0];
  const choices = candidates.map(({ input, record }) => `${record} (from ${input.path})`).join(", ");
  throw new CtxwinError(
    `different inputs gave this same output, so nothing was restored. Move away all but one of: ${choices}.`,
  );
}

async function undoRound(
  record: Source,
  [start, end]: [number, number],
  from: Source,
  to: Sink,
  pace: Pace,
): Promise<boolean> {
  const [readRecord, readFrom] = [record.cursor(), from.cursor()];
  let position = 0;
  for (let at = start; at < end; ) {
    const entry = ENTRY.exec(readRecord(at, Math.min(end, at + MAX_ENTRY_BYTES)).toString("latin1"));
    if (!entry) return false;
    const [kept, written, length] = entry.slice(1).map(Number) as [number, number, number];
    at += entry[0].length;
    if (position + kept + written > from.size || at + length > end) return false;
    to.copy(readFrom, position, position + kept);
    to.copy(readRecord, at, at + length);
    position += kept + written;
    at += length;
    if (pace.isDue(kept + length)) await pace.pause("restoring", position / from.size);
  }
  to.copy(readFrom, position, from.size);
  return true;
}

/** The input of the run that the record describes, checked against its hash. The caller closes the spool. */
export function undo(path: string, output: Source, pace: Pace): Promise<{ summary: UndoSummary; restored: Spool }> {
  return withRecord(path, async (summary, record) => {
    let current: Source = { ...output, size: summary.output.bytes, close() {} };
    for (const [index, end] of [...summary.rounds.entries()].reverse()) {
      const spool = new Spool();
      const digest = spool.sink.hashed();
      const span: [number, number] = [summary.rounds[index - 1] ?? UNDO_HEADER.length, end];
      const sound = end <= record.size && (await undoRound(record, span, current, spool.sink, pace));
      current.close();
      if (sound && index === 0 && digest() === summary.input.sha256) return { summary, restored: spool };
      current = spool.source();
      if (!sound) break;
    }
    current.close();
    throw damaged(path);
  });
}
