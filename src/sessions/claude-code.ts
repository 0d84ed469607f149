import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { asObject, tryParse } from "../json/value.js";
import { label, shellWord } from "../text.js";
import { type Agent, clientFolder } from "./agent.js";

/** Claude Code cuts longer folder names and adds a hash. */
const MAX_FOLDER_CHARS = 200;

const home = (): string => clientFolder("CLAUDE_CONFIG_DIR", ".claude");
const projectFolder = (cwd: string): string => cwd.replace(/[^a-zA-Z0-9]/g, "-");

function isAlive(pid: unknown): boolean {
  try {
    return typeof pid === "number" && pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Each running client is listed in `sessions/<pid>.json`. */
function listsSession(config: string, id: string): boolean {
  const folder = join(config, "sessions");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => asObject(tryParse(readFileSync(join(folder, name), "utf8"))))
    .some(({ sessionId, pid }) => sessionId === id && isAlive(pid));
}

export const claudeCodeAgent: Agent = {
  format: "claude-code",
  title: "Claude Code",
  search(cwd) {
    const folder = cwd === undefined ? "*" : projectFolder(cwd);
    const pattern = folder.length > MAX_FOLDER_CHARS ? `${folder.slice(0, MAX_FOLDER_CHARS)}*` : folder;
    return { root: join(home(), "projects"), pattern: `${pattern}/!(agent-*).jsonl` };
  },
  fileName: (id) => `${id}.jsonl`,
  resumeCommand({ path, id, cwd }) {
    // Only a file among the client's projects is found by id, and old versions look only in the current one.
    if (dirname(dirname(path)) !== join(home(), "projects")) return `claude --resume ${shellWord(path)}`;
    const elsewhere = cwd !== undefined && basename(dirname(path)) !== projectFolder(process.cwd());
    return `${elsewhere ? `cd ${shellWord(cwd)} && ` : ""}claude --resume ${id}`;
  },
  warnings: ({ path, id }) =>
    basename(path) === `${id}.jsonl`
      ? []
      : [`Claude Code would append new turns to ${label(id)}.jsonl, not to this output. To resume, use --fork.`],
  isRunning: (id, path) => [home(), dirname(dirname(dirname(path)))].some((config) => listsSession(config, id)),
};
