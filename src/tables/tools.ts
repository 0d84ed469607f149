import { ensure } from "../collections.js";
import { escapeRegExp } from "../text.js";

/** Tools whose results carry the user's answers, plans, skills or tool definitions. */
export const PROTECTED_TOOLS: readonly string[] = [
  "AskUserQuestion",
  "EnterPlanMode",
  "ExitPlanMode",
  "Skill",
  "ToolSearch",
  "ask_clarification",
  "ask_followup_question",
  "ask_user",
  "request_user_input",
  "skill",
  "skills",
  "tool_search",
  "update_plan",
];

/** Tools whose result is a subagent's report, which took a whole conversation to make. */
export const SUBAGENT_TOOLS: readonly string[] = ["Agent", "Task", "subagent", "task", "wait_agent"];

/** The files in which agents keep their standing instructions and plans. */
export const INSTRUCTION_FILES: readonly string[] = [
  "{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI}.md",
  "{.cursorrules,copilot-instructions.md}",
  ".claude/{plans,rules}/**",
];

/** The common names, then Claude Code's, Codex's and pi's. */
export const FILESYSTEM_TOOLS: readonly string[] = [
  ...["ls", "read_file", "write_file", "edit_file", "glob", "grep"],
  ...["LS", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep"],
  ...["apply_patch", "list_dir", "grep_files"],
  ...["read", "write", "edit", "find"],
];

type Matcher = (patterns: readonly string[]) => (text: string) => boolean;

/** Passes ask for the same few again for each conversation of a dataset. */
function compiledOnce(compile: Matcher): Matcher {
  const compiled = new Map<string, ReturnType<Matcher>>();
  return (patterns) => ensure(compiled, JSON.stringify(patterns), () => compile([...patterns]));
}

/** A test for tool names, in which `*` stands for any text. */
export const toolMatcher: Matcher = compiledOnce((patterns) => {
  const alternatives = patterns.map((pattern) => pattern.split("*").map(escapeRegExp).join(".*"));
  const expression = new RegExp(`^(?:${alternatives.join("|")})$`, "s");
  return (tool) => patterns.length > 0 && expression.test(tool);
});

const GLOB_TOKEN = /\*\*\/?|\{[^{}]*\}|\[[^\]/]+\]|[^*?{[]+|./gs;
const WILDCARDS = new Map(Object.entries({ "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" }));

/** Brackets also match themselves, since folders such as `[id]` are common. */
function bracketSource(token: string): string {
  const members = token.slice(1, -1).replace(/^[!^]/, "");
  const ranges = members.replace(/(.)(?:-(.))?/gs, (_, from: string, to: string = from) =>
    from <= to ? `${escapeRegExp(from)}-${escapeRegExp(to)}` : "",
  );
  return `(?:${escapeRegExp(token)}|[${/^\[[!^]/.test(token) ? "^/" : ""}${ranges}])`;
}

export function globSource(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (/^\{.*\}$/.test(token)) return `(?:${token.slice(1, -1).split(",").map(globSource).join("|")})`;
    return /^\[.+\]$/.test(token) ? bracketSource(token) : (WILDCARDS.get(token) ?? escapeRegExp(token));
  });
}

/** A glob may match at any depth. A transcript's paths may be absolute, or relative to any folder. */
export const pathMatcher: Matcher = compiledOnce((globs) => {
  const alternatives = globs.map((glob) => globSource(glob.replace(/^\.\//, "")));
  const expression = new RegExp(`(?:^|/)(?:${alternatives.join("|")})$`);
  return (path) => globs.length > 0 && expression.test(path.replaceAll("\\", "/"));
});
