import { readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Source } from "../../io/source.js";
import { set } from "../../json/change.js";
import { asObject, asString, tryParse } from "../../json/value.js";
import { shellWord, UUID } from "../../text.js";
import { type Agent, clientFolder, type Labels, type LineEdit, withHome } from "../agent.js";
import { headerOf, recordsOf } from "../records.js";

const SESSION_FOLDER = "PI_CODING_AGENT_SESSION_DIR";
const ENTRY_ID_CHARS = 8;

const home = (): string => clientFolder("PI_CODING_AGENT_DIR", ".pi", "agent");

function sessionDirIn(folder: string): string | undefined {
  try {
    return asString(asObject(tryParse(readFileSync(join(folder, "settings.json"), "utf8"))).sessionDir);
  } catch {
    return undefined;
  }
}

/** The newest `session_info` entry, which names the session. */
function nameEntry(source: Source): { line: number; name: string | undefined } | undefined {
  let entry: ReturnType<typeof nameEntry>;
  for (const [{ type, name }, line] of recordsOf(source, '"session_info"'))
    if (type === "session_info") entry = { line, name: asString(name) };
  return entry;
}

function labelsOf(source: Source): Labels {
  const [header] = headerOf(source);
  const parentPath = asString(header.parentSession);
  const forkOf = asString(header.forkOf) ?? UUID.exec(basename(parentPath ?? ""))?.[0];
  return { title: nameEntry(source)?.name, forkOf, parentPath };
}

function labelEdits(source: Source, id: string, { title: name, forkOf, parentPath }: Labels): LineEdit[] {
  const [[header, line] = headerOf(source), [next] = []] = recordsOf(source);
  const lineage = Object.entries({ parentSession: parentPath, forkOf });
  const changes = lineage.flatMap(([key, value]) => (value ? [set([key], value)] : []));
  const named = nameEntry(source);
  if (name && named)
    return [
      { line, changes },
      { line: named.line, changes: [set(["name"], name)] },
    ];
  // This goes right after the header. At the end it would be the next turn's parent, and `restore` would break that
  // link.
  const entry = {
    type: "session_info",
    id: id.slice(-ENTRY_ID_CHARS),
    parentId: null,
    timestamp: header.timestamp,
    name,
  };
  // Version 1 refers to entries by line number and has no titles, so no line is added there.
  return [{ line, changes, after: name && next && "parentId" in next ? [entry] : [] }];
}

export const piAgent: Agent = {
  format: "pi",
  title: "pi",
  search(cwd) {
    if (process.env[SESSION_FOLDER]) return [{ root: clientFolder(SESSION_FOLDER), pattern: "**/*.jsonl" }];
    const project = cwd ?? process.cwd();
    const setting = sessionDirIn(join(project, ".pi")) ?? sessionDirIn(home());
    const chosen = setting ? [{ root: resolve(project, withHome(setting)), pattern: "*.jsonl" }] : [];
    const root = join(home(), "sessions");
    if (cwd === undefined) return [...chosen, { root, pattern: "*/*.jsonl" }];
    const folder = `--${cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`;
    return [...chosen, { root: join(root, folder), pattern: "*.jsonl" }];
  },
  originOf(start) {
    const [{ type, cwd }] = headerOf(start);
    return { cwd: type === "session" ? asString(cwd) : undefined };
  },
  fileName: (id, now) => `${now.toISOString().replace(/[:.]/g, "-")}_${id}.jsonl`,
  resumeCommand: ({ path }) => `pi --session ${shellWord(path)}`,
  // pi resumes any path, and leaves no sign that it is running.
  warnings: () => [],
  isRunning: () => false,
  labelsOf,
  labelEdits,
};
