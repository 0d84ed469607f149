import { asObject, asString, isObject, type JsonObject, textOf, tryParse } from "../../json/value.js";
import { SCOPE_KEYS } from "../../tables/tools.js";
import { detached, headOf } from "../../text.js";
import { PATH_KEY } from "../../transcript/inputs.js";
import { MAX_PASSWORD_CHARS, withoutPasswords } from "../../transcript/passwords.js";

// The few words of a call that say what it was about.

const TARGET_CHARS = 300;
const ACTION_KEYS = ["command", "cmd", "pattern", "query"];
const CAPTION_KEYS = ["description", "subject", "name", "skill", "skill_name", "skill_id"];
const PATCHED_FILE = /^\*\*\* \w+ File: (.+)/m;

/** A list holds the words of a command, or several files, each as a path or an object with one. */
function wordsOf(value: unknown): string | undefined {
  if (!Array.isArray(value)) return asString(value) || undefined;
  const words = value.map((item) => asString(item) ?? asString(asObject(item).path));
  return (!words.includes(undefined) && words.join(" ")) || undefined;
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
  if (!target) return undefined;
  const start = (PATCHED_FILE.exec(target)?.[1] ?? target).slice(0, TARGET_CHARS + MAX_PASSWORD_CHARS);
  return detached(headOf(withoutPasswords(start), TARGET_CHARS));
}

/** The arguments that tell apart calls on one target, such as a range of lines. */
export function scopeIn(stored: unknown): string | undefined {
  const members = Object.entries(asObject(inputIn(stored))).filter(([key, value]) => value && SCOPE_KEYS.test(key));
  return members.length > 0
    ? detached(headOf(textOf(members.sort(([a], [b]) => (a < b ? -1 : 1))), TARGET_CHARS))
    : undefined;
}
