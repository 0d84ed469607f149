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

/** The common names, then Claude Code's, Codex's and pi's. */
export const FILESYSTEM_TOOLS: readonly string[] = [
  ...["ls", "read_file", "write_file", "edit_file", "glob", "grep"],
  ...["LS", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep"],
  ...["apply_patch", "list_dir", "grep_files"],
  ...["read", "write", "edit", "find"],
];

/** A test for tool names, in which `*` stands for any text. */
export function toolMatcher(patterns: readonly string[]): (tool: string) => boolean {
  const alternatives = patterns.map((pattern) => pattern.split("*").map(escapeRegExp).join(".*"));
  const expression = new RegExp(`^(?:${alternatives.join("|")})$`, "s");
  return (tool) => patterns.length > 0 && expression.test(tool);
}
