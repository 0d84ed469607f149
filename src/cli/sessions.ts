import { companionBytes } from "../agents/companions.js";
import { findSessions, type SessionFile } from "../agents/discover.js";
import { AGENTS, agentFor, discoverableTitles } from "../agents/index.js";
import { isExpected } from "../errors.js";
import { openInput } from "../io/input.js";
import { Progress } from "../io/progress.js";
import { conversationsOf } from "../layouts/conversations.js";
import { detectLayout } from "../layouts/layout.js";
import { tokenCounter } from "../policy/tokenizer.js";
import { formatNamed } from "../reading/formats.js";
import { jsonText } from "../report/index.js";
import { REPORT_VERSION } from "../report/types.js";
import { forkInputs } from "../store/forks.js";
import { printable } from "../text.js";
import { totalTokens } from "../transcript/outline.js";
import { print, screenOf } from "./print.js";
import { ProgressBar } from "./progress-bar.js";
import { type Listed, sessionLines } from "./session-table.js";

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
          contentBytes: source.size,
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

/** Marks each session that has not grown since ctxwin forked it into another of these. */
async function markSuperseded(sessions: readonly Listed[]): Promise<void> {
  const forks = sessions.filter(({ forkOf }) => forkOf);
  const inputs = await forkInputs(forks.map(({ path }) => path));
  for (const parent of sessions) {
    const fork = forks.find(
      ({ id, forkOf }) => forkOf === parent.id && inputs.get(id)?.bytes === (parent.contentBytes ?? -1),
    );
    if (!fork) continue;
    const agent = AGENTS.find(({ format }) => format === parent.agent);
    parent.supersededBy = fork.id;
    parent.diskBytes = parent.bytes + (agent ? companionBytes(agent, parent) : 0);
  }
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
  await markSuperseded(sessions);
  const none = all
    ? `No ${discoverableTitles("or")} session was found.`
    : `No session was found for ${printable(process.cwd())}. --all lists every project's.`;
  await print(
    "stdout",
    json
      ? [jsonText({ version: REPORT_VERSION, sessions: sessions.map(({ contentBytes: _, ...listed }) => listed) })]
      : sessions.length > 0
        ? sessionLines(sessions, project, screenOf("stdout"))
        : [none],
  );
}
