import type { Progress } from "../io/progress.js";
import type { Sink } from "../io/sink.js";
import { type Source, sliceOf } from "../io/source.js";
import { Spool } from "../io/spool.js";
import { unpack } from "./undo-blocks.js";
import { damaged, UNDO_HEADER, type UndoSummary, withRecord } from "./undo-record.js";

const ENTRY = /^(\d+) (\d+) (\d+)\n/;
const MAX_ENTRY_BYTES = 64;

async function undoEntries(entries: Source, from: Source, to: Sink, progress: Progress): Promise<boolean> {
  const [readEntries, readFrom] = [entries.cursor(), from.cursor()];
  let position = 0;
  for (let at = 0; at < entries.size; ) {
    const entry = ENTRY.exec(readEntries(at, Math.min(entries.size, at + MAX_ENTRY_BYTES)).toString("latin1"));
    if (!entry) return false;
    const [kept, written, length] = entry.slice(1).map(Number) as [number, number, number];
    at += entry[0].length;
    if (position + kept + written > from.size || at + length > entries.size) return false;
    to.copy(readFrom, position, position + kept);
    to.copy(readEntries, at, at + length);
    position += kept + written;
    at += length;
    if (progress.isDue(kept + length)) await progress.pause("restoring", position / from.size);
  }
  to.copy(readFrom, position, from.size);
  return true;
}

async function undoBlocks(blocks: Source, from: Source, to: Sink, progress: Progress): Promise<boolean> {
  const entries = new Spool();
  try {
    for (const content of unpack(blocks)) {
      if (!content) return false;
      entries.sink.write(content);
      if (progress.isDue(content.length)) await progress.pause();
    }
    return await undoEntries(entries.source(), from, to, progress);
  } finally {
    entries.close();
  }
}

/** The input of the run that the record describes, checked against its hash. The caller closes the spool. */
export function undo(
  path: string,
  output: Source,
  progress: Progress,
): Promise<{ summary: UndoSummary; restored: Spool }> {
  return withRecord(path, async (summary, record, version) => {
    const undoRound = version === 1 ? undoEntries : undoBlocks;
    let current = sliceOf(output, 0, summary.output.bytes);
    for (const [index, end] of [...summary.rounds.entries()].reverse()) {
      const spool = new Spool();
      const digest = spool.sink.hashed();
      const round = sliceOf(record, summary.rounds[index - 1] ?? UNDO_HEADER.length, end);
      const sound = end <= record.size && (await undoRound(round, current, spool.sink, progress));
      current.close();
      if (sound && index === 0 && digest() === summary.input.sha256) return { summary, restored: spool };
      current = spool.source();
      if (!sound) break;
    }
    current.close();
    throw damaged(path);
  });
}
