import type { Format } from "../formats/shared/format.js";
import type { Agent } from "./agent.js";
import { claudeCodeAgent } from "./claude-code/agent.js";
import { codexAgent } from "./codex/agent.js";
import { geminiCliAgent } from "./gemini-cli/agent.js";
import { opencodeAgent } from "./opencode/agent.js";
import { piAgent } from "./pi/agent.js";

export const AGENTS: readonly Agent[] = [claudeCodeAgent, codexAgent, piAgent, geminiCliAgent, opencodeAgent];

export function agentFor(format: Format): Agent | undefined {
  return AGENTS.find((agent) => agent.format === format.name);
}

/** The agents whose sessions lie in files that ctxwin can find, as in "A, B or C". */
export function discoverableTitles(conjunction: "and" | "or"): string {
  const titles = AGENTS.filter(({ isExport }) => !isExport).map(({ title }) => title);
  return `${titles.slice(0, -1).join(", ")} ${conjunction} ${titles.at(-1)}`;
}

/** The agent that runs `ctxwin hook` as a session ends. */
export const HOOK_AGENT: Agent = claudeCodeAgent;
