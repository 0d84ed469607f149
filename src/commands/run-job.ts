import { failureText, isExpected, isSystemError, NotATranscriptError } from "../errors.js";
import { type Input, openInput } from "../io/input.js";
import { Interrupted, type Progress } from "../io/progress.js";
import { keepHeapSmall } from "../io/v8-flags.js";
import { withReadingRemarks } from "../report/advice.js";
import { type CommandName, emptyFileReport, type FileReport } from "../report/types.js";
import type { Job, Outcome, Settings } from "../writing/job.js";
import type { StartWorkers } from "./blocks.js";
import { compactFile, compactor } from "./compact.js";
import { canStream } from "./dataset.js";
import type { RecordProcessor } from "./process-records.js";
import { restore } from "./restore.js";
import type { Run } from "./run.js";
import { statsGatherer, statsOfFile } from "./stats.js";
import { validateFile, validator } from "./validate.js";

const COMMANDS: Record<CommandName, (run: Run) => Promise<Outcome>> = {
  compact: compactFile,
  repair: compactFile,
  restore,
  stats: statsOfFile,
  validate: validateFile,
};

type MakeProcessor = (job: Job, settings: Settings, progress: Progress) => RecordProcessor<unknown>;

/** The part of each command that a worker thread runs on its blocks of a dataset. */
export const PROCESSORS: Partial<Record<CommandName, MakeProcessor>> = {
  compact: compactor,
  repair: compactor,
  stats: statsGatherer,
  validate: validator,
};

const SAMPLE_BYTES = 4096;
const STARTS_LIKE_MESSAGES = /^\s*[[{].*"role"\s*:\s*"(?:system|user|assistant)"/s;

/**
 * Whether a file that a search found is just not a transcript, such as prose or JSON with comments. It is then skipped.
 * JSONL, and anything that starts like messages, is reported as invalid.
 */
function isOtherText(job: Job, report: FileReport, { source }: Input): boolean {
  const isJsonl = /\.(?:jsonl|ndjson)(?:\.gz|\.zst)?$/i.test(job.path);
  const isUnread = report.before.messages === 0 && report.findings.some(({ rule }) => rule === "invalid-json");
  if (!job.found || isJsonl || !isUnread) return false;
  return !STARTS_LIKE_MESSAGES.test(source.cursor()(0, Math.min(source.size, SAMPLE_BYTES)).toString());
}

/** One command on one file. A failure becomes the file's status, so that it stops no other file. */
export async function runJob(
  job: Job,
  settings: Settings,
  progress: Progress,
  startWorkers?: StartWorkers,
): Promise<FileReport> {
  const skipped = settings.strict ? "failed" : "skipped";
  let input: Input | undefined;
  try {
    await progress.pause();
    input = await openInput(job.path, progress, canStream(job, settings));
    await keepHeapSmall(input.source.size);
    const outcome = await COMMANDS[settings.command]({ job, settings, input, progress, startWorkers });
    const report = withReadingRemarks({ ...emptyFileReport(job.path), ...outcome });
    return isOtherText(job, report, input)
      ? { ...emptyFileReport(job.path), status: skipped, error: "not JSON." }
      : report;
  } catch (error) {
    if (error instanceof Interrupted || (isSystemError(error) && error.code === "EPIPE")) throw error;
    if (!isExpected(error) && process.env.CTXWIN_DEBUG) throw error;
    const status = job.found && error instanceof NotATranscriptError ? skipped : "failed";
    return { ...emptyFileReport(job.path), status, error: failureText(error) };
  } finally {
    input?.source.close();
  }
}
