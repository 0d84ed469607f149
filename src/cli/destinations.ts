import { accessSync, constants, fstatSync } from "node:fs";
import { dirname, extname, join, relative, resolve } from "node:path";
import { isatty } from "node:tty";
import { CtxwinError, explained } from "../errors.js";
import { STDIN } from "../io/input.js";
import { STDOUT } from "../io/output.js";
import { commonFolder, isStream, nearestExisting, realTarget, statOf, withoutZst } from "../io/paths.js";
import type { Destination, Job } from "../writing/job.js";
import type { Flags } from "./flags.js";
import type { NamedInput } from "./inputs.js";

export const isPipe = (path: string): boolean => path === STDIN || isStream(path);

function fileOrInPlace(input: string, path: string, root?: string): Destination {
  if (path.endsWith("/") || statOf(path)?.isDirectory())
    throw new CtxwinError(`${path} is a directory. Name a file, or use --out-dir.`);
  return !isPipe(input) && realTarget(input) === realTarget(path) ? { kind: "in-place" } : { kind: "file", path, root };
}

function destinationOf({ path, by }: NamedInput, flags: Flags, several: boolean, mirrorRoot: string): Destination {
  const { output, outDir, inPlace, fork, dryRun } = flags;
  if (isPipe(path) && (inPlace || fork || outDir !== undefined)) {
    throw new CtxwinError("--in-place, --fork and --out-dir need an input file, not a pipe. Use -o FILE.");
  }
  // A folder that a walk could not search fails when it is opened, and needs no place.
  if (by === "walk" && statOf(path)?.isDirectory()) return { kind: "fork" };
  if (outDir !== undefined)
    return fileOrInPlace(path, join(outDir, withoutZst(relative(mirrorRoot, resolve(path)))), outDir);
  if (inPlace || fork) return { kind: inPlace ? "in-place" : "fork" };
  if (several && (output !== undefined || !dryRun)) {
    throw new CtxwinError("several inputs need a place each. Use --out-dir DIR, --in-place, --fork or --dry-run.");
  }
  if (output?.endsWith(".zst"))
    throw new CtxwinError(`cannot write ${output}: ctxwin reads zstd but does not write it. Name a plain or .gz file.`);
  if (output !== undefined)
    return [STDOUT, "/dev/stdout"].includes(output) ? { kind: "stdout" } : fileOrInPlace(path, output);
  return { kind: !isPipe(path) && (several || by === "session" || isatty(1)) ? "fork" : "stdout" };
}

/** Refuses a run in which one file that it writes would overwrite an input, or another such file. */
function checkOverwrites(jobs: readonly Job[], { report, rejects }: Flags): void {
  const outputs = jobs.flatMap(({ destination }) =>
    destination.kind === "file" && !isStream(destination.path) ? [destination.path] : [],
  );
  const sideFiles = [report, rejects].filter((path) => path !== undefined);
  if (outputs.length + sideFiles.length === 0) return;
  const taken = new Set([STDOUT, ...jobs.map(({ path }) => path)].map(realTarget));
  for (const path of [...outputs, ...sideFiles]) {
    const place = realTarget(path);
    if (taken.has(place))
      throw new CtxwinError(`${path} is already an input or output of this run. Choose another place.`);
    taken.add(place);
  }
}

function checkSideFiles(jobs: readonly Job[], { report, rejects }: Flags): void {
  if (report !== undefined && ![".json", ".html", ".htm"].includes(extname(report).toLowerCase())) {
    throw new CtxwinError(`--report cannot be "${report}". Allowed: a name that ends in .json or .html.`);
  }
  if (rejects !== undefined && jobs.length > 1)
    throw new CtxwinError("--rejects takes one input. Run the files one at a time.");
  const folder = [report, rejects].find((path) => path !== undefined && statOf(path)?.isDirectory());
  if (folder) throw new CtxwinError(`${folder} is a directory. Name a file.`);
  // Check now, since the report is written after the files have changed. The "/." makes it fail on a non-folder.
  if (report !== undefined)
    explained(`cannot write the report ${report}`, "Choose another place with --report.", () =>
      accessSync(`${nearestExisting(dirname(report))}/.`, constants.W_OK),
    );
}

/** Whether the output replaces the input. With stdin redirected from a file, only the inodes show that. */
export function replacesInput({ path, destination }: Job): boolean {
  if (path !== STDIN || destination.kind !== "file") return destination.kind === "in-place";
  const [input, output] = [fstatSync(0), statOf(destination.path)];
  return input.ino === output?.ino && input.dev === output.dev;
}

/** A command that writes no transcript is planned as a dry run, so that `stats` counts the same pointers. */
export function planJobs(inputs: readonly NamedInput[], flags: Flags, writes: boolean): Job[] {
  const mirrorRoot = flags.outDir === undefined ? "" : commonFolder([...new Set(inputs.map(({ root }) => root))]);
  const jobs = inputs.map((input) => ({
    path: input.path,
    found: input.by === "walk",
    destination: destinationOf(input, writes ? flags : { dryRun: true }, inputs.length > 1, mirrorRoot),
  }));
  checkSideFiles(jobs, flags);
  checkOverwrites(jobs, flags);
  return jobs;
}
