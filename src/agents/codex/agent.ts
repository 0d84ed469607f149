import { basename, dirname, join, sep } from "node:path";
import { isLocked } from "../../io/file-lock.js";
import type { Source } from "../../io/source.js";
import { set } from "../../json/change.js";
import { asObject, asString, type JsonObject } from "../../json/value.js";
import { shellWord } from "../../text.js";
import { type Agent, clientFolder } from "../agent.js";
import { headerOf } from "../records.js";
import { inheritance, sessionsFolderOf } from "./parents.js";

const home = (): string => clientFolder("CODEX_HOME", ".codex");
const sessions = (): string => join(home(), "sessions");
const isInSessions = (path: string): boolean => path.startsWith(sessions() + sep);

function metaOf(source: Source): JsonObject {
  const [{ type, payload }] = headerOf(source);
  return type === "session_meta" ? asObject(payload) : {};
}

export const codexAgent: Agent = {
  format: "codex",
  title: "Codex",
  // The path does not name the working directory, so the first line has to.
  search: () =>
    [sessions(), join(home(), "archived_sessions")].map((root) => ({ root, pattern: "**/rollout-*.jsonl{,.zst}" })),
  originOf(start) {
    const { cwd, source } = metaOf(start);
    return { cwd: asString(cwd), isSubagent: Boolean(asObject(source).subagent) };
  },
  fileName: (id, now) => `rollout-${now.toISOString().slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`,
  resumeCommand({ path, id }) {
    if (isInSessions(path)) return `codex resume ${id}`;
    const day = shellWord(join(sessions(), ...basename(path).split(/[-T]/).slice(1, 4)));
    return `mkdir -p ${day} && cp ${shellWord(path)} ${day} && codex resume ${id}`;
  },
  warnings({ path, isFork }) {
    if (!isFork)
      return [
        "Codex will not resume this output: it needs a rollout file name and an id of its own. To resume, use --fork.",
      ];
    return isInSessions(path)
      ? []
      : [`Codex resumes only files under ${sessions()}, so the command below copies it there.`];
  },
  inheritance,
  // Codex keeps titles outside the rollout.
  labelsOf: (source) => ({ forkOf: asString(metaOf(source).forked_from_id) }),
  labelEdits: (source, _id, { forkOf }) =>
    forkOf ? [{ line: headerOf(source)[1], changes: [set(["payload", "forked_from_id"], forkOf)] }] : [],
  // The lock file outlives a crash.
  isRunning: (id, path) =>
    [home(), dirname(sessionsFolderOf(path) ?? path)].some((folder) =>
      isLocked(join(folder, "thread-writer-locks", `${basename(id)}.lock`)),
    ),
};
