import { ensure } from "../collections.js";
import { CtxwinError, failureText } from "../errors.js";
import { Interrupted } from "../io/progress.js";
import { chatTemplateOf } from "../policy/chat-template.js";
import type { CheckedOptions } from "../policy/options.js";
import { checkingPolicy, type Policy, resolvePolicy } from "../policy/policy.js";
import { isTokenizerFile, tokenCounter } from "../policy/tokenizer.js";
import { buildReport } from "../report/build-report.js";
import { byLine } from "../report/detail.js";
import type { ReporterName } from "../report/index.js";
import { displayPath, refusalLines } from "../report/pretty/findings.js";
import { type CommandName, emptyFileReport, type FileReport, type Report } from "../report/types.js";
import { plural } from "../text.js";
import { runJobs } from "../threads/run-jobs.js";
import type { Job, Settings } from "../writing/job.js";
import { applyBaseline, baselineFor } from "./baseline-file.js";
import { printReport, saveReport } from "./deliver.js";
import { planJobs, replacesInput } from "./destinations.js";
import type { Flags } from "./flags.js";
import { findInputs } from "./inputs.js";
import { findConfig, loadOptions } from "./options.js";
import type { PathOptions } from "./path-options.js";
import { EXIT, print, printError, type Stream, screenOf } from "./print.js";
import { ProgressBar } from "./progress-bar.js";
import { nothingFound, selectInputs } from "./selection.js";

// The commands that take transcripts: from flags to jobs, and from their reports to an exit code.

function policyFor(command: CommandName, options: CheckedOptions, flags: Flags, jobs: readonly Job[]): Policy {
  const cannotBeUndone = Boolean(flags.discard) && jobs.some(replacesInput);
  if (command === "compact") return resolvePolicy(options, cannotBeUndone);
  // The config's budget is a goal for `compact`. Only the flag makes `validate` and `stats` measure against one.
  const budget = flags.budget === undefined ? undefined : options.budget;
  if (typeof budget === "string")
    throw new CtxwinError(
      `--budget cannot be ${budget} here: nothing fits a share of itself. Give a number of tokens.`,
    );
  return checkingPolicy(options, budget);
}

function settingsFor(command: CommandName, options: CheckedOptions, flags: Flags, planned: readonly Job[]): Settings {
  const { from, rejects, discard, dryRun } = flags;
  // A dry run is planned as a fork. Unless `--fork` was given, an existing fork must not make it fail.
  const force = flags.force || (dryRun && !flags.fork);
  // Load the tokenizer now, so that a wrong path is reported once and not for each file.
  if (isTokenizerFile(options.tokenizer)) {
    tokenCounter(options.tokenizer);
    chatTemplateOf(options.tokenizer);
  }
  return {
    ...{ command, from, rejects, discard, dryRun, force },
    policy: policyFor(command, options, flags, planned),
    spillDir: options.spillDir,
    pointerPrefix: options.pointerPrefix,
    strict: flags.strict,
    repair: command === "repair" || flags.repair,
    detail: flags.explain || (planned.length === 1 && /\.html?$/i.test(flags.report ?? "")),
  };
}

/** The jobs that share their options. Without any job, the report still names the common ones. */
function byOptions(jobs: readonly Job[], { common, optionsFor }: PathOptions): [CheckedOptions, Job[]][] {
  const groups = new Map<CheckedOptions, Job[]>();
  for (const job of jobs) ensure(groups, optionsFor(job.path), () => []).push(job);
  return groups.size > 0 ? [...groups] : [[common, []]];
}

interface Run {
  report: Report;
  /** Where the report goes. */
  stream: Stream;
  maxWarnings: number | undefined;
}

async function run(command: CommandName, paths: readonly string[], flags: Flags): Promise<Run> {
  const config = findConfig(flags);
  const options = await loadOptions(config, flags);
  const found = await findInputs(command, paths, flags, options.common.spillDir);
  const { inputs, skips } = selectInputs(command, found, options, flags);
  const writes = command !== "validate" && command !== "stats";
  const planned = planJobs(inputs, flags, writes);
  const known = baselineFor(flags, planned);
  const batches = byOptions(
    planned.filter(({ path }) => !skips.has(path)),
    options,
  ).map(([own, jobs]) => ({
    jobs,
    settings: settingsFor(command, own, flags, planned),
  }));

  const done = new Map<string, FileReport>();
  for (const { jobs, settings } of batches)
    for (const file of await runJobs(jobs, settings, flags.jobs, new ProgressBar(!flags.quiet)))
      done.set(file.path, file);
  const all = planned.map(
    ({ path }): FileReport => done.get(path) ?? { ...emptyFileReport(path), status: "skipped", error: skips.get(path) },
  );
  if (flags.explain) for (const file of all) file.edits = byLine(file.detail?.edits ?? []);
  const { files, baseline } = known ? await applyBaseline(known, all) : { files: all, baseline: undefined };
  const policies = batches.map(({ settings }) => settings.policy);
  const error = nothingFound(command, files);
  const takesStdout = writes && !flags.dryRun && planned.some(({ destination }) => destination.kind === "stdout");
  return {
    report: { ...buildReport(command, files, policies, flags.dryRun), config, baseline, error },
    stream: takesStdout ? "stderr" : "stdout",
    maxWarnings: command === "validate" ? options.common.maxWarnings : undefined,
  };
}

function printFailures({ files, command }: Report, quiet: boolean): void {
  // `validate` has already listed its findings in the report, unless it is quiet.
  const explainsInvalid = command === "compact" || command === "repair" || quiet;
  for (const file of files) {
    if (file.status === "failed") printError(`${displayPath(file.path)}: ${file.error}`);
    if (file.status === "invalid" && explainsInvalid) print("stderr", refusalLines(file, command, screenOf("stderr")));
  }
}

export async function runCommand(command: CommandName, paths: readonly string[], flags: Flags): Promise<number> {
  const { quiet = false } = flags;
  const reporter: ReporterName = flags.json ? "json" : (flags.reporter ?? "pretty");
  const { report, stream, maxWarnings } = await run(command, paths, flags).catch(async (error: unknown) => {
    // CI reads `validate`'s report, so print one even if the run could not start.
    if (command === "validate" && !quiet && !(error instanceof Interrupted))
      await printReport(
        { ...buildReport(command, [], [resolvePolicy({})]), error: failureText(error) },
        reporter,
        "stdout",
      );
    throw error;
  });

  // JSON on stderr must stay parseable, and holds the errors itself.
  const ownsStderr = !quiet && (reporter === "json" || reporter === "sarif") && stream === "stderr";
  if (!quiet) await printReport(report, reporter, stream);
  if (!ownsStderr) printFailures(report, quiet);
  if (flags.report !== undefined) await saveReport(report, flags.report);

  const { failed, invalid, warnings } = report.total;
  if (report.error !== undefined && !ownsStderr) printError(report.error);
  const tooManyWarnings = warnings > (maxWarnings ?? warnings);
  if (tooManyWarnings) printError(`found ${plural(warnings, "warning")}, and --max-warnings allows ${maxWarnings}.`);
  if (failed > 0 || report.error !== undefined) return EXIT.failure;
  return invalid > 0 || tooManyWarnings ? EXIT.invalid : EXIT.done;
}
