import { CtxwinError, NotATranscriptError } from "../errors.js";
import { STDIN } from "../io/input.js";
import { realTarget } from "../io/paths.js";
import type { Lookup } from "../store/find-run.js";
import { earlierRun, explainNoRun, undoRun } from "../store/restore.js";
import type { Outcome } from "../writing/job.js";
import { recordsNear } from "../writing/places.js";
import type { Run } from "./run.js";
import { deliver } from "./write-restored.js";

/** The run's input, to be looked up in the stores near it. */
export function lookupFor({ job, settings, input, progress }: Run): Lookup {
  const path = job.path === STDIN ? STDIN : realTarget(job.path);
  return { source: input.source, path, indexes: recordsNear(job.path, settings), progress };
}

export async function restore(run: Run): Promise<Outcome> {
  const { job, settings } = run;
  const lookup = lookupFor(run);
  const undone = await undoRun(lookup);
  if (undone.kind !== "undone") {
    // A file that the run did not change has no record. It is still copied, so that `--out-dir` gets the whole tree.
    if (job.found && job.destination.kind === "file")
      return {
        ...(await deliver(run)),
        status: "skipped",
        error: "no undo record matches, so it was copied as it is.",
      };
    // A directory search also finds files that were never compacted. Those are skipped, and do not fail.
    throw new (job.found ? NotATranscriptError : CtxwinError)(explainNoRun(undone, lookup));
  }

  try {
    const earlier = await earlierRun(undone);
    const outcome = await deliver(run, undone, earlier);
    const notes = [
      `The run ${settings.dryRun ? "can be" : "is"} undone, checked against its input's SHA-256.`,
      ...(undone.tailBytes > 0 ? [`The ${undone.tailBytes} bytes appended since the run are kept.`] : []),
      ...(earlier ? ["An earlier run can be undone too: restore the result."] : []),
    ];
    const warnings =
      undone.forkId && !undone.grown && job.destination.kind === "in-place"
        ? ["The file has the original session's id again, which no longer matches its name. Resume the original."]
        : [];
    return { ...outcome, notes: notes.concat(outcome.notes ?? []), warnings: warnings.concat(outcome.warnings ?? []) };
  } finally {
    undone.close();
  }
}
