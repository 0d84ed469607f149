import { PROVIDER_NAMES } from "../tables/providers.js";
import { PRESET_NAMES, PRUNE_MODES, REASONING_MODES } from "./options.js";

/** The kind of value that an option takes. A list gives the allowed names, and a number the least allowed integer. */
export type ValueKind =
  | "switch"
  | "tokens"
  | "budget"
  | "limit"
  | "name"
  | "names"
  | "globs"
  | "path"
  | "prefix"
  | "tokenizer"
  | "toolRules"
  | "severities"
  | number
  | readonly string[];

/** One definition feeds the flag, its help, the config's key, the schema and the template. */
export interface OptionDefinition {
  /** Where it lies in a config file, and in the library's options. */
  key: string;
  value: ValueKind;
  /** One more value that a config file or the library may give to a switch. */
  orValue?: string;
  help: string;
  /** Its value in the template. Without one, the template leaves it out. */
  example?: string;
  flag?: string;
  /** The help of a `--no-` flag, which does the opposite of its key. */
  flagHelp?: string;
  /** The key under which the flag's `NAME=VALUE` form sets NAME. */
  assigns?: string;
  /** A flag that sets it to null, and that flag's help. */
  off?: [flag: string, help: string];
  /** The commands that take the flag. The default is compact alone. */
  commands?: readonly string[];
  /** Its heading in the help. The default is "Policy". */
  group?: string;
  /** It holds for all files of a run, so an override cannot set it. */
  wholeRun?: boolean;
  /** Whether this value turns on a pass. If the user turns on any pass, the default preset does not run. */
  startsPass?(value: unknown): boolean;
}

const isNumber = (value: unknown): boolean => typeof value === "number";
const CHECKING = ["compact", "repair", "validate"];
const READING = [...CHECKING, "stats", "show"];

// biome-ignore format: a table reads better with few lines for each entry
export const OPTIONS: readonly OptionDefinition[] = [
  { key: "preset", flag: "--preset <name>", value: PRESET_NAMES, example: "balanced",
    help: "how much to cut: none, balanced (the default) or aggressive", group: "Size" },
  { key: "budget", flag: "--budget <tokens>", value: "budget", example: "50k", startsPass: Boolean,
    help: "the most tokens allowed, such as 50k, or 50% for compact", group: "Size",
    commands: ["compact", "stats", "validate"] },
  { key: "prune.keepLast", flag: "--keep-last <n|tool=n>", value: 0, example: "10", startsPass: isNumber,
    help: "keep this many of the newest results, and replace older ones with pointers", group: "Old tool results",
    assigns: "prune.tools" },
  { key: "prune.tools", value: "toolRules", example: '{ getBrowserState: 3, "mcp__*": { keepLast: 1, mode: remove } }',
    help: "how many results to keep of single tools; * is a wildcard",
    startsPass: (tools) => Object.keys(tools ?? {}).length > 0 },
  { key: "prune.mode", flag: "--prune-mode <mode>", value: PRUNE_MODES, example: "stub",
    help: "stub leaves a pointer in a result's place; remove takes out the call too", group: "Old tool results" },
  { key: "prune.minChars", flag: "--min-chars <n>", value: 0, example: "500",
    help: "keep results with fewer characters than this", group: "Old tool results" },
  { key: "prune.protect", flag: "--protect <tool>", value: "names", example: "[deploy]",
    help: "keep this tool's results, however old", group: "Old tool results" },
  { key: "prune.protectPaths", flag: "--protect-path <glob>", value: "globs", example: "[PLAN.md]",
    help: "keep the newest result about each matching file", group: "Old tool results" },
  { key: "prune.reportChars", flag: "--report-chars <n>", value: 0, example: "24000",
    help: "keep the newest subagent reports, up to this many characters in all", group: "Old tool results" },
  { key: "pruneInputs", flag: "--prune-inputs", value: "switch", orValue: "long-first", example: "true", startsPass: Boolean,
    help: "also replace the large arguments of old calls", group: "Old tool results" },
  { key: "fold", flag: "--fold", value: "switch", example: "true", startsPass: Boolean,
    help: "replace each run of old calls and results with one note", group: "Old tool results" },
  { key: "evict.tokenLimit", flag: "--evict-over <tokens>", value: "limit", example: "20k", startsPass: isNumber,
    help: "cut a result with more tokens than this to a preview, even a new one (default: 20k)",
    group: "Very large tool results", off: ["--no-evict", "set no limit on a result's size"] },
  { key: "evict.byDefault", value: "switch", example: "true",
    help: "with false and no evict.tokenLimit, very large results are cut only to meet a budget" },
  { key: "evict.excludeTools", flag: "--exclude-tool <tool>", value: "names", example: "[search]",
    help: "set no size limit for this tool's results", group: "Very large tool results" },
  { key: "evict.excludeFilesystemTools", flag: "--exclude-filesystem-tools", value: "switch", example: "true",
    help: "set no size limit for tools that read, write or search files", group: "Very large tool results" },
  { key: "window.maxMessages", flag: "--max-messages <n>", value: 1, example: "30", startsPass: isNumber,
    help: "keep only this many of the newest messages", group: "Whole messages" },
  { key: "window.max_messages", value: 1, startsPass: isNumber,
    help: "the same as maxMessages" },
  { key: "window.keepFirst", flag: "--keep-first <n>", value: 0, example: "1",
    help: "keep this many of the first messages as well", group: "Whole messages" },
  { key: "reasoning", flag: "--reasoning <mode>", value: REASONING_MODES, example: "auto",
    help: "what old reasoning goes: auto (the default) drops what the API would reject, trim what no provider needs back, drop all that can go, keep none",
    group: "Whole messages",
    commands: ["compact", "repair"], startsPass: (mode) => mode === "trim" || mode === "drop" },
  { key: "provider", flag: "--provider <name>", value: PROVIDER_NAMES, example: "openai",
    help: "check against the rules of this provider's API", group: "Checks", commands: READING },
  { key: "model", flag: "--model <name>", value: "name", example: "claude-opus-4-6",
    help: "the model that the messages go to, in place of any that they name", group: "Checks", commands: READING },
  { key: "slim", flag: "--slim", value: "switch", example: "true", startsPass: Boolean,
    help: "drop records that the model never sees, which saves disk but no tokens", group: "Agents' session files" },
  { key: "slimHistory", flag: "--slim-history", value: "switch", example: "true", startsPass: Boolean,
    help: "also drop abandoned branches, and history that a summary replaced", group: "Agents' session files" },
  { key: "trigger", flag: "--trigger <tokens>", value: "tokens", example: "30k",
    help: "leave conversations with fewer tokens alone", group: "When to cut" },
  { key: "step", flag: "--step <n>", value: 1, example: "5",
    help: "cut only once in this many turns, so that the prompt cache lasts longer", group: "When to cut" },
  { key: "tokenizer", flag: "--tokenizer <name>", value: "tokenizer", example: "o200k",
    help: "how to count tokens: estimate, o200k, or the path of a tokenizer.json", group: "Size",
    commands: ["compact", "stats", "validate"] },
  { key: "rules", flag: "--rule <name=level>", value: "severities", example: '{ reused-call-id: "off" }',
    help: "set a rule to error, warning or off", group: "Checks", commands: CHECKING, assigns: "rules" },
  { key: "terminalTools", flag: "--terminal-tool <tool>", value: "names", example: "[finish, submit]",
    help: "let a conversation end on an unanswered call to this tool", group: "Checks", commands: CHECKING },
  { key: "maxWarnings", flag: "--max-warnings <n>", value: 0, example: "0",
    help: "fail validation with more warnings than this", group: "Checks", commands: ["validate"], wholeRun: true },
  { key: "spills", flag: "--no-spills", value: "switch", example: "true",
    help: "write cut text to files that the agent can read; with false, only the undo record has it",
    group: "Where cut text is kept",
    flagHelp: "keep cut text only in the undo record, where the agent cannot read it" },
  { key: "spillDir", flag: "--spill-dir <dir>", value: "path", example: "large_tool_results",
    help: "the folder for cut text and undo records (default: large_tool_results)", group: "Where cut text is kept",
    commands: [...CHECKING, "restore", "show", "stats"], wholeRun: true },
  { key: "pointerPrefix", flag: "--pointer-prefix <text>", value: "prefix", example: "large_tool_results/",
    help: "that folder's path as the agent sees it, for pointers", group: "Where cut text is kept",
    commands: ["compact", "stats"] },
  { key: "dataset", flag: "--dataset", value: "switch", example: "true",
    help: "read rows of training data, however few; a budget then cuts only tool results", group: "Input",
    commands: READING },
  { key: "messagesAt", flag: "--messages-at <path>", value: "path",
    help: "where the messages are in the JSON, such as runs[].history", group: "Input", commands: READING },
  { key: "groupBy", flag: "--group-by <key>", value: "path",
    help: "tell a log's conversations apart by this key", commands: READING, group: "Input" },
  { key: "textCalls", flag: "--text-calls <mode>", value: ["auto", "bare", "off"], example: "auto",
    help: "tool calls that are written as text: auto (the default), off, or bare, which also takes unwrapped user messages for results", group: "Input",
    commands: READING },
];

/** The keys that only a config file has, since they hold paths relative to its folder. */
// biome-ignore format: as above
export const PATH_KEYS = {
  ignore: { example: "[logs/archive/]", help: "files to leave out, as in a .gitignore in this folder" },
  overrides: { example: "[{ files: [train/], rules: { bad-end: error } }]", help: "other settings for some files" },
} as const;

/** The options by their first key, each with the rest of its own. */
export function optionSections(): Map<string, [inner: string | undefined, OptionDefinition][]> {
  const sections = new Map<string, [string | undefined, OptionDefinition][]>();
  for (const option of OPTIONS) {
    const [outer = "", inner] = option.key.split(".");
    sections.set(outer, [...(sections.get(outer) ?? []), [inner, option]]);
  }
  return sections;
}
