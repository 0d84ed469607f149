import { basename } from "node:path";
import { pushTo } from "../collections.js";
import { CtxwinError, isExpected } from "../errors.js";
import { openInput, STDIN } from "../io/input.js";
import { linesOf, NEWLINE } from "../io/lines.js";
import { STDOUT } from "../io/output.js";
import { statOf } from "../io/paths.js";
import type { Progress } from "../io/progress.js";
import { type Source, sha256Of, sliceOf } from "../io/source.js";
import { tryParse } from "../json/value.js";
import { UUID } from "../text.js";
import { hasOwnText, ownTextsIn } from "./own-text.js";
import type { Match, Run, Runs, UndoIndex } from "./undo-index.js";
import { undo } from "./undo-reader.js";
import type { Fingerprint } from "./undo-record.js";

// Finds the run that wrote a file. Matching bytes are not enough: if a run only removed something, such as a torn last
// line, an unrelated file can start with the same text. So the file must also be at the run's output path, hold text
// that only the run could have written, or have been moved from that path.

const MAX_CHOICES = 5;

/** A file to look up. */
export interface Lookup {
  source: Source;
  /** Its real path, or "-". */
  path: string;
  indexes: readonly UndoIndex[];
  progress: Progress;
  /** The records that were undone to get `source`, which cannot apply again. */
  used?: ReadonlySet<string>;
}

export type NoRun =
  | { kind: "no-record" }
  /** The file is the input of a run that removed only its end. */
  | { kind: "already-restored" }
  /** The file starts with this run's output, but may be another file that starts alike. */
  | { kind: "lookalike"; run: Run };

type RunSearch = { kind: "found"; run: Run } | NoRun;

export const startsWith = (source: Source, { bytes, sha256 }: Fingerprint): boolean =>
  bytes <= source.size && sha256Of(source, bytes) === sha256;

/** Whether the file is already the run's input. If a run only removed the end, its input starts with its output too. */
function isUndone({ input, output }: Run, source: Source): boolean {
  if (input.bytes <= output.bytes || !startsWith(source, input)) return false;
  if (source.cursor()(input.bytes - 1, input.bytes)[0] === NEWLINE) return true;
  // The input ended in a torn line, and a line appended since may begin the same way. If this really is the torn line,
  // what follows it is nothing, a newline or a whole record.
  const [next] = linesOf(sliceOf(source, input.bytes));
  return next === undefined || next.number > 1 || tryParse(next.bytes.toString()) instanceof Object;
}

/** Different inputs gave the same output, and nothing shows which of them this file came from. */
export function ambiguous(runs: readonly Run[]): CtxwinError {
  const choices = runs.slice(0, MAX_CHOICES).map(({ input, record }) => `${record} (from ${input.path})`);
  return new CtxwinError(
    `different inputs gave this same output, so nothing was restored. Move away all but one of: ${choices.join(", ")}, and any others whose names start alike.`,
  );
}

/**
 * The runs that wrote the same output to one file, newest first, less those that are undone already. Throws if the
 * newest cannot be told.
 */
function pendingOf(runs: readonly Run[], { source, path }: Lookup): Run[] {
  // Copying a record changes its time, so times are trusted only for a file that is still at the output path.
  const timeOf = ({ output, time }: Run): number => (output.path === path ? time : 0);
  // On a tie, a run that shortened the file in place came after the run that first wrote the same output.
  const isLater = ({ input, output }: Run): number => Number(input.path === output.path && input.bytes > output.bytes);
  const compare = (a: Run, b: Run): number => timeOf(b) - timeOf(a) || isLater(b) - isLater(a);
  const sorted = runs.toSorted(compare);
  const pending = sorted.slice(sorted.findLastIndex((run) => isUndone(run, source)) + 1);
  const tied = pending.filter((run) => compare(run, pending[0] ?? run) === 0);
  if (new Set(tied.map(({ input }) => input.sha256)).size > 1) throw ambiguous(tied);
  return pending;
}

/** Whether the run put something into its output that no other file would have: a new id, a stub or a note. */
export async function leftMark(run: Run, source: Source, progress: Progress): Promise<boolean> {
  if (run.sessionId !== undefined) return true;
  const output = sliceOf(source, 0, run.output.bytes);
  if (!hasOwnText(output)) return false;
  const { restored } = await undo(run.record, source, progress);
  try {
    const earlier = new Set(ownTextsIn(restored.source()));
    for (const text of ownTextsIn(output)) if (!earlier.has(text)) return true;
    return false;
  } finally {
    restored.close();
  }
}

/** Whether the file that the run wrote is still there: as it was, changed by a later run, or restored. */
async function isInPlace({ input, output, movedPath }: Run, { indexes, progress }: Lookup): Promise<boolean> {
  const path = [movedPath, output.path].find((each) => each !== STDOUT && statOf(each)?.isFile());
  if (path === undefined) return false;
  try {
    const { source } = await openInput(path, progress);
    try {
      return startsWith(source, input) || indexes.some((index) => index.recordsFor(source).length > 0);
    } finally {
      source.close();
    }
  } catch (error) {
    if (!isExpected(error)) throw error;
    return true;
  }
}

async function wasMoved(run: Run, lookup: Lookup): Promise<boolean> {
  const { source, path } = lookup;
  const isWhole = source.size === run.output.bytes;
  const replacesInput = path === run.input.path;
  if (isWhole && (path === STDIN || replacesInput)) return true;
  const isSameSession = basename(path) === basename(run.output.path) && UUID.test(basename(path));
  const isExpectedPlace = run.output.path !== STDOUT && (replacesInput || isSameSession);
  return (isWhole || isExpectedPlace) && !(await isInPlace(run, lookup));
}

/** Among runs that wrote to other paths, the one that there is evidence for. */
async function runFromElsewhere(runs: readonly Run[], lookup: Lookup): Promise<Run | undefined> {
  const byFile = new Map<string, Run[]>();
  for (const run of runs) pushTo(byFile, run.output.path === STDOUT ? run.record : run.output.path, run);
  let chosen: Run | undefined;
  for (const ofOneFile of byFile.values()) {
    for (const run of pendingOf(ofOneFile, lookup)) {
      // A run that only copied the file, as a restore does, leads back to another of these runs and so is no rival.
      if (chosen && (chosen.input.sha256 === run.input.sha256 || isCopy(run))) break;
      if (!(await leftMark(run, lookup.source, lookup.progress)) && !(await wasMoved(run, lookup))) continue;
      if (chosen && !isCopy(chosen)) throw ambiguous([chosen, run]);
      chosen = run;
      break;
    }
  }
  return chosen;
}

const isCopy = ({ input, output }: Run): boolean => input.sha256 === output.sha256;

/** The runs of all stores for each length of output, the longest first. */
async function byLength(matches: readonly Match[]): Promise<Runs[][]> {
  const groups = new Map<number, Runs[]>();
  for (const { bytes, runs } of matches.toSorted((a, b) => b.bytes - a.bytes)) pushTo(groups, bytes, await runs());
  return [...groups.values()];
}

/** The newest run that wrote this file and is not yet undone. */
export async function findRun(lookup: Lookup): Promise<RunSearch> {
  const { source, path, indexes, used } = lookup;
  const isUnused = ({ record }: Run): boolean => !used?.has(record);
  const ownRuns = (group: readonly Runs[]): Run[] => group.flatMap(({ byPath }) => byPath.get(path) ?? []);
  const groups: Runs[][] = [];
  // Try the file's whole length first. Most files have not grown, and then no shorter output needs checking.
  for (const grown of [false, true]) {
    const matches = indexes.flatMap((index) =>
      grown ? index.grownMatches(source) : index.matches(source, [source.size]),
    );
    for (const group of await byLength(matches)) {
      const [run] = pendingOf(ownRuns(group).filter(isUnused), lookup);
      if (run) return { kind: "found", run };
      // An unreadable record may be the one for this file, so fail and do not pick another.
      for (const { failure } of group) if (failure) throw failure;
      groups.push(group);
    }
  }

  let result: NoRun = { kind: "no-record" };
  for (const group of groups) {
    const own = new Set(ownRuns(group));
    const others = group.flatMap(({ all }) => all).filter((run) => !own.has(run) && isUnused(run));
    const run = await runFromElsewhere(others, lookup);
    if (run) return { kind: "found", run };
    const [other] = others;
    if (own.size > 0 || others.some((each) => isUndone(each, source))) result = { kind: "already-restored" };
    else if (other && result.kind === "no-record") result = { kind: "lookalike", run: other };
  }
  return result;
}
