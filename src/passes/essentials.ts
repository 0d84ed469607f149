import { ensure, memoised, pushTo } from "../collections.js";
import { pathStartsWith } from "../json/value.js";
import type { Policy } from "../policy/policy.js";
import { INSTRUCTION_FILES, kindOfTool, pathMatcher, type ToolKind, toolMatcher } from "../tables/tools.js";
import { type Mark, type Message, type Outline, partsOf } from "../transcript/outline.js";
import { type CallPart, type Part, pathOf, type ResultPart } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { pathsRead, scopeOf, wordsIn } from "./reads.js";

// Finds the results that are kept however old they are. `tables/tools.ts` has the names and wordings that identify
// them.

/**
 * `fixed`: the call and its result stay as they are. `refusal`: a budget may move the refused call's input.
 * `instructions`: they can be read again, so a budget may move them when nothing else is left.
 */
export type Essential = "fixed" | "refusal" | "instructions";

type Answered = ResultPart & { call: CallPart };

/** Output this long is more than a message that the file is missing. */
const FILE_CHARS = 400;

/** An exit code need not mean that a read failed. It may be that of a later command, as in `cat SKILL.md && make`. */
const mayShowFile = (result: ResultPart): result is Answered =>
  !!result.call &&
  !(result.refusal || result.saysUnchanged) &&
  (!result.outcome?.failure || (result.outcome.failure.exitCode !== undefined && result.chars >= FILE_CHARS));

const isInstructionFile = pathMatcher(INSTRUCTION_FILES);
const instructionsIn = (call: CallPart): string[] => (call.target ? pathsRead(call).filter(isInstructionFile) : []);

/** The newest result for each subject, such as a file. A partial read replaces only earlier reads of the same range. */
function newestOfEach(results: readonly Answered[], subjectsOf: (call: CallPart) => string[]): Answered[] {
  const scopes = new Map<string, Set<string>>();
  return results.toReversed().filter(({ call }) => {
    const isNewest = subjectsOf(call).map((subject) => {
      const [newer, scope] = [ensure(scopes, subject, () => new Set<string>()), scopeOf(call)];
      const isOutdated = newer.has("") || newer.has(scope);
      newer.add(scope);
      return !isOutdated;
    });
    return isNewest.includes(true);
  });
}

/** The calls that made and changed each task which is still open. */
function openTasks(results: readonly Answered[]): Answered[] {
  const tasks = new Map<string | Answered, { changes: Answered[]; closed: boolean }>();
  for (const result of results) {
    const change = result.call.taskChange;
    if (change?.kind === "clear") tasks.clear();
    else if (change?.kind === "add") tasks.set(result.task?.id ?? result, { changes: [result], closed: false });
    else if (change) {
      const task = ensure(tasks, change.id, () => ({ changes: [], closed: false }));
      task.changes.push(result);
      task.closed = change.closes ?? result.task?.closes ?? task.closed;
    }
  }
  return [...tasks.values()].flatMap(({ changes, closed }) => (closed ? [] : changes));
}

/**
 * The protected paths that a call names. Each is keyed by tool, or an edit's "done" would replace the file's last read.
 */
function protectedPathsIn({ tool, target = "" }: CallPart, globs: readonly string[]): string[] {
  const matches = pathMatcher(globs);
  const words = wordsIn(target).filter(matches);
  // A path may hold spaces.
  return (words.length > 0 ? words : [target].filter(matches)).map((path) => `${tool} ${path}`);
}

/** A test for the tools of which every result stays. */
export function alwaysKept({ prune }: Policy): (tool: string) => boolean {
  const isNamed = toolMatcher(prune.protect);
  return (tool) => kindOfTool(tool) === "answer" || kindOfTool(tool) === "setup" || isNamed(tool);
}

export function essentialsOf(messages: readonly Message[], policy: Policy): Map<ResultPart, Essential> {
  const { tools, protectPaths } = policy.prune;
  const results = partsOf(messages, "result");
  // A rule that names a tool overrides what the table says of that tool.
  const hasOwnRule = ({ tool }: ResultPart): boolean => tools.some(({ pattern }) => pattern === tool);
  const succeeded = results.filter(
    (result): result is Answered =>
      !!result.call && !(result.outcome?.failure || result.refusal || result.saysUnchanged),
  );
  const byKind = new Map<ToolKind | undefined, Answered[]>();
  for (const result of succeeded) if (!hasOwnRule(result)) pushTo(byKind, kindOfTool(result.tool), result);
  const ofKind = (kind: ToolKind): Answered[] => byKind.get(kind) ?? [];
  const todos = ofKind("todo");
  const wholeLists = todos.filter(({ call }) => !call.taskChange);

  const essentials = new Map<ResultPart, Essential>();
  const add = (essential: Essential, found: readonly ResultPart[]): void => {
    // Once instructions have been moved, their stub is what tells the agent where to read them again.
    for (const result of found) if (!result.stub || essential === "instructions") essentials.set(result, essential);
  };
  add("instructions", [
    ...newestOfEach(ofKind("skill"), ({ target, scope }) => [`${target} ${scope}`]),
    ...newestOfEach(succeeded, instructionsIn),
    // Such a read stays too, but since it may have failed, it does not replace an earlier one.
    ...newestOfEach(results.filter(mayShowFile), instructionsIn),
    ...newestOfEach(protectPaths.length > 0 ? succeeded : [], (call) => protectedPathsIn(call, protectPaths)),
  ]);
  add("fixed", [...ofKind("plan").slice(-1), ...newestOfEach(wholeLists, () => ["list"]), ...openTasks(todos)]);
  const isKept = alwaysKept(policy);
  for (const result of results) {
    if (isKept(result.tool) && !hasOwnRule(result)) essentials.set(result, "fixed");
    else if (result.refusal && kindOfTool(result.tool) !== "answer") add("refusal", [result]);
  }
  return essentials;
}

/** The newest subagent reports, up to `room` characters in all. */
export function newestReports(messages: readonly Message[], room: number): Set<ResultPart> {
  const reports = new Set<ResultPart>();
  let left = room;
  for (const result of room > 0 ? partsOf(messages, "result").toReversed() : []) {
    if (kindOfTool(result.tool) !== "report" || result.stub || result.chars > left) continue;
    left -= result.chars;
    reports.add(result);
  }
  return reports;
}

/** The parts that may be shortened but not removed, since a cache mark or a client's state would go with them. */
export const irremovableParts = memoised(({ messages, marks }: Outline): Set<Part> => {
  const parts = new Set<Part>(
    partsOf(messages, "result").filter((result) => result.holdsState || result.holdsCacheMark),
  );
  const marksByRow = new Map<Row | undefined, Mark[]>();
  for (const mark of marks) if (mark.kind === "cache") pushTo(marksByRow, mark.row, mark);
  for (const message of marksByRow.size > 0 ? messages : []) {
    for (const part of message.parts) {
      // A mark on the message itself lasts as long as any one of its parts.
      const holds = ({ path, isOnMessage }: Mark): boolean =>
        pathStartsWith(path, isOnMessage && part === message.parts.at(-1) ? part.base : pathOf(part));
      if (marksByRow.get(part.row)?.some(holds)) parts.add(part);
    }
  }
  for (const { parts: own } of messages)
    own.forEach((part, index) => {
      if (part.kind === "text" && part.isCachePoint) parts.add(part).add(own[index - 1] ?? part);
    });
  for (const part of parts) {
    const other = part.kind === "call" ? part.result : part.kind === "result" && part.call;
    if (other) parts.add(other);
  }
  return parts;
});
