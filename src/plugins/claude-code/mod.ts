// Claude Code runs this module without Node's API, so the cut is made in a process of its own.
import type { ApiMessage, CutAnswer, CutRequest, Row, Usage } from "./protocol.js";

/** Older versions undo a mod's cut when the session is resumed. */
const FIRST_VERSION = "2.1.347";
const TIMEOUT_MS = 120_000;
const REDRAW_MS = 1000;

interface Breakdown {
  categories: { id: string; tokens: number }[];
  totalTokens: number;
  maxTokens: number;
  autoCompactThreshold?: number;
}

/** The parts of Claude Code's API for mods that are used here. Its own types are not published as a package. */
export interface Client {
  plugin: { root: string };
  ui: { log(text: string): void };
  clock: { after(ms: number, run: () => void): unknown };
  process: {
    run(
      command: string[],
      options: { stdin: string; timeoutMs: number },
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>;
  };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    model(): Promise<string>;
    surfaces(): Promise<readonly string[]>;
    version(): Promise<{ version: string }>;
    messages(options: { as: "api"; agentId?: string }): Promise<ApiMessage[] | { deny: string }>;
    usage(options: { breakdown: "summary" }): Promise<{ context: { breakdown?: Breakdown } }>;
  };
}

export interface CompactEvent {
  trigger: "manual" | "auto" | "plugin" | "precompute";
  /** The text after `/compact`. */
  instructions?: string;
  /** Given where it is a subagent's conversation. */
  agentId?: string;
  messages: readonly Row[];
}

type Compacted = { messages: Row[]; tokensBefore?: number; tokensAfter?: number } | { skip: string };
type Hook = ($: Client, event: CompactEvent, next: (event: CompactEvent) => Promise<Compacted>) => Promise<Compacted>;

function isOlder(version: string, than: string): boolean {
  const own = version.split(".");
  const differences = than.split(".").map((part, index) => Number.parseInt(own[index] ?? "0", 10) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}

/** The client repeats each output up to four times in its rows. */
const withoutCopies = ({ role, text, toolUses, toolResults }: Row): Row => ({
  role,
  text,
  toolUses: toolUses.map(({ tool_use_id, tool, input }) => ({ tool_use_id, tool, input })),
  toolResults: toolResults?.map(({ tool_use_id, text, isError }) => ({ tool_use_id, text, isError })),
});

function usageOf({ categories, totalTokens, maxTokens, autoCompactThreshold }: Breakdown, isMain: boolean): Usage {
  const messages = categories.find(({ id }) => id === "messages")?.tokens ?? 0;
  const figures = { overhead: totalTokens - messages, limit: autoCompactThreshold ?? maxTokens };
  return isMain && messages > 0 ? { ...figures, messages } : figures;
}

async function requestFor($: Client, { messages, agentId, trigger }: CompactEvent): Promise<CutRequest> {
  const isMain = agentId === undefined;
  const sent = await $.session.messages(isMain ? { as: "api" } : { as: "api", agentId });
  const { breakdown } = (await $.session.usage({ breakdown: "summary" })).context;
  if (!Array.isArray(sent) || !breakdown) throw new Error("Claude Code did not show the conversation and its size");
  return {
    rows: messages.map(withoutCopies),
    sent,
    usage: usageOf(breakdown, isMain),
    isFull: trigger === "auto",
    project: await $.session.root(),
    sessionId: await $.session.id(),
    model: isMain ? await $.session.model() : undefined,
  };
}

async function answerTo($: Client, event: CompactEvent): Promise<CutAnswer> {
  const { version } = await $.session.version();
  if (isOlder(version, FIRST_VERSION))
    return { kind: "declined", reason: `a resume would undo the cut before Claude Code ${FIRST_VERSION}. Update it.` };
  const stdin = JSON.stringify(await requestFor($, event));
  const { exitCode, stdout, stderr } = await $.process
    .run(["node", `${$.plugin.root}/dist/claude-code-cut.js`], { stdin, timeoutMs: TIMEOUT_MS })
    .catch((error: unknown) => {
      throw new Error(`running node failed (${messageOf(error)}). The plugin needs Node.js on the PATH`);
    });
  if (exitCode === 0) return JSON.parse(stdout) as CutAnswer;
  const cause = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? `exit code ${exitCode}`;
  throw new Error(`node stopped (${cause}). Check its version, and install ctxwin again`);
}

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The client draws the conversation anew after a compaction, and drops the lines that were logged before that. */
async function tell($: Client, text: string): Promise<void> {
  if ((await $.session.surfaces()).length > 0) $.clock.after(REDRAW_MS, () => $.ui.log(text));
  else $.ui.log(text);
}

export function register(on: (event: "session.compact", hook: Hook) => void): void {
  on("session.compact", async ($, event, next) => {
    // Only a model can follow instructions.
    if (event.instructions?.trim()) return next(event);
    // A summary that is prepared ahead would be paid for, and then take the place of the cut.
    if (event.trigger === "precompute") return { skip: "ctxwin cuts when the context is full" };

    const answer = await answerTo($, event).catch(
      (error: unknown): CutAnswer => ({ kind: "declined", reason: `${messageOf(error)}.` }),
    );
    if (answer.kind === "declined") {
      const summary = await next(event);
      await tell($, `Used Claude Code's own summary: ${answer.reason}`);
      return summary;
    }
    const { rows, tokensBefore, tokensAfter, notice } = answer;
    await tell($, notice);
    const messages = rows.map((row) => (typeof row === "number" ? (event.messages[row] as Row) : row));
    return { messages, tokensBefore, tokensAfter };
  });
}
