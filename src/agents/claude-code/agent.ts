import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { linesOf } from "../../io/lines.js";
import type { Source } from "../../io/source.js";
import { asObject, asString, tryParse } from "../../json/value.js";
import { label, shellWord } from "../../text.js";
import { type Agent, clientFolder, inFolder, isUuid, type Labels, type LineEdit } from "../agent.js";
import { recordsOf } from "../records.js";

/** Claude Code cuts longer folder names and adds a hash. */
const MAX_FOLDER_CHARS = 200;
const TITLE_MARK = '-title"';

const home = (): string => clientFolder("CLAUDE_CONFIG_DIR", ".claude");
const projectFolder = (cwd: string): string => cwd.replace(/[^a-zA-Z0-9]/g, "-").slice(0, MAX_FOLDER_CHARS);

/** The folder that the user has set for all projects. Claude Code honours it only if its config folder is set too. */
function namedFolder(): string | undefined {
  const { CLAUDE_CONFIG_DIR: config, CLAUDE_CODE_PROJECT_DIR_NAME: name = "" } = process.env;
  return config && /^[\w-][\w.-]*$/.test(name) ? name : undefined;
}

/**
 * A session that records another directory was moved here, and counts as this project's. The exception is a folder that
 * several projects share, as `my-app` and `my_app` do.
 */
function isFiledUnder(cwd: string, path: string, recorded: string | undefined): boolean {
  if (recorded === undefined) return true;
  return basename(dirname(path)) !== namedFolder() && projectFolder(recorded) !== projectFolder(cwd);
}

function isAlive(pid: unknown): boolean {
  try {
    return typeof pid === "number" && pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Each running client is listed in `sessions/<pid>.json`. */
function listsSession(config: string, id: string, closing: readonly unknown[]): boolean {
  const folder = join(config, "sessions");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) => asObject(tryParse(readFileSync(join(folder, name), "utf8"))))
    .some(({ sessionId, pid }) => sessionId === id && !closing.includes(pid) && isAlive(pid));
}

/** The last title wins, and one that the user gave wins over the client's own. */
function labelsOf(source: Source): Labels {
  let [given, generated, forkOf]: (string | undefined)[] = [];
  for (const [record] of recordsOf(source, TITLE_MARK)) {
    if (record.type === "ai-title") generated = asString(record.aiTitle);
    if (record.type !== "custom-title") continue;
    given = asString(record.customTitle);
    forkOf = asString(record.forkOf) ?? forkOf;
  }
  return { title: given || generated, forkOf };
}

/** The client looks for a title near the end of the file. */
function labelEdits(source: Source, sessionId: string, { title, forkOf }: Labels): LineEdit[] {
  let line = 1;
  for (const { number } of linesOf(source)) line = number;
  return title ? [{ line, after: [{ type: "custom-title", customTitle: title, sessionId, forkOf }] }] : [];
}

/** The subagents' transcripts, the backups from which `/rewind` restores code, and the task list. */
function companionFolders(path: string, id: string): string[] {
  const projects = dirname(dirname(path));
  const config = basename(projects) === "projects" ? dirname(projects) : home();
  return [join(dirname(path), id, "subagents"), join(config, "file-history", id), join(config, "tasks", id)];
}

export const claudeCodeAgent: Agent = {
  format: "claude-code",
  title: "Claude Code",
  search(cwd) {
    const own = cwd === undefined ? "*" : projectFolder(cwd);
    const folders = [own.length === MAX_FOLDER_CHARS ? `${own}*` : own, namedFolder() ?? []].flat();
    return folders.map((folder) => ({ root: join(home(), "projects"), pattern: `${folder}/!(agent-*).jsonl` }));
  },
  originOf(start) {
    for (const [{ cwd }] of recordsOf(start, '"cwd"')) if (typeof cwd === "string") return { cwd };
    return { cwd: undefined };
  },
  isFiledUnder,
  fileName: (id) => `${id}.jsonl`,
  resumeCommand({ path, id, cwd }) {
    // Only a file among the client's projects is found by id, and old versions look only in the current one.
    const isFoundById =
      isUuid(id) && basename(path) === `${id}.jsonl` && dirname(dirname(path)) === join(home(), "projects");
    if (!isFoundById) return `claude --resume ${shellWord(path)}`;
    const here = process.cwd().normalize();
    const isHere =
      cwd?.normalize() === here || (basename(dirname(path)) === projectFolder(here) && isFiledUnder(here, path, cwd));
    return inFolder(isHere ? undefined : cwd, `claude --resume ${id}`);
  },
  warnings: ({ path, id }) =>
    basename(path) === `${id}.jsonl`
      ? []
      : [`Claude Code would append new turns to ${label(id)}.jsonl, not to this output. To resume, use --fork.`],
  isRunning: (id, path, closing = []) =>
    [home(), dirname(dirname(dirname(path)))].some((config) => listsSession(config, id, closing)),
  labelsOf,
  labelEdits,
  currentId: () => process.env.CLAUDE_CODE_SESSION_ID,
  companionFolders,
};
