import { memoised } from "../collections.js";
import { READING } from "../tables/tools.js";
import { type Message, partsOf } from "../transcript/outline.js";
import type { CallPart, ResultPart } from "../transcript/parts.js";

// Which calls show a file, and which results refer back to such a call.

const BETWEEN_WORDS = /[\s"'`;|&<>()=]+/;
const BETWEEN_COMMANDS = /[;|&\n]+/;

export const wordsIn = (target: string): string[] => target.split(BETWEEN_WORDS).filter(Boolean);

/** The paths that a call shows. For a shell command, these are all its arguments. */
export const pathsRead: (call: CallPart) => string[] = memoised(({ tool, target = "" }) => {
  const shown = target.split(BETWEEN_COMMANDS).flatMap((command) => {
    const words = command.includes(" >") && !command.includes("2>") ? [] : wordsIn(command);
    const verb = words.findIndex((word) => READING.command.test(word));
    return verb < 0 || words.includes("-i") ? [] : words.slice(verb + 1);
  });
  // The target is one path, which may hold spaces, or several.
  if (READING.tool.test(tool)) return [...wordsIn(target).slice(0, -1), target];
  if (shown.length > 0) return shown;
  return READING.otherTool.test(tool) || /\s/.test(target) ? [] : [target];
});

/** Which part of its file a call shows. Empty for all of it. */
export function scopeOf({ scope, target = "" }: CallPart): string {
  return scope ?? (/\s/.test(target) && READING.partialCommand.test(target) ? target : "");
}

/** For each result that says "unchanged since the earlier read", that read. */
export const earlierReads = memoised((messages: readonly Message[]): Map<ResultPart, ResultPart> => {
  const results = partsOf(messages, "result");
  const reads = new Map<ResultPart, ResultPart>();
  const newest = new Map<string, ResultPart>();
  for (const result of results.some(({ saysUnchanged }) => saysUnchanged) ? results : []) {
    const { tool, call, saysUnchanged, outcome } = result;
    if (!call || outcome?.failure) continue;
    // From the best match to the loosest, since one file's path can be written in several ways.
    const file = `${tool}\n${call.target}`;
    const keys = [`${file}\n${scopeOf(call)}`, file, `${tool}\n\n${call.target?.split(/[/\\]/).at(-1)}`];
    const read = keys.map((key) => newest.get(key)).find(Boolean);
    if (!saysUnchanged) for (const key of keys) newest.set(key, result);
    else if (read) reads.set(result, read);
  }
  return reads;
});
