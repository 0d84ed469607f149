import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Source } from "../../io/source.js";
import { set } from "../../json/change.js";
import { asArray, asObject, asString, type JsonObject } from "../../json/value.js";
import { shellWord } from "../../text.js";
import { type Agent, inFolder, isUuid, type Labels, type LineEdit, type Origin } from "../agent.js";
import { documentOf, headerOf, recordsOf } from "../records.js";
import { tailEdits } from "./appended-lines.js";
import { folderHolding, foldersOf, isSamePath, projectOf, projectsRoot, successorOf } from "./projects.js";
import { isUnsent } from "./records.js";

const HEAD_BYTES = 4096;
/** Today's subagents have folders of their own below `chats`. */
const SESSIONS = "chats/session-*.{jsonl,json}";

const projectFolder = (path: string): string => basename(dirname(dirname(path)));

/** The older layout is one document, which counts as a log of one line. */
function logOf(source: Source, mark?: string): Iterable<[record: JsonObject, line: number]> {
  const [first, line] = headerOf(source);
  const document = "sessionId" in first ? {} : documentOf(source);
  return "sessionId" in document ? [[document, line]] : recordsOf(source, mark);
}

/** The client offers neither subagents nor blank sessions. A damaged file is listed, so that it can be repaired. */
function originOf(source: Source, path: string): Origin {
  const cwd = projectOf(projectFolder(path));
  let header: JsonObject | undefined;
  for (const [record] of logOf(source)) {
    header ??= record;
    if (header.kind === "subagent") return { cwd, isSubagent: true };
    const messages = [record, ...asArray(asObject(record.$set ?? record).messages)];
    if (Object.keys(record).length === 0 || !messages.map(asObject).every(isUnsent)) return { cwd };
  }
  return { cwd, isBlank: true };
}

/** The client lists a session by its `summary`. */
function labelsOf(source: Source): Labels {
  const labels: Labels = {};
  for (const [record] of logOf(source, '"summary"')) {
    const { summary, forkOf } = "id" in record ? ({} as JsonObject) : asObject(record.$set ?? record);
    labels.title = asString(summary) ?? labels.title;
    labels.forkOf ??= asString(forkOf);
  }
  return labels;
}

function labelEdits(source: Source, _id: string, { title, forkOf }: Labels): LineEdit[] {
  const changes = Object.entries({ summary: title, forkOf }).flatMap(([key, value]) =>
    value ? [set([key], value)] : [],
  );
  const edits: LineEdit[] = [{ line: headerOf(source)[1], changes }];
  for (const [{ $set }, line] of title ? recordsOf(source, '"$set"') : [])
    if ("summary" in asObject($set)) edits.push({ line, changes: [set(["$set", "summary"], title)] });
  return edits;
}

export const geminiCliAgent: Agent = {
  format: "gemini-cli",
  title: "Gemini CLI",
  search: (cwd) =>
    cwd === undefined
      ? [{ root: projectsRoot(), pattern: `*/${SESSIONS}` }]
      : foldersOf(cwd).map((name) => ({ root: join(projectsRoot(), name), pattern: SESSIONS })),
  originOf,
  idOf: (start) =>
    /"sessionId"\s*:\s*"([^"\\]+)"/.exec(start.cursor()(0, Math.min(start.size, HEAD_BYTES)).toString())?.[1],
  // The client continues a `.json` session in a `.jsonl` of the same name, and copies a hashed folder to a named one.
  isSuperseded(path) {
    const successor = successorOf(projectFolder(path));
    const copy = successor && join(projectsRoot(), successor, "chats", basename(path));
    return existsSync(`${path}l`) || (copy !== undefined && existsSync(copy));
  },
  isFiledUnder: (cwd, _path, recorded) => recorded === undefined || isSamePath(cwd, recorded),
  // The client finds and cleans up sessions by this form of name. A document stays `.json`, since it appends to
  // `.jsonl`.
  fileName: (id, now, original) =>
    `session-${now.toISOString().slice(0, 16).replace(":", "-")}-${id.slice(0, 8)}.json${/\.(?:jsonl|ndjson)(?:\.\w+)?$/i.test(original) ? "l" : ""}`,
  resumeCommand({ path, id }) {
    const folder = folderHolding(path);
    const cwd = folder && projectOf(folder);
    // Pass only a UUID to `--resume`, which reads a number or "latest" as some other session.
    const flag = folder && !successorOf(folder) && isUuid(id) ? `--resume ${id}` : `--session-file ${shellWord(path)}`;
    return inFolder(cwd && !isSamePath(cwd, process.cwd()) ? cwd : undefined, `gemini ${flag}`);
  },
  warnings: ({ path, isFork }) =>
    isFork || !folderHolding(path)
      ? []
      : [
          "This output has the original's id, so Gemini CLI may resume or clean up either in place of the other. Use --fork.",
        ],
  isRunning: () => false,
  labelsOf,
  labelEdits,
  tailEdits,
};
