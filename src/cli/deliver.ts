import { appendFileSync } from "node:fs";
import { causeOf, isSystemError } from "../errors.js";
import { writeText } from "../io/output.js";
import { statOf } from "../io/paths.js";
import { modeFor } from "../io/privacy.js";
import { MIB } from "../limits.js";
import { REPORTERS, type ReporterName } from "../report/index.js";
import type { Report } from "../report/types.js";
import { print, printError, type Stream, screenOf } from "./print.js";

// Where a finished report goes.

/** GitHub drops a larger summary whole. */
const MAX_SUMMARY_BYTES = MIB;

/** A failure to write the summary is printed, but does not change the exit code. */
async function addToJobSummary(report: Report, path: string, root: string | undefined): Promise<void> {
  const { jobSummary } = await import("../report/job-summary.js");
  try {
    appendFileSync(path, jobSummary(report, root, MAX_SUMMARY_BYTES - (statOf(path)?.size ?? 0)));
  } catch (error) {
    if (!isSystemError(error)) throw error;
    printError(`cannot write the job summary ${path}: ${causeOf(error)}. Check GITHUB_STEP_SUMMARY.`);
  }
}

export async function printReport(report: Report, reporter: ReporterName, stream: Stream): Promise<void> {
  const screen = screenOf(stream);
  await print(stream, REPORTERS[reporter](report, screen));
  const summary = process.env.GITHUB_STEP_SUMMARY;
  if (reporter === "github" && summary) await addToJobSummary(report, summary, screen.root);
}

/** A report quotes its inputs' commands and paths, so it is as private as they are. */
export async function saveReport(report: Report, path: string): Promise<void> {
  const text = /\.json$/i.test(path)
    ? `${REPORTERS.json(report)}\n`
    : (await import("../report/html/page.js")).htmlPage(report);
  const inputs = report.files.map((file) => file.path);
  await writeText(path, text, modeFor(path, inputs));
}
