import { dirname, resolve } from "node:path";
import { isatty } from "node:tty";
import { CtxwinError } from "../errors.js";
import { STDIN } from "../io/input.js";
import { isInside, realTarget, statOf } from "../io/paths.js";
import type { Flags } from "./flags.js";

export interface NamedInput {
  path: string;
  /** The folder that `--out-dir` mirrors it from. */
  root: string;
  /** A path, a directory or glob, or `--latest` or a session id. */
  by: "path" | "walk" | "session";
}

/** The start of a UUID, or a mistyped one. */
const SESSION_ID = /^(?:[0-9a-f][0-9a-f-]*|(?=.*\d)[0-9a-z]{7,9}(?:-[0-9a-z]*)*)$/i;
const GLOB = /[*?[{]/;

async function expand(argument: string, ignore: readonly string[]): Promise<NamedInput[]> {
  if (argument === STDIN) return [{ path: STDIN, root: ".", by: "path" }];
  // A file that exists is taken literally, even if its name looks like a pattern.
  const stats = statOf(argument);
  if (stats?.isDirectory() || (!stats && GLOB.test(argument))) {
    const { findFiles } = await import("../io/find-files.js");
    const found = findFiles(argument, stats !== undefined, ignore);
    // A path that finds nothing is reported, so that a typo in CI cannot pass.
    if (found.length === 0)
      throw new CtxwinError(
        `no transcript was found in ${argument}${ignore.length > 0 ? " that --ignore does not match" : ""}. Directories are searched for .jsonl, .ndjson, .json and .traj files, plain or as .gz or .zst, other than ctxwin's own .compact, .repaired and .restored copies.`,
      );
    return found.map((file) => ({ ...file, by: "walk" }));
  }
  if (stats?.isFile() && ignore.length > 0 && (await import("../io/find-files.js")).isIgnored(argument, ignore))
    return [];
  if (stats || !SESSION_ID.test(argument)) return [{ path: argument, root: dirname(argument), by: "path" }];
  const session = (await import("../agents/discover.js")).sessionById(argument);
  return [{ path: session.path, root: dirname(session.path), by: "session" }];
}

/** What the run itself writes is no input, even where it lies inside a walked directory. */
function isOwnOutput({ path, root, by }: NamedInput, flags: Flags, spillDir: string | undefined): boolean {
  const folders = [flags.outDir, spillDir].filter(
    (folder) => folder !== undefined && !isInside(root, folder),
  ) as string[];
  const files = [flags.rejects, flags.report].filter((file) => file !== undefined);
  // A commit hook names the baseline too, if it lies among the logs.
  if (flags.baseline !== undefined && resolve(flags.baseline) === resolve(path)) return true;
  return (
    by === "walk" &&
    (folders.some((folder) => isInside(path, folder)) || files.some((file) => resolve(file) === resolve(path)))
  );
}

/** The files that the arguments stand for, each once. */
export async function findInputs(
  command: string,
  paths: readonly string[],
  flags: Flags,
  spillDir: string | undefined,
): Promise<NamedInput[]> {
  const inputs: NamedInput[][] = [];
  if (flags.latest) {
    const { path } = (await import("../agents/discover.js")).latestSession(process.cwd());
    inputs.push([{ path, root: dirname(path), by: "session" }]);
  } else if (paths.length === 0 && isatty(0)) {
    throw new CtxwinError(
      `name a transcript, as in "ctxwin ${command} session.jsonl" or "ctxwin ${command} --latest", or pipe one in.`,
    );
  }
  for (const path of paths.length === 0 && !flags.latest ? [STDIN] : paths)
    inputs.push(await expand(path, flags.ignore ?? []));

  const unique = new Map<string, NamedInput>();
  for (const input of inputs.flat().filter((each) => !isOwnOutput(each, flags, spillDir))) {
    const identity = input.path === STDIN ? STDIN : realTarget(input.path);
    if (!unique.has(identity)) unique.set(identity, input);
  }
  if (unique.size === 0)
    throw new CtxwinError("no transcript was found: every file is ignored, or is this run's own output.");
  return [...unique.values()];
}

export function isOldEnough({ path }: NamedInput, age: number | undefined): boolean {
  const stats = age === undefined || path === STDIN ? undefined : statOf(path);
  // A file that cannot be opened is never skipped for its age, so that its failure is reported.
  return !stats || stats.isDirectory() || stats.mtimeMs <= Date.now() - (age ?? 0);
}
