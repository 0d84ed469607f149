import { PROVIDER_NAMES } from "../tables/providers.js";
import { PRESET_NAMES, PRUNE_MODES, REASONING_MODES } from "./options.js";

/** A list is the names to choose from, and a number the least integer. `schema.ts` checks each kind. */
export type ValueKind =
  | "switch"
  | "tokens"
  | "budget"
  | "limit"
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
  /** Whether the value names a pass, after which no preset runs unasked. */
  startsPass?(value: unknown): boolean;
}

const isNumber = (value: unknown): boolean => typeof value === "number";
const CHECKING = ["compact", "repair", "validate"];
const READING = [...CHECKING, "stats"];

// biome-ignore format: a table reads better with two lines for each entry
export const OPTIONS: readonly OptionDefinition[] = [
  { key: "preset", flag: "--preset <name>", value: PRESET_NAMES, example: "balanced",
    help: "none, balanced (the default) or aggressive" },
  { key: "budget", flag: "--budget <tokens>", value: "budget", example: "50k", startsPass: Boolean,
    help: "the most tokens allowed, such as 50k or 50%", commands: ["compact", "stats", "validate"] },
  { key: "prune.keepLast", flag: "--keep-last <n|tool=n>", value: 0, example: "10", startsPass: isNumber,
    help: "prune all but the newest n results", assigns: "prune.tools" },
  { key: "prune.tools", value: "toolRules", example: '{ getBrowserState: 3, "mcp__*": { keepLast: 1, mode: remove } }',
    help: "rules of their own; * is a wildcard", startsPass: (tools) => Object.keys(tools ?? {}).length > 0 },
  { key: "prune.mode", flag: "--prune-mode <mode>", value: PRUNE_MODES, example: "stub",
    help: "stub, or remove call and result" },
  { key: "prune.minChars", flag: "--min-chars <n>", value: 0, example: "500",
    help: "keep shorter results" },
  { key: "prune.protect", flag: "--protect <tool>", value: "names", example: "[deploy]",
    help: "always keep this tool's results" },
  { key: "prune.protectPaths", flag: "--protect-path <glob>", value: "globs", example: "[PLAN.md]",
    help: "always keep a file's newest result" },
  { key: "prune.reportChars", flag: "--report-chars <n>", value: 0, example: "24000",
    help: "keep this much of subagents' reports" },
  { key: "pruneInputs", flag: "--prune-inputs", value: "switch", orValue: "long-first", example: "false", startsPass: Boolean,
    help: "move large arguments of old calls too" },
  { key: "fold", flag: "--fold", value: "switch", example: "false", startsPass: Boolean,
    help: "turn runs of old calls into one note each" },
  { key: "evict.tokenLimit", flag: "--evict-over <tokens>", value: "limit", example: "20k", startsPass: isNumber,
    help: "move larger results to a file (default: 20k)", off: ["--no-evict", "evict nothing"] },
  { key: "evict.byDefault", value: "switch", example: "true",
    help: "false: without a limit, evict only for a budget" },
  { key: "evict.excludeTools", flag: "--exclude-tool <tool>", value: "names", example: "[]",
    help: "never evict this tool" },
  { key: "evict.excludeFilesystemTools", flag: "--exclude-filesystem-tools", value: "switch", example: "false",
    help: "never evict read, write and search tools" },
  { key: "window.maxMessages", flag: "--max-messages <n>", value: 1, example: "30", startsPass: isNumber,
    help: "keep only the last n messages" },
  { key: "window.max_messages", value: 1, startsPass: isNumber,
    help: "the same as maxMessages" },
  { key: "window.keepFirst", flag: "--keep-first <n>", value: 0, example: "0",
    help: "and also the first n" },
  { key: "reasoning", flag: "--reasoning <mode>", value: REASONING_MODES, example: "auto",
    help: "auto (the default), keep, trim or drop", commands: ["compact", "repair"], startsPass: (mode) => mode === "trim" || mode === "drop" },
  { key: "provider", flag: "--provider <name>", value: PROVIDER_NAMES, example: "openai",
    help: "whose API the transcript is for", commands: READING },
  { key: "slim", flag: "--slim", value: "switch", example: "false", startsPass: Boolean,
    help: "drop records that the model never sees" },
  { key: "slimHistory", flag: "--slim-history", value: "switch", example: "false", startsPass: Boolean,
    help: "also history that is no longer sent" },
  { key: "trigger", flag: "--trigger <tokens>", value: "tokens", example: "30k",
    help: "do nothing below this size" },
  { key: "step", flag: "--step <n>", value: 1, example: "1",
    help: "move the cuts n turns at a time" },
  { key: "tokenizer", flag: "--tokenizer <name>", value: "tokenizer", example: "o200k",
    help: "estimate, o200k, or a tokenizer.json's path", commands: ["compact", "stats", "validate"] },
  { key: "rules", flag: "--rule <name=level>", value: "severities", example: '{ reused-call-id: "off" }',
    help: "error, warning or off", commands: CHECKING, assigns: "rules" },
  { key: "terminalTools", flag: "--terminal-tool <tool>", value: "names", example: "[finish, submit]",
    help: "pending-call allows this tool", commands: CHECKING },
  { key: "maxWarnings", flag: "--max-warnings <n>", value: 0, example: "0",
    help: "fail with more warnings than this", commands: ["validate"], wholeRun: true },
  { key: "spills", flag: "--no-spills", value: "switch", example: "true",
    help: "write only the undo record, no spill files", group: "Store" },
  { key: "spillDir", flag: "--spill-dir <dir>", value: "path", example: "large_tool_results",
    help: "the store (default: large_tool_results)", commands: [...CHECKING, "restore", "show", "stats"], group: "Store", wholeRun: true },
  { key: "pointerPrefix", flag: "--pointer-prefix <text>", value: "prefix", example: "large_tool_results/",
    help: "what pointers begin with", commands: ["compact", "stats"], group: "Store" },
  { key: "messagesAt", flag: "--messages-at <path>", value: "path",
    help: "where the messages are, such as runs[].history", commands: READING, group: "Input" },
  { key: "groupBy", flag: "--group-by <key>", value: "path",
    help: "tell a log's conversations apart by this key", commands: READING, group: "Input" },
  { key: "textCalls", flag: "--text-calls <mode>", value: ["auto", "off"], example: "auto",
    help: "auto reads calls written as text, off does not", commands: READING, group: "Input" },
];

/** The keys that only a config file has, since they speak of paths from its folder. */
// biome-ignore format: as above
export const PATH_KEYS = {
  ignore: { example: "[logs/archive/]", help: "files to leave out, as in .gitignore" },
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
