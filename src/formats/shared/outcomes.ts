import { stripVTControlCharacters } from "node:util";
import { asArray, asObject, asString, isObject, type JsonObject, tryParse, valueAt } from "../../json/value.js";
import { WORDINGS } from "../../tables/tools.js";
import { detached, label } from "../../text.js";
import type { ResultLocator } from "../../transcript/locators.js";
import { withoutPasswords } from "../../transcript/passwords.js";
import type { Outcome } from "../../transcript/stubs.js";

// How a call ended, as far as its stub has to say so.

const ERROR_CHARS = 120;
/** Tools put their status before or after the output, so only this much of each end is searched for it. */
const EDGE_CHARS = 300;
const STATUS_LINE =
  /^[\s[(<]{0,8}(?:Error: )?(?:(?:the )?(?:command|process|script) (?:exited|finished|failed|completed) with (?:non-zero )?(?:exit )?(?:code|status)|exit[ _](?:code|status)|return ?code)[:=>]? ?(-?\d+)\b(?! (?:means|indicates|is|if|when)\b)/gim;
const STATUS_NAME = /^(?:exit_?code|return_?code|exit_?status)$/i;
const STATUS_KEY = /(?<!\\)["'](?:exit_?code|return_?code|exit_?status)["']: ?(-?\d+)/gi;
const TIMED_OUT = /(?:^|\n)\W{0,3}(?:the )?command timed out\b.*\s*$/i;
const ERROR_KEY = /"(?:success|ok)": ?false|"is_?error": ?true|"status": ?"(?:error|failed)"|"error": ?(?:"[^"]|\{)/i;
const ERROR_OPENING =
  /^(?:<tool_use_error>|Error(?::| executing| calling| invoking)|Traceback \(most recent call last\)|The tool execution failed)/i;
const HEADING_LINE = /^(?:Exit code|Process exited|Chunk ID|Wall time|Original token count|Output:)/;
const ERROR_WORD =
  /error\b|exception\b|\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|denied|not found|no such|no space|cannot)\b/i;

/** Formats put the flag on the result, beside its content, or in it. */
function isFlagged(block: JsonObject, { content }: ResultLocator): boolean {
  return [block, valueAt(block, content.slice(0, -1)), valueAt(block, content)].some((value) => {
    if (!isObject(value)) return false;
    const {
      is_error,
      isError,
      status,
      outcome = status,
      state,
      type,
      response,
      error = asObject(response).error,
    } = value;
    const isNamed =
      status === "error" || outcome === "failed" || state === "output-error" || asString(type)?.startsWith("error");
    return Boolean(is_error || isError || error || isNamed);
  });
}

/** Where the content is a list of the commands that a shell ran, the first exit code that is not 0. */
function exitCodeOfRuns(content: unknown): number | undefined {
  const outcomes = asArray(content).map((run) => asObject(asObject(run).outcome));
  return outcomes
    .map((each) => each.exit_code ?? each.exitCode)
    .find((code): code is number => typeof code === "number" && code !== 0);
}

/** A status at the start wins over one at the end, which may belong to a command that the output only quotes. */
function exitCodeIn(head: string, tail: string): number | undefined {
  const pattern = head.startsWith("{") ? STATUS_KEY : STATUS_LINE;
  // Most results have no status, and `search` finds that out much sooner than `matchAll`.
  const codesIn = (text: string): (string | undefined)[] =>
    text.search(pattern) < 0 ? [] : Array.from(text.matchAll(pattern), ([, code]) => code);
  const code = codesIn(head)[0] ?? (head === tail ? undefined : codesIn(tail).at(-1));
  return code === undefined ? undefined : Number(code);
}

/** The exit code of a JSON result that has it between two long values, such as its two output streams. */
function exitCodeWithin(json: string): number | undefined {
  if (!json.startsWith("{") || json.length <= 2 * EDGE_CHARS || json.search(STATUS_KEY) < 0) return undefined;
  const [, code] = Object.entries(asObject(tryParse(json))).find(([key]) => STATUS_NAME.test(key)) ?? [];
  return typeof code === "number" ? code : undefined;
}

/** Only a key at the top counts. Deeper ones belong to the data that the tool returned. */
function reportsError(json: string): boolean {
  const { success, ok, is_error, isError, status, error } = asObject(tryParse(json));
  if (success === true || ok === true) return false;
  const isNamed = status === "error" || status === "failed";
  return Boolean(success === false || ok === false || is_error || isError || isNamed || error);
}

/** The text in a JSON result, with its error first. */
function unwrapped(text: string): string {
  const value = text.startsWith("{") ? tryParse(text) : undefined;
  if (!isObject(value)) return text;
  const { error, stderr, status: _, ...rest } = value;
  const members = [asObject(error).message ?? error, stderr, ...Object.values(rest)];
  return members.flatMap((member) => asString(member) ?? []).join("\n");
}

function errorLineIn(text: string): string {
  const lines = stripVTControlCharacters(unwrapped(text))
    .split(/[\r\n]+/)
    .filter((line) => /\S/.test(line) && !HEADING_LINE.test(line));
  const line = (lines.find((each) => ERROR_WORD.test(each)) ?? lines[0] ?? "").replace(/<\/?tool_use_error>/g, "");
  return detached(label(withoutPasswords(line).trim().replace(/\s+/g, " "), ERROR_CHARS));
}

export function outcomeOf(text: string, block: JsonObject, locator: ResultLocator): Outcome | undefined {
  const [head, tail] = [text.slice(0, EDGE_CHARS), text.slice(-EDGE_CHARS)];
  const edges = `${head}\n${tail}`;
  const exitCode = exitCodeOfRuns(valueAt(block, locator.content)) ?? exitCodeIn(head, tail) ?? exitCodeWithin(text);
  const saysError = head.startsWith("{")
    ? ERROR_KEY.test(edges) && reportsError(text)
    : ERROR_OPENING.test(head) || TIMED_OUT.test(tail);
  const failed = isFlagged(block, locator) || (exitCode === undefined ? saysError : exitCode !== 0);
  const job = exitCode === undefined ? WORDINGS.runningJob.exec(edges)?.[0] : undefined;
  const path = WORDINGS.clientSpill.exec(text)?.[1];
  if (!(failed || job || path)) return undefined;
  return {
    failure: failed ? { exitCode: exitCode || undefined, line: path ? "" : errorLineIn(text) } : undefined,
    job: job && detached(label(job)),
    fullOutput: path && detached(label(withoutPasswords(path), path.length)),
  };
}
