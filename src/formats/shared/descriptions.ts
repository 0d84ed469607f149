import { stripVTControlCharacters } from "node:util";
import { asObject, asString, isObject, type JsonObject, tryParse, valueAt } from "../../json/value.js";
import { detached, headOf, label } from "../../text.js";
import { PATH_KEY } from "../../transcript/inputs.js";
import type { ResultLocator } from "../../transcript/locators.js";

// The few words of a call or a result that say what it was about.

const TARGET_CHARS = 300;
const ERROR_CHARS = 120;
const ACTION_KEYS = ["command", "cmd", "pattern", "query"];
const CAPTION_KEYS = ["description", "subject", "name"];
const PATCHED_FILE = /^\*\*\* \w+ File: (.+)/m;

const CLIENT_SPILL = /^<persisted-output>\n.{0,100}saved to: (.{1,1000})/;
/** Shell tools that have no error flag say so in a heading. */
const FAILED_EXIT = /^(?:Exit code:?|Process exited with code) -?[1-9]|"exit_code": ?-?[1-9]/m;
const HEADING_CHARS = 200;
const HEADING_LINE = /^(?:Exit code|Process exited|Chunk ID|Wall time|Original token count|Output:)/;
const ERROR_WORD = /error\b|exception\b|\b(?:fail(?:ed|ure)?|fatal|panic(?:ked)?|denied|not found|no such)\b/i;

function wordsOf(value: unknown): string | undefined {
  const isWords = Array.isArray(value) && value.every((item) => typeof item === "string");
  return (isWords ? value.join(" ") : asString(value)) || undefined;
}

function targetIn(input: JsonObject): string | undefined {
  const first = (keys: readonly string[]): string | undefined => keys.map((key) => wordsOf(input[key])).find(Boolean);
  const [action, path] = [first(ACTION_KEYS), first(Object.keys(input).filter((key) => PATH_KEY.test(key)))];
  return action && path ? `${action} ${path}` : (action ?? path ?? first(CAPTION_KEYS));
}

/** Some formats store a whole call, or a list of them, where others store its input. */
function inputIn(stored: unknown): unknown {
  const { name, arguments: inner } = asObject(Array.isArray(stored) ? stored[0] : stored);
  return name && inner ? (tryParse(asString(inner) ?? "") ?? inner) : stored;
}

export function targetOf(stored: unknown): string | undefined {
  const input = inputIn(stored);
  const target = isObject(input) ? targetIn(input) : asString(input);
  return target ? detached(headOf(PATCHED_FILE.exec(target)?.[1] ?? target, TARGET_CHARS)) : undefined;
}

/** Formats put the flag on the result, beside its content, or in it. */
function isFlagged(block: JsonObject, { content }: ResultLocator): boolean {
  return [block, valueAt(block, content.slice(0, -1)), valueAt(block, content)].some((value) => {
    const { is_error, isError, status, state, type, response, error = asObject(response).error } = asObject(value);
    const isNamed = status === "error" || state === "output-error" || asString(type)?.startsWith("error");
    return Boolean(is_error || isError || error || isNamed);
  });
}

function firstErrorLine(text: string): string | undefined {
  const lines = stripVTControlCharacters(text)
    .split(/[\r\n]+/)
    .filter((line) => /\S/.test(line) && !HEADING_LINE.test(line));
  return (lines.find((line) => ERROR_WORD.test(line)) ?? lines[0])?.replace(/<\/?tool_use_error>/g, "").trim();
}

export function remarkOf(text: string, block: JsonObject, locator: ResultLocator): string | undefined {
  const path = CLIENT_SPILL.exec(text)?.[1];
  if (path) return detached(`Full output: ${label(path, path.length)}`);
  const line = (isFlagged(block, locator) || FAILED_EXIT.test(text.slice(0, HEADING_CHARS))) && firstErrorLine(text);
  return line ? detached(label(line.replace(/\s+/g, " "), ERROR_CHARS)) : undefined;
}
