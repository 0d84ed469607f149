import { InvalidArgumentError, Option } from "commander";
import { FORMAT_NAMES } from "../reading/formats.js";
import { REPORTERS, type ReporterName } from "../report/index.js";

// The flags other than the policy's. Each function makes new options, since a command takes them over.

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

/** An unset shell variable must not come to mean the working directory. */
export function parsePath(text: string): string {
  if (text === "") throw new InvalidArgumentError("Give a path.");
  return text;
}

export const examples = (lines: readonly string[]): string =>
  `\nExamples:\n${lines.map((line) => `  ctxwin ${line}`).join("\n")}`;
export const grouped = (heading: string, options: Option[]): Option[] =>
  options.map((option) => option.helpGroup(heading));
export const olderThan = (description: string): Option =>
  new Option("--older-than <age>", description).argParser(parseAge);

export function inputFlags(): Option[] {
  return grouped("Input:", [
    new Option("--latest", "this directory's newest agent session"),
    new Option("--from <format>", "the format, if it should not be detected").choices(FORMAT_NAMES),
    new Option("--ignore <pattern>", "leave out files, as a line of .gitignore does (repeatable)").argParser(collect),
    olderThan("only files last changed before this, such as 12h or 7d"),
    new Option("-j, --jobs <n>", "the most threads to use (default: the core count)").argParser(parseCount),
    new Option("--config <file>", "use this config file"),
    new Option("--no-config", "use no config file"),
  ]);
}

export function outputFlags(): Option[] {
  return grouped("Output:", [
    new Option("-o, --output <file>", "write to this file (- is stdout)")
      .argParser(parsePath)
      .conflicts(["outDir", "inPlace", "fork"]),
    new Option("--out-dir <dir>", "mirror the input tree here").argParser(parsePath).conflicts(["inPlace", "fork"]),
    new Option("--in-place", "replace the input atomically").conflicts("fork"),
    new Option("--fork", "write a copy beside the input, or a new agent session"),
    new Option("--force", "let --fork overwrite an earlier copy"),
    new Option("--dry-run", "write nothing, only report"),
  ]);
}

export function rewriteFlags(): Option[] {
  return grouped("Output:", [
    new Option("--discard", "keep no spill files and no undo record"),
    new Option("--rejects <file>", "set a dataset's bad conversations aside, and go on").argParser(parsePath),
  ]);
}

export function baselineFlags(): Option[] {
  return grouped("Baseline:", [
    new Option("--baseline <file>", "fail only on findings that this file does not list").argParser(parsePath),
    new Option("--update-baseline", "write the present findings to that file"),
  ]);
}

export function reportFlags(): Option[] {
  return grouped("Report:", [
    new Option("--reporter <name>", "the report's form").choices(Object.keys(REPORTERS)),
    new Option("--json", "short for --reporter json").conflicts("reporter"),
    new Option("-q, --quiet", "print only errors"),
    new Option("--report <file>", "also save the report, as .json or .html"),
  ]);
}
