import { CtxwinError } from "../errors.js";
import { statOf } from "../io/paths.js";
import type { CommandName, FileReport } from "../report/types.js";
import type { Flags } from "./flags.js";
import { isOldEnough, type NamedInput } from "./inputs.js";
import type { PathOptions } from "./path-options.js";

// Which of the files that were found a command works on, and whether that is too few.

const IGNORED = "ignored by the config.";
const RECENT = "newer than --older-than.";

interface Selection {
  inputs: NamedInput[];
  /** Why some of them are only listed, by path. */
  skips: Map<string, string>;
}

/** A walk passes over ignored files in silence. One that was named is listed as skipped. */
export function selectInputs(
  command: CommandName,
  found: readonly NamedInput[],
  { isIgnored }: PathOptions,
  flags: Flags,
): Selection {
  const inputs = found.filter(({ path, by }) => by !== "walk" || !isIgnored(path));
  // A named file that does not exist is never skipped as ignored, so that its failure is reported.
  const ignored = new Set(inputs.filter(({ path, by }) => by !== "walk" && isIgnored(path) && statOf(path)));
  // A commit hook names the files that changed, and must pass if they are all ignored.
  if (inputs.length === (command === "validate" ? 0 : ignored.size))
    throw new CtxwinError(
      'no transcript was found: the config\'s "ignore" covers every file. Change it, or use --no-config.',
    );
  const skips = new Map<string, string>();
  for (const input of inputs) {
    if (ignored.has(input)) skips.set(input.path, IGNORED);
    else if (!isOldEnough(input, flags.olderThan)) skips.set(input.path, RECENT);
  }
  return { inputs, skips };
}

/** The run's failure, if every file was skipped and that points to a wrong path. */
export function nothingFound(command: CommandName, files: readonly FileReport[]): string | undefined {
  if (files.some(({ status }) => status !== "skipped") || files.every(({ error }) => error === IGNORED))
    return undefined;
  const someAreRecent = files.some(({ error }) => error === RECENT);
  // A nightly run may well find only recent files.
  if (someAreRecent && command !== "validate") return undefined;
  return `no transcript ${command === "restore" ? "with an undo record " : ""}was found. Check the path${someAreRecent ? ", and --older-than" : ""}.`;
}
