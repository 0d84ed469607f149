import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { GEMINI_FILES } from "../agents/gemini-logs.js";
import { opencodeExport } from "../agents/opencode-exports.js";
import { CORPUS, corpusFiles, fixture, hasCorpus, scratch } from "../support/files.js";
import type { Client, Resumed } from "./resume.js";

export interface Session {
  name: string;
  path: string;
  client: Client;
  /** Rollouts that a Codex fork continues. */
  parents: string[];
}

const FIXTURES = [
  "session.jsonl",
  "formats/claude-code.jsonl",
  "formats/codex.jsonl",
  "formats/pi.jsonl",
  "variants/claude-code-compacted.jsonl",
  "variants/codex-legacy.jsonl",
  "variants/pi-branched.jsonl",
  "variants/pi-v1.jsonl",
];
/** Claude Code derives these from the calls that it finds on resume, so they are no part of the session. */
const PASSING_NUDGE = /been used recently|<task-notification>/;
const LOG_OR_EXPORT = /(?:gemini-cli|opencode).*\.jsonl?$/;
const FORK_PARENT = "client-written/codex-0.177.3-function-tools.jsonl";

function clientsFor(name: string): Client[] {
  if (name.includes("gemini-cli")) return ["gemini"];
  if (name.includes("opencode")) return ["opencode"];
  if (/(?:^|\/)codex/.test(name)) return ["codex"];
  if (/(?:^|\/)pi[-./]/.test(name)) return ["pi"];
  if (/2\.1\.50|^session|^formats\/claude/.test(name)) return ["claude", "claude-old"];
  return name.includes("claude-code") && !name.includes("subagent") ? ["claude"] : [];
}

/** Gemini CLI's and OpenCode's sessions, of which some are no JSON lines. */
function logsAndExports(): { name: string; path: string }[] {
  const folder = scratch();
  const built = [
    ...Object.entries(GEMINI_FILES).map(([name, content]) => [`gemini-cli-${name}`, content] as const),
    ["opencode.json", JSON.stringify(opencodeExport())] as const,
  ];
  for (const [name, content] of built) writeFileSync(join(folder, name), content);
  const corpus = hasCorpus ? readdirSync(CORPUS, { recursive: true, encoding: "utf8" }).sort() : [];
  return [
    ...built.map(([name]) => ({ name, path: join(folder, name) })),
    ...corpus.filter((name) => LOG_OR_EXPORT.test(name)).map((name) => ({ name, path: join(CORPUS, name) })),
  ];
}

/** The project's own sessions, and every main session of the corpus where that is present. */
export function allSessions(): Session[] {
  const files = [
    ...FIXTURES.map((name) => ({ name, path: fixture(name) })),
    ...corpusFiles().map((name) => ({ name, path: join(CORPUS, name) })),
  ].filter(({ name }) => !name.endsWith("-subagent.jsonl") && !LOG_OR_EXPORT.test(name));
  return [...files, ...logsAndExports()].flatMap(({ name, path }) => {
    const parents = /fork-child|revert-segment/.test(name) ? [join(CORPUS, FORK_PARENT)] : [];
    return clientsFor(name).map((client) => ({ name, path, client, parents }));
  });
}

/** A copy in which every recorded usage figure says that the context is nearly full. */
export function withUsageRaised(path: string, folder: string): string {
  const raise = (key: string, value: unknown) => {
    if (!["usage", "last_token_usage", "tokens"].includes(key) || typeof value !== "object" || value === null)
      return value;
    const keys = ["input_tokens", "total_tokens", "input", "totalTokens", "total"].filter((name) => name in value);
    return { ...value, ...Object.fromEntries(keys.map((name) => [name, 990_000])) };
  };
  const text = readFileSync(path, "utf8");
  const lines = path.endsWith(".json") ? [text] : text.split("\n").filter(Boolean);
  const copy = join(folder, `raised-${basename(path)}`);
  writeFileSync(copy, lines.map((line) => `${JSON.stringify(JSON.parse(line), raise)}\n`).join(""));
  return copy;
}

/** The request's history without what differs from one run of a client to the next. */
export function stableHistory({ history }: Resumed): string {
  return JSON.stringify(history, (key, value) => (key === "id" || key.startsWith("internal_") ? undefined : value), 1)
    .replace(/ctxwin-resume-\w{6}/g, "scratch")
    .replace(/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, "uuid");
}

/** The texts that the client put into the history itself. Those inside a result go with the result. */
export function injectedContext(resumed: Resumed): string[] {
  const texts = new Set<string>();
  const opening =
    /^(?:<system-reminder>|<environment_context>|<permissions|<skills_instructions>|# AGENTS\.md|# Environment|This session is being continued|The conversation history before)/;
  JSON.stringify(JSON.parse(stableHistory(resumed)), (_, value) => {
    if (typeof value === "string" && opening.test(value) && !PASSING_NUDGE.test(value))
      texts.add(value.trim().split("\n\n")[0] ?? "");
    return value?.type === "tool_result" ? undefined : value;
  });
  return [...texts];
}

/** Problems without the positions in them, which move when messages go. */
export const problemsOf = ({ problems }: Resumed) => problems.map((problem) => problem.replace(/turn \d+|\[\d+\]/, ""));
