import { dirname } from "node:path";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import { STDIN } from "../io/input.js";
import { linesOf, NEWLINE } from "../io/lines.js";
import { STDOUT } from "../io/output.js";
import { realTarget } from "../io/paths.js";
import { type Source, sha256Of, sliceOf } from "../io/source.js";
import type { Spool } from "../io/spool.js";
import { type FoundRecord, findRecord, type UndoIndex } from "../store/undo-index.js";
import { undo } from "../store/undo-reader.js";
import type { UndoSummary } from "../store/undo-record.js";
import { holdsOwnText } from "../transcript/stubs.js";
import type { Outcome } from "../writing/job.js";
import { recordsNear } from "../writing/places.js";
import type { Run } from "./run.js";
import { deliver } from "./write-restored.js";

function nothingToUndo(run: Run, reason: string): CtxwinError {
  // A walk meets files that were never compacted, which is no failure.
  return new (run.job.found ? NotATranscriptError : CtxwinError)(reason);
}

/** Adds the lines that were appended to the output after the run. */
function appendTail(restored: Spool, file: Source, from: number): void {
  const original = restored.source();
  const read = file.cursor();
  const endsLine = original.size === 0 || original.cursor()(original.size - 1, original.size)[0] === NEWLINE;
  const startsLine = /^[\r\n]/.test(read(from, from + 1).toString("latin1"));
  if (!endsLine && !startsLine) restored.sink.write("\n");
  restored.sink.copy(read, from, file.size);
}

const isPiped = ({ input, output }: FoundRecord): boolean => input.path === STDIN && output.path === STDOUT;

/** `parallel --pipe` joins the outputs of many runs. This undoes those that follow `from`, and gives their end. */
async function undoPieces(run: Run, indexes: readonly UndoIndex[], from: number, restored: Spool): Promise<number> {
  let at = from;
  while (at < run.input.source.size) {
    const rest = sliceOf(run.input.source, at);
    const found = await findRecord(rest, STDOUT, indexes);
    if (!found || !isPiped(found)) break;
    const piece = (await undo(found.record, rest, run.progress)).restored.source();
    restored.sink.copy(piece.cursor(), 0, piece.size);
    piece.close();
    at += found.output.bytes;
    await run.progress.pause("restoring", at / run.input.source.size);
  }
  return at;
}

/** Whether a file shows any sign of a run. Slimming leaves none. */
function hasStubs(file: Source): boolean {
  for (const { bytes } of linesOf(file)) if (holdsOwnText(bytes)) return true;
  return false;
}

async function withoutRecord(run: Run, indexes: readonly UndoIndex[]): Promise<Outcome> {
  const { job, input } = run;
  if (job.found && job.destination.kind === "file") {
    // A run that changed nothing left no record, and its file belongs in the mirrored tree all the same.
    const copied = await deliver(run, { source: input.source });
    return { ...copied, status: "skipped", error: "no undo record matches, so it was copied as it is." };
  }
  const missing = `no undo record matches this file in ${indexes[0]?.store}, the folders above it or the working directory`;
  throw nothingToUndo(
    run,
    job.found || !hasStubs(input.source)
      ? `there is nothing to undo: ${missing}. A run that changes nothing leaves none. If one did change it, name its store with --spill-dir.`
      : `${missing}. Either the last run left nothing to undo, the file was edited since, or the record was cleaned or discarded. Name another store with --spill-dir.`,
  );
}

/** A run that only dropped the last lines leaves a start of its input, so the input matches too. */
const isOriginal = (file: Source, { input, output }: UndoSummary): boolean =>
  input.bytes <= file.size && input.bytes > output.bytes && sha256Of(file, input.bytes) === input.sha256;

/** An earlier `restore` that gave the file another id, and whether turns were added since. */
interface Relabelling {
  id: string | undefined;
  grown: boolean;
}

async function restoreFrom(run: Run, file: Source, path: string, relabelling?: Relabelling): Promise<Outcome> {
  const { job, settings, progress } = run;
  const indexes = recordsNear(job.path, settings);
  const found = await findRecord(file, path, indexes);
  if (!found) return withoutRecord(run, indexes);

  const { summary, restored } = await undo(found.record, file, progress);
  try {
    const { input, output } = summary;
    if (isOriginal(file, summary))
      throw nothingToUndo(run, "this file is already the original, so there is nothing to restore.");
    const covered = isPiped(found) ? await undoPieces(run, indexes, output.bytes, restored) : output.bytes;
    const tailStart = restored.sink.size;
    if (covered < file.size) appendTail(restored, file, covered);
    const source = restored.source();
    const grown = file.size > output.bytes || relabelling?.grown === true;
    const id = relabelling?.id ?? summary.sessionId;
    if (summary.relabelled) return await restoreFrom(run, source, input.path, { id, grown });

    const hasEarlier = indexes.flatMap((index) => index.recordsFor(source)).some((record) => record !== found.record);
    const warnings = [
      covered < file.size &&
        isPiped(found) &&
        "If the file was joined from pieces, those after the last restored one are still compacted.",
      !grown &&
        id &&
        job.destination.kind === "in-place" &&
        "The file has the original session's id again, which no longer matches its name. Resume the original.",
    ].filter((line): line is string => Boolean(line));
    const notes = [
      `The run ${settings.dryRun ? "can be" : "is"} undone, checked against its input's SHA-256.`,
      covered < file.size && `The ${file.size - covered} bytes appended since the run are kept.`,
      hasEarlier && "An earlier run can be undone too: restore the result.",
    ].filter((line) => line !== false);
    const earlier = hasEarlier ? { store: dirname(dirname(found.record)), path: input.path } : undefined;
    const outcome = await deliver(run, { source, grown, tailStart, keptId: grown ? id : undefined, earlier });
    return { ...outcome, notes: notes.concat(outcome.notes ?? []), warnings: warnings.concat(outcome.warnings ?? []) };
  } finally {
    restored.close();
  }
}

export function restore(run: Run): Promise<Outcome> {
  const { path } = run.job;
  return restoreFrom(run, run.input.source, path === STDIN ? STDIN : realTarget(path));
}
