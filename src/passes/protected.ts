import type { Policy } from "../policy/policy.js";
import { INSTRUCTION_FILES, pathMatcher, SUBAGENT_TOOLS } from "../tables/tools.js";
import { type Message, partsOf, type ResultPart } from "../transcript/outline.js";

// Results that stay however old they are, because of what they hold.

const BETWEEN_WORDS = /[\s"'`;|&<>()=]+/;

/** Each tool counts apart, or an edit's "done" would push out the file's text. */
function newestOfPaths(newestFirst: readonly ResultPart[], globs: readonly string[]): ResultPart[] {
  const matches = pathMatcher(globs);
  const newest = new Map<string, ResultPart>();
  for (const result of globs.length > 0 ? newestFirst : []) {
    const target = result.call?.target ?? "";
    const words = target.split(BETWEEN_WORDS).filter(matches);
    // A path may hold spaces.
    for (const path of words.length > 0 ? words : [target].filter(matches)) {
      const key = `${result.tool} ${path}`;
      if (!newest.has(key)) newest.set(key, result);
    }
  }
  return [...newest.values()];
}

function newestReports(newestFirst: readonly ResultPart[], reportChars: number): ResultPart[] {
  let room = reportChars;
  return newestFirst.filter(({ tool, chars, stub }) => {
    const stays = SUBAGENT_TOOLS.includes(tool) && !stub && chars <= room;
    if (stays) room -= chars;
    return stays;
  });
}

export function protectedResults(messages: readonly Message[], { prune }: Policy): Set<ResultPart> {
  const newestFirst = partsOf(messages, "result").toReversed();
  const named = newestOfPaths(newestFirst, prune.protectPaths);
  if (prune.reportChars === 0) return new Set(named);
  return new Set([
    ...named,
    ...newestOfPaths(newestFirst, INSTRUCTION_FILES),
    ...newestReports(newestFirst, prune.reportChars),
  ]);
}
