import { blocksOf } from "../io/lines.js";
import { STDOUT } from "../io/output.js";
import { sliceOf } from "../io/source.js";
import { ambiguous, type Lookup } from "./find-run.js";
import type { Run } from "./undo-index.js";

// Finds the outputs of several runs in one file, as `parallel --pipe` and `>>` join them. A run that changed nothing
// left no undo record, so the next output can start at any line.

/** The output of one run, and where it starts in the file. */
export interface JoinedOutput {
  start: number;
  run: Run;
}

/** The longest output that went to stdout and lies at `start`. */
async function runAt(start: number, lineEnds: ReadonlySet<number>, lookup: Lookup): Promise<Run | undefined> {
  const runs: Run[] = [];
  for (const index of lookup.indexes) {
    const lengths = (await index.stdoutLengths()).filter((bytes) => lineEnds.has(start + bytes));
    for (const match of lengths.length > 0 ? index.matches(sliceOf(lookup.source, start), lengths) : [])
      runs.push(...(await match.runs()).all.filter(({ output, relabelled }) => output.path === STDOUT && !relabelled));
  }
  const [longest] = runs.sort((a, b) => b.output.bytes - a.output.bytes);
  const tied = runs.filter(({ output }) => output.bytes === longest?.output.bytes);
  if (new Set(tied.map(({ input }) => input.sha256)).size > 1) throw ambiguous(tied);
  return longest;
}

/** The outputs in the file from byte `from` on, in order. */
export async function findJoinedOutputs(lookup: Lookup, from: number): Promise<JoinedOutput[]> {
  const { source, indexes, progress } = lookup;
  const lengths = await Promise.all(indexes.map((index) => index.stdoutLengths()));
  if (lengths.flat().length === 0) return [];
  const lineEnds = new Set<number>();
  for (const { end } of blocksOf(source, 1)) lineEnds.add(end);

  const outputs: JoinedOutput[] = [];
  let covered = from;
  for (const start of [0, ...lineEnds]) {
    if (start < covered) continue;
    const run = await runAt(start, lineEnds, lookup);
    if (run) outputs.push({ start, run });
    covered = start + (run?.output.bytes ?? 0);
    await progress.pause("restoring", covered / source.size);
  }
  return outputs;
}
