import { sumOf } from "../collections.js";
import type { Run } from "../commands/run.js";
import { type CutItem, type Query, show } from "../commands/show.js";
import { CtxwinError, causeOf, failureText, isExpected } from "../errors.js";
import { openInput } from "../io/input.js";
import { Progress } from "../io/progress.js";
import { resolvePolicy } from "../policy/policy.js";
import { jsonText } from "../report/index.js";
import { formatCount } from "../report/numbers.js";
import { displayPath } from "../report/pretty/findings.js";
import { fit, fitTarget, type Screen, section, wrap } from "../report/terminal.js";
import { label, plural, printable, tailOf } from "../text.js";
import type { Job, Settings } from "../writing/job.js";
import type { Flags } from "./flags.js";
import { findInputs } from "./inputs.js";
import { findConfig, loadOptions } from "./options.js";
import { EXIT, print, printError, screenOf } from "./print.js";

interface ShowFlags extends Flags {
  grep?: string;
  line?: number;
}

const WHAT_CELLS = 24;
/** The line, what it is, both counts, and the gaps between columns. */
const OTHER_CELLS = 52;
const MATCH_CHARS = 200;

const whatOf = ({ tool, kind }: CutItem): string => (tool ? `${label(tool)} ${kind}` : kind);
const withTabs = (line: string): string => line.split("\t").map(printable).join("\t");

function heading(item: CutItem, { style, columns }: Screen): string {
  const start = `line ${item.line}: ${whatOf(item)}`;
  return style.bold(
    item.target ? `${start}, ${fitTarget(item.target, Math.max(20, columns - start.length - 2))}` : start,
  );
}

const holdsResults = ({ kind }: CutItem): boolean => kind === "result" || kind === "folded calls";

/** A session has a block of reasoning for nearly every step, and a row for each would hide the rest. */
function reasoningSummary(blocks: readonly CutItem[]): string {
  const [first, last] = [blocks[0]?.line, blocks.at(-1)?.line];
  const place = first === last ? `at line ${first}` : `from line ${first} to ${last}`;
  const chars = formatCount(sumOf(blocks, ({ chars = 0 }) => chars));
  return `${plural(blocks.length, "block")} of reasoning (${chars} characters), ${place}. --json lists each.`;
}

function listLines(path: string, items: readonly CutItem[], screen: Screen): string[] {
  if (items.length === 0) return [`No stub in ${displayPath(path)}, and no undo record that shows a cut.`];
  const reasoning = items.filter(({ kind }) => kind === "reasoning");
  const others = items.filter(({ kind }) => kind !== "reasoning");
  const rows = others
    .toSorted((a, b) => Number(holdsResults(b)) - Number(holdsResults(a)))
    .map((item) => [
      String(item.line),
      fit(whatOf(item), WHAT_CELLS),
      fitTarget(item.target ?? "", Math.max(20, screen.columns - OTHER_CELLS)),
      ...(item.source === "nowhere" ? ["", "gone"] : [formatCount(item.lines ?? 0), formatCount(item.chars ?? 0)]),
    ]);
  return [
    screen.style.bold(`${plural(items.length, "item")} cut from ${displayPath(path)}`),
    ...section(["Line", "What", "Target", "Lines", "Chars"], rows, "rllrr", screen),
    ...(reasoning.length > 0 ? ["", ...wrap(reasoningSummary(reasoning), screen)] : []),
    "",
    "--line N prints one whole, and --grep PATTERN searches them.",
  ];
}

/** A long line is shown from shortly before its match. */
function excerpt(text: string, pattern: RegExp): string {
  const from = text.length > MATCH_CHARS ? Math.max(0, text.search(pattern) - MATCH_CHARS / 4) : 0;
  return (from > 0 ? "…" : "") + label(tailOf(text, text.length - from).replaceAll("\t", " "), MATCH_CHARS);
}

function matchLines(items: readonly CutItem[], pattern: RegExp, screen: Screen): string[] {
  return items.flatMap((item) => [
    heading(item, screen),
    ...(item.matches ?? []).map(({ line, text }) => `  ${screen.style.dim(`${line}:`)} ${excerpt(text, pattern)}`),
  ]);
}

/** The content to print. On a terminal, control characters are escaped. A pipe gets it unchanged. */
function contentLines(items: readonly CutItem[], screen: Screen): string[] {
  return items.flatMap((item) => {
    const content = (item.content ?? "").replace(/\n$/, "");
    const body = screen.rows === undefined ? [content] : content.split(/\r?\n/).map(withTabs);
    return items.length > 1 ? [heading(item, screen), ...body] : body;
  });
}

function patternOf(text: string): RegExp {
  try {
    return new RegExp(text);
  } catch (error) {
    throw new CtxwinError(
      `--grep needs a regular expression. ${causeOf(error)}. Put \\ before a character to match it as it is.`,
    );
  }
}

async function runFor(paths: readonly string[], flags: ShowFlags): Promise<Run> {
  const options = await loadOptions(findConfig(flags), flags);
  const inputs = await findInputs("show", paths, flags, options.common.spillDir);
  const [{ path } = { path: undefined }] = inputs;
  if (path === undefined || inputs.length > 1) throw new CtxwinError("show takes one file. Name it, or use --latest.");
  const { spillDir, messagesAt, groupBy, textCalls, dataset, provider, model } = options.optionsFor(path);
  const job: Job = { path, found: false, destination: { kind: "stdout" } };
  const settings: Settings = {
    command: "stats",
    policy: resolvePolicy({ preset: "none", messagesAt, groupBy, textCalls, dataset, provider, model }),
    from: flags.from,
    spillDir,
  };
  const progress = new Progress();
  const input = await openInput(path, progress).catch((error: unknown) => {
    throw isExpected(error) ? new CtxwinError(`${displayPath(path)}: ${failureText(error)}`) : error;
  });
  return { job, settings, input, progress };
}

/** Gives the exit code. */
export async function showCuts(paths: readonly string[], flags: ShowFlags): Promise<number> {
  const query: Query = { line: flags.line, pattern: flags.grep === undefined ? undefined : patternOf(flags.grep) };
  const run = await runFor(paths, flags);
  const { path } = run.job;
  const { items, warnings } = await show(run, query).finally(() => run.input.source.close());
  const screen = screenOf("stdout");
  const found = items.filter(({ source }) => source !== "nowhere");

  if (flags.json) await print("stdout", [jsonText({ path, items, warnings })]);
  else if (query.pattern) await print("stdout", matchLines(items, query.pattern, screen));
  else await print("stdout", query.line === undefined ? listLines(path, items, screen) : contentLines(found, screen));
  for (const warning of flags.json ? [] : warnings) printError(warning);

  if (found.length > 0 || (!query.pattern && query.line === undefined)) return EXIT.done;
  if (query.pattern) {
    printError("nothing that was cut matches.");
    return EXIT.invalid;
  }
  throw new CtxwinError(
    items.length > 0
      ? `what was cut at line ${query.line} is in no spill file or undo record. If the store has moved, name it with --spill-dir.`
      : `nothing was cut at line ${query.line}. Leave out --line to list the lines.`,
  );
}
