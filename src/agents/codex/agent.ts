import { readdirSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isLocked } from "../../io/file-lock.js";
import { statOf } from "../../io/paths.js";
import type { Source } from "../../io/source.js";
import { set } from "../../json/change.js";
import { asObject, asString, type JsonObject } from "../../json/value.js";
import { shellWord } from "../../text.js";
import { type Agent, clientFolder } from "../agent.js";
import { headerOf } from "../records.js";
import { inheritance, sessionsFolderOf } from "./parents.js";

const ARCHIVE = "archived_sessions";
const NAME_DATE = /^rollout-(\d{4})-(\d\d)-(\d\d)T/;

const home = (): string => clientFolder("CODEX_HOME", ".codex");
const sessions = (): string => join(home(), "sessions");
const isInSessions = (path: string): boolean => path.startsWith(sessions() + sep);

function metaOf(source: Source): JsonObject {
  const [{ type, payload }] = headerOf(source);
  return type === "session_meta" ? asObject(payload) : {};
}

/** Archiving moves a rollout out of its day's folder, and unarchiving moves it to the day in its name, which may differ. */
function formerFolders(path: string): string[] {
  const tree = basename(dirname(path)) === ARCHIVE ? dirname(path) : sessionsFolderOf(path);
  if (tree === undefined) return [];
  const numbered = (folder: string): string[] =>
    (statOf(folder)?.isDirectory() ? readdirSync(folder) : []).flatMap((name) =>
      /^\d+$/.test(name) ? join(folder, name) : [],
    );
  return [
    ...numbered(join(dirname(tree), "sessions"))
      .flatMap(numbered)
      .flatMap(numbered),
    join(dirname(tree), ARCHIVE),
  ];
}

export const codexAgent: Agent = {
  format: "codex",
  title: "Codex",
  // The path does not name the working directory, so the first line has to.
  search: () => [sessions(), join(home(), ARCHIVE)].map((root) => ({ root, pattern: "**/rollout-*.jsonl{,.zst}" })),
  originOf(start) {
    const { cwd, source } = metaOf(start);
    return { cwd: asString(cwd), isSubagent: Boolean(asObject(source).subagent) };
  },
  fileName: (id, now) => `rollout-${now.toISOString().slice(0, 19).replaceAll(":", "-")}-${id}.jsonl`,
  resumeCommand({ path, id }) {
    const resume = `codex resume ${id.startsWith("-") ? "-- " : ""}${shellWord(id)}`;
    if (isInSessions(path)) return resume;
    const day = shellWord(join(sessions(), ...(NAME_DATE.exec(basename(path))?.slice(1) ?? [])));
    return `mkdir -p ${day} && cp ${shellWord(path)} ${day} && ${resume}`;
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
  formerFolders,
  // Codex keeps titles outside the rollout.
  labelsOf: (source) => ({ forkOf: asString(metaOf(source).forked_from_id) }),
  labelEdits: (source, _id, { forkOf }) =>
    forkOf ? [{ line: headerOf(source)[1], changes: [set(["payload", "forked_from_id"], forkOf)] }] : [],
  // Test the lock itself, since the lock file is left behind after a crash.
  isRunning: (id, path) =>
    [home(), dirname(sessionsFolderOf(path) ?? path)].some((folder) =>
      isLocked(join(folder, "thread-writer-locks", `${basename(id)}.lock`)),
    ),
};
