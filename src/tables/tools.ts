import { ensure } from "../collections.js";
import { escapeRegExp } from "../text.js";

// The tool names, file names and wordings by which to recognise results that an agent cannot do without. `--protect`
// adds to the tools, and `--protect-path` to the files.

/** Tools by what their calls and results carry. */
const TOOLS = {
  /** The user's answers. All stay. */
  answer: [
    ...["AskUserQuestion", "ask_clarification", "ask_followup_question", "ask_user", "ask_user_question"],
    ...["ask_human", "clarify", "question", "request_user_input"],
  ],
  /** Instructions for a mode of work, or the definitions of tools. All stay. */
  setup: ["EnterPlanMode", "enter_plan_mode", "ToolSearch", "tool_search"],
  /** Each skill's newest load stays. */
  skill: ["Skill", "activate_skill", "load_skill", "skill", "skill_view", "skills"],
  /** A plan and the user's verdict on it. The newest approved one stays. */
  plan: ["ExitPlanMode", "exit_plan_mode"],
  /** The to-do list, whole or one task at a time. The newest list and the open tasks stay. */
  todo: [
    ...["TodoWrite", "todo", "todo_write", "todowrite", "update_plan", "update_todo_list", "write_todos"],
    ...["TaskCreate", "TaskUpdate"],
  ],
  /** A subagent's report, which took a whole conversation to make. `prune.reportChars` says how many stay. */
  report: ["Agent", "Task", "subagent", "task", "wait_agent"],
} as const;

export type ToolKind = keyof typeof TOOLS;

const KINDS = new Map<string, ToolKind>(
  Object.entries(TOOLS).flatMap(([kind, tools]) => tools.map((tool) => [tool, kind as ToolKind] as const)),
);

/** A client may put a server's name before a tool's. Only names that ask for something are clear enough to match so. */
const PREFIXED_QUESTION = /(?:__|[.:/])((?:ask|request)\w+)$/i;

export const kindOfTool = (tool: string): ToolKind | undefined =>
  KINDS.get(tool) ?? KINDS.get(PREFIXED_QUESTION.exec(tool)?.[1] ?? "");

/** Skills, rule files and plan files. The newest read of each stays. */
export const INSTRUCTION_FILES: readonly string[] = [
  "{SKILL,AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,QWEN}.md",
  "{.clinerules,.cursorrules,.windsurfrules,copilot-instructions.md}",
  ".claude/{plans,rules}/**",
  "{.clinerules,.cursor/rules,.roo/rules}/**",
];

/** The words by which to tell a call that shows a file from one that changes, lists or searches it. */
export const READING = {
  tool: /read|view|open|^cat$/i,
  otherTool: /write|edit|patch|replace|create|delete|remove|grep|glob|search|find|list|^ls$/i,
  command: /^(?:cat|bat|nl|less|more|type|view|read|Get-Content|sed|head|tail)$/i,
  /** Commands that show only some of a file. */
  partialCommand: /\b(?:sed|head|tail|grep|rg)\b/,
};

/** Arguments that say which skill, or which part of a file or list, a call is about. */
export const SCOPE_KEYS = /^(?:name|skill(?:_?name)?|offset|limit|(?:start|end)_?line|view_range|merge|action)$/i;

/** How to-do tools that change one task at a time say what they did. */
export const TASKS = {
  addingTool: "TaskCreate",
  adding: /^(?:add|create)$/,
  clearing: /^clear$/,
  closing: /^(?:completed?|deleted?|removed?|done|cancell?ed)$/,
  idKeys: ["taskId", "task_id", "id"],
  inResult:
    /^(?:(?:\w+ )?(?:task|todo) #|\{(?:"task": ?\{)?"(?:id|task_?id)": ?"?)([\w-]{1,64})(?: ((?:un)?completed))?/i,
};

const anyOf = (patterns: readonly RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

/**
 * Where a client's own sentence can start: at a line, a JSON string or an element, or after a label. This rules out
 * quotations.
 */
const SENTENCE_START = /(?:^|":\s?"|Error: |Result: |[a-z]>|\] )/.source;

const JOBS = [
  /(?:running in (?:the )?background|backgrounded by user|moved to the background) (?:with |\()ID: [\w-]+/,
  /(?:Process|Script) running with (?:session|cell) ID [\w-]+/,
  /moved to background \(PID: \d+\)?/,
  /Command still running \(session [\w-]+(?:, pid \d+)?\)?/,
];

/** What clients write at the start of a result, or for job ids also at its end. */
export const WORDINGS = {
  /** The user answered, refused or commented, whichever tool was called. */
  userWords: new RegExp(
    SENTENCE_START +
      anyOf([
        /The user doesn't want to /,
        /(?:The user|Permission|To tell you)\b[^"]{0,400}\b[Tt]he user said:/,
        /User has answered your question|Your questions have been answered/,
        /Plan rejected\. User feedback:/,
        /User rejected the tool call .{0,200}reason:/,
        /^<user_message>$/,
        /The user rejected permission .{0,80}feedback:/,
        /The user (?:(?:denied|approved) this operation and )?(?:has )?provided (?:the following )?(?:feedback|context)/,
        /The user denied this operation[^<]{0,100}<feedback>/,
        /\{"status": ?"(?:denied|approved)\w*",.{0,200}"feedback":/,
        // ctxwin's plugin keeps behind a stub what the user typed while the tool ran.
        /\[ctxwin: [^\n]+\n\n<system-reminder>/,
      ]),
    "m",
  ),
  /** The result refers the model to an earlier read of the same file. */
  unchanged: new RegExp(
    `${SENTENCE_START}\\[?(?:File|Content|Skill)?.{0,20}\\b(?:unchanged|not changed) since (?:the |your )?(?:last|earlier|previous)\\b`,
    "i",
  ),
  /** A job goes on after the call. The match ends with its id. A leading lookbehind would be tried at every character. */
  runningJob: new RegExp(anyOf([...JOBS, /agentId: (?<=Async agent launched.{0,200}\nagentId: )[\w-]+/])),
  /** The same words where one of ctxwin's notes repeats them. */
  jobsInNote: new RegExp(anyOf([...JOBS, /agentId: [\w-]+/]), "g"),
  /** Opens a skill that a client sends as a message of its own. The match ends with the skill's folder. */
  injectedSkill: /^Base directory for this skill: .{1,1000}/,
  /** The client has put the whole output in a file of its own. */
  clientSpill: /^<persisted-output>\n.{0,100}saved to: (.{1,1000})/,
};

/** What a client records as a user's message, though it is no request to the model. */
const ECHOES = {
  /** A slash command. It counts as a request only if the model replies to it. */
  command: /^\s*(?:<command-(?:name|message)>|\/[a-z][\w:-]*(?: \S+)?\s*$)/,
  output: new RegExp(
    `^\\s*${anyOf([
      /<(?:local-command-\w+|bash-(?:input|stdout|stderr)|user_shell_command|environment_context|session_context)>/,
      /Caveat: The messages below were generated by the user/,
      /I ran the following shell command:/,
      /The following tool was executed by the user/,
      /\[Request interrupted by user/,
      /This is the (?:Gemini CLI|Qwen Code)\. We are setting up the context/,
    ])}`,
  ),
  /** Rule files and reminders. They are no task, but they stay with it. */
  instructions: new RegExp(
    `^\\s*${anyOf([
      /# AGENTS\.md instructions\b|<user_instructions>/,
      /<system-reminder>[\s\S]*<\/system-reminder>\s*$/,
    ])}`,
  ),
};

export type Echo = keyof typeof ECHOES;

const ECHO_KINDS = Object.keys(ECHOES) as Echo[];

export function echoIn(text: string): Echo | undefined {
  return ECHO_KINDS.find((kind) => ECHOES[kind].test(text));
}

/** Whether a result holds the user's own words, which running the tool again could not bring back. */
export const holdsUserWords = ({ tool, refusal }: { tool: string; refusal?: boolean }): boolean =>
  refusal === true || kindOfTool(tool) === "answer";

/** The common names, then Claude Code's, Codex's and pi's. */
export const FILESYSTEM_TOOLS: readonly string[] = [
  ...["ls", "read_file", "write_file", "edit_file", "glob", "grep"],
  ...["LS", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep"],
  ...["apply_patch", "list_dir", "grep_files"],
  ...["read", "write", "edit", "find"],
];

type Matcher = (patterns: readonly string[]) => (text: string) => boolean;

const matchesNothing = (): boolean => false;

/** Caches matchers, since passes ask for the same few for each conversation of a dataset. */
function compiledOnce(compile: Matcher): Matcher {
  const compiled = new Map<string, ReturnType<Matcher>>();
  return (patterns) =>
    patterns.length === 0 ? matchesNothing : ensure(compiled, JSON.stringify(patterns), () => compile(patterns));
}

/** A test for tool names, in which `*` stands for any text. */
export const toolMatcher: Matcher = compiledOnce((patterns) => {
  const alternatives = patterns.map((pattern) => pattern.split("*").map(escapeRegExp).join(".*"));
  const expression = new RegExp(`^(?:${alternatives.join("|")})$`, "s");
  return (tool) => expression.test(tool);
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

function globSource(glob: string): string {
  return glob.replace(GLOB_TOKEN, (token) => {
    if (/^\{.*\}$/.test(token)) return `(?:${token.slice(1, -1).split(",").map(globSource).join("|")})`;
    return /^\[.+\]$/.test(token) ? bracketSource(token) : (WILDCARDS.get(token) ?? escapeRegExp(token));
  });
}

/** A glob may match at any depth. A transcript's paths may be absolute, or relative to any folder. */
export const pathMatcher: Matcher = compiledOnce((globs) => {
  const alternatives = globs.map((glob) => globSource(glob.replace(/^\.\//, "")));
  const expression = new RegExp(`(?:^|/)(?:${alternatives.join("|")})$`);
  return (path) => expression.test(path.replaceAll("\\", "/"));
});
