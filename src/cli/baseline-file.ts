import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CtxwinError, explained } from "../errors.js";
import { pathFrom } from "../io/file-patterns.js";
import { writeText } from "../io/output.js";
import { realTarget } from "../io/paths.js";
import { modeFor } from "../io/privacy.js";
import { asObject, tryParse } from "../json/value.js";
import { countOf, entriesOf, sorted, surplus, withoutListed } from "../report/baseline.js";
import type { BaselineEntry, BaselineOutcome, FileReport } from "../report/types.js";
import type { Job } from "../writing/job.js";
import { isPipe } from "./destinations.js";
import type { Flags } from "./flags.js";

const VERSION = 1;

interface Baseline {
  path: string;
  entries: BaselineEntry[];
  update: boolean;
}

function isEntry(value: unknown): value is BaselineEntry {
  const { file, rule, callId = "", count } = asObject(value);
  return [file, rule, callId].every((text) => typeof text === "string") && Number.isInteger(count) && Number(count) > 0;
}

/** An update reads the file too, so that a mistyped path cannot overwrite something else. */
function readBaseline(path: string, update: boolean): Baseline {
  const read = (): string => (update && !existsSync(path) ? "" : readFileSync(path, "utf8"));
  const remedy = update ? "Check the path." : "Check the path, or add --update-baseline to write it.";
  // trim() also takes off a BOM.
  const text = explained(`cannot read the baseline ${path}`, remedy, read).trim();
  if (text === "") return { path, entries: [], update };
  const { version, findings } = asObject(tryParse(text));
  const refusal = (fault: string): CtxwinError =>
    new CtxwinError(`${path} ${fault}. Check the path. To start afresh, delete the file and add --update-baseline.`);
  if (version !== VERSION || !Array.isArray(findings)) throw refusal(`is not a ctxwin baseline of version ${VERSION}`);
  const position = findings.findIndex((entry) => !isEntry(entry)) + 1;
  if (position > 0) throw refusal(`needs a file, a rule and a count of at least 1 in entry ${position}`);
  return { path, entries: findings, update };
}

/** The baseline that the flags ask for, if any. */
export function baselineFor(
  { baseline: path, updateBaseline = false, report }: Flags,
  jobs: readonly Job[],
): Baseline | undefined {
  if (path === undefined) {
    if (updateBaseline) throw new CtxwinError("--update-baseline needs a file to write. Add --baseline FILE.");
    return undefined;
  }
  if (jobs.some((job) => isPipe(job.path)))
    throw new CtxwinError("a baseline knows findings by their file, so it cannot check a pipe. Name the files.");
  if (report !== undefined && realTarget(report) === realTarget(path))
    throw new CtxwinError(`${report} is the baseline. Choose another place with --report.`);
  return readBaseline(path, updateBaseline);
}

/** One entry on each line, so that diffs and merges stay small. */
function baselineText(entries: readonly BaselineEntry[]): string {
  const lines = entries.map((entry) => `\n    ${JSON.stringify(entry)}`);
  return `{\n  "version": ${VERSION},\n  "findings": [${lines.join(",")}\n  ]\n}\n`;
}

/** Takes the listed findings out of the reports, after listing them all if that was asked for. */
export async function applyBaseline(
  { path, entries, update }: Baseline,
  files: readonly FileReport[],
): Promise<{ files: FileReport[]; baseline: BaselineOutcome }> {
  const folder = dirname(path);
  const read = files.filter(({ status }) => status === "ok" || status === "invalid");
  const checked = new Map(read.map((file) => [file, pathFrom(folder, file.path)]));
  const names = new Set(checked.values());
  // A run on some of the files, as in a commit hook, says nothing of the others.
  const unchecked = entries.filter(({ file }) => !names.has(file) && existsSync(resolve(realTarget(folder), file)));
  const found = entriesOf(checked);
  const current = sorted([...unchecked, ...found]);
  const updated = update && read.length > 0;
  const inputs = read.map((file) => file.path);
  if (updated) await writeText(resolve(path), baselineText(current), modeFor(path, inputs));

  const rest = withoutListed(checked, updated ? current : entries);
  const known = countOf(found) - [...rest.values()].flatMap(({ findings }) => findings).length;
  const added = updated ? { added: countOf(surplus(current, entries)) } : {};
  return {
    files: files.map((file) => rest.get(file) ?? file),
    baseline: { path, known, fixed: surplus(entries, current), ...added },
  };
}
