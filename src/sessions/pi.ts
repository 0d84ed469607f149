import { join } from "node:path";
import { shellWord } from "../text.js";
import { type Agent, clientFolder } from "./agent.js";

const SESSION_FOLDER = "PI_CODING_AGENT_SESSION_DIR";

export const piAgent: Agent = {
  format: "pi",
  title: "pi",
  search(cwd) {
    if (process.env[SESSION_FOLDER]) return { root: clientFolder(SESSION_FOLDER), pattern: "**/*.jsonl" };
    const root = join(clientFolder("PI_CODING_AGENT_DIR", ".pi", "agent"), "sessions");
    if (cwd === undefined) return { root, pattern: "*/*.jsonl" };
    return { root: join(root, `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`), pattern: "*.jsonl" };
  },
  fileName: (id, now) => `${now.toISOString().replace(/[:.]/g, "-")}_${id}.jsonl`,
  resumeCommand: ({ path }) => `pi --session ${shellWord(path)}`,
  // pi resumes any path, and leaves no sign that it is running.
  warnings: () => [],
  isRunning: () => false,
};
