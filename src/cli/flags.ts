import { InvalidArgumentError, Option } from "commander";
import { FORMAT_NAMES } from "../reading/formats.js";
import { REPORTERS, type ReporterName } from "../report/index.js";

// The flags that have no config key. Each function returns new options, because commands cannot share them.

/** What the user typed, as commander hands it over. Policy flags are read by name. */
export interface Flags extends Record<string, unknown> {
  output?: string;
  outDir?: string;
  inPlace?: boolean;
  fork?: boolean;
  force?: boolean;
  dryRun?: boolean;
  discard?: boolean;
  repair?: boolean;
  strict?: boolean;
  baseline?: string;
  updateBaseline?: boolean;
  rejects?: string;
  from?: string;
  latest?: boolean;
  ignore?: string[];
  olderThan?: number;
  jobs?: number;
  config?: string | false;
  reporter?: ReporterName;
  json?: boolean;
  quiet?: boolean;
  report?: string;
  explain?: boolean;
}

const MILLISECONDS: Record<string, number> = { s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3, w: 604_800e3 };

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function parseAge(text: string): number {
  const [, amount, unit = "s"] = /^(0(?=$)|\d+(?:\.\d+)?(?=[smhdw]))([smhdw])?$/.exec(text) ?? [];
  if (amount === undefined) throw new InvalidArgumentError("Give a number and a unit (s, m, h, d or w), such as 7d.");
  return Number(amount) * (MILLISECONDS[unit] ?? 0);
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give an integer of at least 1.");
  return Number(text);
}

/** Refuses an empty path, as from an unset shell variable, which would mean the working directory. */
export function parsePath(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give a path.");
  return text;
}

export const grouped = (heading: string, options: Option[]): Option[] =>
  options.map((option) => option.helpGroup(heading));
export const olderThan = (description: string): Option =>
  new Option("--older-than <age>", description).argParser(parseAge);

export function inputFlags(): Option[] {
  return grouped("Input:", [
    new Option("--latest", "read this folder's newest agent session"),
    new Option("--from <format>", "read this format instead of detecting it").choices(FORMAT_NAMES),
    new Option("--ignore <pattern>", "leave out files, as a line of .gitignore does (repeatable)").argParser(collect),
    olderThan("only files that have not changed for this long, such as 12h or 7d"),
    new Option("-j, --jobs <n>", "the most threads to use (default: the core count)").argParser(parseCount),
    new Option("--config <file>", "use this config file, not the nearest ctxwin.config.yaml"),
    new Option("--no-config", "use no config file"),
  ]);
}

export function outputFlags(): Option[] {
  return grouped("Output:", [
    new Option("-o, --output <file>", "write to this file (- is stdout)")
      .argParser(parsePath)
      .conflicts(["outDir", "inPlace", "fork"]),
    new Option("--out-dir <dir>", "write each file here, under its own name")
      .argParser(parsePath)
      .conflicts(["inPlace", "fork"]),
    new Option("--in-place", "replace the input").conflicts("fork"),
    new Option("--fork", "write a copy beside the input, or a new agent session"),
    new Option("--force", "let --fork overwrite an earlier copy"),
    new Option("--dry-run", "write nothing, only report"),
  ]);
}

export function rewriteFlags(): Option[] {
  return grouped("Output:", [
    new Option("--discard", "throw away what is cut, so that the run cannot be undone"),
    new Option(
      "--rejects <file>",
      "move a dataset's invalid or oversized conversations to this file, and go on",
    ).argParser(parsePath),
  ]);
}

export function baselineFlags(): Option[] {
  return grouped("Baseline:", [
    new Option("--baseline <file>", "fail only on findings that this file does not list").argParser(parsePath),
    new Option("--update-baseline", "write the current findings to the baseline"),
  ]);
}

export function reportFlags(): Option[] {
  return grouped("Report:", [
    new Option("--reporter <name>", "how to print the report").choices(Object.keys(REPORTERS)),
    new Option("--json", "print the report as JSON").conflicts("reporter"),
    new Option("-q, --quiet", "print only errors"),
    new Option("--report <file>", "also save the report, as .json or .html"),
  ]);
}
