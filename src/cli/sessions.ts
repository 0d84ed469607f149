import { findSessions, type SessionFile } from "../agents/discover.js";
import { agentFor } from "../agents/index.js";
import { isExpected } from "../errors.js";
import { openInput } from "../io/input.js";
import { Progress } from "../io/progress.js";
import { conversationsOf } from "../layouts/conversations.js";
import { detectLayout } from "../layouts/layout.js";
import { tokenCounter } from "../policy/tokenizer.js";
import { formatNamed } from "../reading/formats.js";
import { jsonText } from "../report/index.js";
import { formatAge, formatBytes, formatCount } from "../report/numbers.js";
import { fit, fitPath, table } from "../report/terminal.js";
import { REPORT_VERSION } from "../report/types.js";
import { label, printable } from "../text.js";
import { totalTokens } from "../transcript/outline.js";
import { print, screenOf } from "./print.js";
import { ProgressBar } from "./progress-bar.js";

const SHORT_ID_CHARS = 8;
const PROJECT_CELLS = 16;
const PROMPT_CHARS = 400;

/** The figures are absent where the file cannot be read. */
interface Listed extends SessionFile {
  /** The size that the client recorded. Nothing is cut here, so the two are the same. */
  context?: { before: number; after: number };
  tokens?: number;
  title?: string;
  forkOf?: string;
  firstPrompt?: string;
  cwd?: string;
}

async function describe(file: SessionFile): Promise<Listed> {
  const progress = new Progress();
  const format = formatNamed(file.agent);
  try {
    const { source } = await openInput(file.path, progress);
    try {
      const options = { measuring: { count: tokenCounter("estimate") }, format };
      for await (const { outline, firstPrompt, session } of conversationsOf(
        source,
        detectLayout(source, options),
        options,
        progress,
      )) {
        const { recordedUsage: recorded } = outline;
        const context = recorded > 0 ? { before: recorded, after: recorded } : undefined;
        const { title, forkOf } = (format && agentFor(format)?.labelsOf?.(source)) ?? {};
        return {
          ...file,
          context,
          tokens: totalTokens(outline),
          title,
          forkOf,
          firstPrompt,
          cwd: session?.cwd ?? file.cwd,
        };
      }
    } finally {
      source.close();
    }
  } catch (error) {
    if (!isExpected(error)) throw error;
  }
  return file;
}

/** The shortest start of each id that tells them all apart. Codex's and pi's begin with the time. */
function idLength(sessions: readonly Listed[]): number {
  const ids = new Set(sessions.map(({ id }) => id));
  return (
    [SHORT_ID_CHARS, 13, 18].find((length) => new Set([...ids].map((id) => id.slice(0, length))).size === ids.size) ??
    36
  );
}

function listLines(sessions: readonly Listed[], project: string | undefined): string[] {
  const all = project === undefined;
  const screen = screenOf("stdout");
  const length = idLength(sessions);
  const hasForks = sessions.some(({ forkOf }) => forkOf);
  const rows = sessions.map(({ id, forkOf = "", agent, modified, bytes, context, tokens, cwd = "", ...named }) => [
    ...[id, ...(hasForks ? [forkOf] : [])].map((each) => printable(each.slice(0, length))),
    agent,
    formatAge(Date.now() - modified.getTime()),
    formatBytes(bytes),
    context ? formatCount(context.before) : "-",
    // A narrow terminal has room for one of the two.
    all ? fitPath(printable(cwd), PROJECT_CELLS) : tokens === undefined ? "?" : formatCount(tokens),
    label((named.title ?? named.firstPrompt ?? "").trim().replace(/\s+/g, " "), PROMPT_CHARS),
  ]);
  const heading = [
    "Id",
    ...(hasForks ? ["Fork of"] : []),
    "Agent",
    "Age",
    "Size",
    "Context",
    all ? "Project" : "Tokens",
    "Title",
  ];
  return [
    ...(all || project === process.cwd() ? [] : [`Sessions of ${printable(project)}`, ""]),
    ...table([heading, ...rows], `${hasForks ? "l" : ""}llrrr${all ? "l" : "r"}l`)
      .map((line) => fit(line, screen.columns))
      .map((line, row) => (row === 0 ? screen.style.dim(line) : line)),
    "",
    'Compact one with "ctxwin compact ID", or the newest here with --latest.',
  ];
}

export async function listSessions({ all = false, json }: { all?: boolean; json?: boolean }): Promise<void> {
  const { project, files } = findSessions(all ? undefined : process.cwd());
  const progress = new ProgressBar(true);
  const sessions: Listed[] = [];
  for (const file of files) {
    progress.show(`${sessions.length} of ${files.length} sessions`, sessions.length / files.length);
    sessions.push(await describe(file));
  }
  progress.clear();
  const none = all
    ? "No Claude Code, Codex, pi or Gemini CLI session was found."
    : `No session was found for ${printable(process.cwd())}. --all lists every project's.`;
  await print(
    "stdout",
    json
      ? [jsonText({ version: REPORT_VERSION, sessions })]
      : sessions.length > 0
        ? listLines(sessions, project)
        : [none],
  );
}
