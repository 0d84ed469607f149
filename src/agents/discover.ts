import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import fastGlob from "fast-glob";
import { distance } from "fastest-levenshtein";
import { ensure } from "../collections.js";
import { CtxwinError, isExpected } from "../errors.js";
import { isCopyName, realTarget, withoutZst } from "../io/paths.js";
import type { Source } from "../io/source.js";
import { withContent } from "../io/zstd.js";
import { MIB } from "../limits.js";
import { label, UUID } from "../text.js";
import type { Agent, Origin, Search } from "./agent.js";
import { AGENTS, discoverableTitles } from "./index.js";

export interface SessionFile {
  agent: string;
  id: string;
  path: string;
  bytes: number;
  modified: Date;
  cwd?: string;
}

/** How much of a packed file is unpacked to learn its origin. */
const START_BYTES = MIB / 4;
/** The shortest id prefix, as in git. A shorter word is more likely to be a mistyped folder name. */
const MIN_PREFIX_CHARS = 4;
const MAX_SUGGESTIONS = 3;

/** One file that cannot be read must not hide the other sessions. */
function peek<Value>(path: string, read: (start: Source) => Value): Value | undefined {
  try {
    return withContent(path, START_BYTES, read);
  } catch (error) {
    if (isExpected(error)) return undefined;
    throw error;
  }
}

const originOf = (agent: Agent, path: string): Origin =>
  peek(path, (start) => agent.originOf(start, path)) ?? { cwd: undefined };

function filesIn(agent: Agent, { root, pattern }: Search): SessionFile[] {
  return fastGlob.sync(pattern, { cwd: root, absolute: true, suppressErrors: true }).flatMap((path) => {
    const { size: bytes, mtime: modified } = statSync(path);
    if (bytes === 0 || isCopyName(path) || agent.isSuperseded?.(path)) return [];
    const recorded = agent.idOf && peek(path, agent.idOf);
    const id = recorded ?? UUID.exec(basename(path))?.[0] ?? basename(withoutZst(path), ".jsonl");
    return [{ agent: agent.format, id, path, bytes, modified }];
  });
}

/** A client may keep all projects in one tree, which is listed and read once however many folders are tried. */
class Finder {
  readonly #listings = new Map<string, SessionFile[]>();
  readonly #origins = new Map<string, Origin>();

  /** The files that may be sessions of these working directories, newest first. Undefined stands for all. */
  candidates(folders: readonly (string | undefined)[]): [SessionFile, Agent][] {
    // Clients and file systems differ in how they spell an accent.
    const spellings = new Set(folders.flatMap((cwd) => [cwd, cwd?.normalize("NFC"), cwd?.normalize("NFD")]));
    const found = new Map<string, [SessionFile, Agent]>();
    for (const agent of AGENTS) {
      for (const search of [...spellings].flatMap((cwd) => agent.search(cwd))) {
        const files = ensure(this.#listings, JSON.stringify([agent.format, search]), () => filesIn(agent, search));
        for (const file of files) found.set(file.path, [file, agent]);
      }
    }
    return [...found.values()].sort(
      ([a], [b]) => b.modified.getTime() - a.modified.getTime() || (a.path < b.path ? -1 : 1),
    );
  }

  *sessionsOf(cwd: string | undefined): Generator<SessionFile> {
    const project = cwd?.normalize();
    for (const [file, agent] of this.candidates([cwd])) {
      const origin = ensure(this.#origins, file.path, () => originOf(agent, file.path));
      const recorded = origin.cwd?.normalize();
      const belongs = !project || recorded === project || agent.isFiledUnder?.(project, file.path, recorded);
      if (belongs && !origin.isSubagent && !origin.isBlank) yield { ...file, cwd: origin.cwd };
    }
  }

  /** The nearest folder that has a session. */
  projectOf(cwd: string): string {
    return foldersUpFrom(cwd).find((folder) => !this.sessionsOf(folder).next().done) ?? cwd;
  }
}

/** The folders that may be the project's root: this one and its parents up to the repository's root, but below home. */
function foldersUpFrom(folder: string): string[] {
  const parent = dirname(folder);
  const isRoot = existsSync(join(folder, ".git")) || [folder, parent].includes(realTarget(homedir()));
  return isRoot || parent === dirname(parent) ? [folder] : [folder, ...foldersUpFrom(parent)];
}

/** The sessions of the project that a working directory is in, or of all without one, newest first. */
export function findSessions(cwd: string | undefined): { project: string | undefined; files: SessionFile[] } {
  const finder = new Finder();
  const project = cwd && finder.projectOf(cwd);
  return { project, files: [...finder.sessionsOf(project)] };
}

/** The session that this process runs in, if it is one of the project's, or else the project's newest. */
export function latestSession(cwd: string): SessionFile {
  const finder = new Finder();
  const current = new Map(AGENTS.map((agent) => [agent.format, agent.currentId?.()]));
  const isInSession = [...current.values()].some(Boolean);
  let newest: SessionFile | undefined;
  for (const session of finder.sessionsOf(finder.projectOf(cwd))) {
    if (!isInSession || session.id === current.get(session.agent)) return session;
    newest ??= session;
  }
  if (newest) return newest;
  throw new CtxwinError(
    `no ${discoverableTitles("or")} session was found for ${cwd}. "ctxwin sessions --all" lists those of every project.`,
  );
}

const idsOf = (sessions: readonly SessionFile[]): string[] => [...new Set(sessions.map(({ id }) => id))];

function unknownId(typed: string, ids: readonly string[]): CtxwinError {
  const nearest = ids
    .map((id) => ({ id, edits: distance(typed.toLowerCase(), id.slice(0, typed.length).toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ id }) => label(id));
  const hint = nearest.length > 0 ? ` Nearest ids: ${nearest.join(", ")}.` : "";
  return new CtxwinError(
    `there is no file or session named ${typed}.${hint} "ctxwin sessions --all" lists the sessions.`,
  );
}

/** By id or the start of one. Where several files have the id, the newest is the live one. */
export function sessionById(typed: string): SessionFile {
  const finder = new Finder();
  const startsSo = ({ id }: SessionFile): boolean =>
    typed.length >= MIN_PREFIX_CHARS && id.toLowerCase().startsWith(typed.toLowerCase());
  // A project's own settings may name a folder for its sessions.
  const files = finder.candidates([undefined, ...foldersUpFrom(process.cwd())]).map(([file]) => file);
  const matches = files.filter(startsSo);
  const [first] = matches;
  if (!first) throw unknownId(typed, idsOf(files));
  if (idsOf(matches).length === 1) return first;
  // `ctxwin sessions` shortens ids until they are unique within the project, so prefer a match in this project.
  const here = [...finder.sessionsOf(finder.projectOf(process.cwd()))].filter(startsSo);
  if (here[0] && idsOf(here).length === 1) return here[0];
  throw new CtxwinError(
    `several sessions start with ${typed}: ${label(idsOf(matches).join(", "), 200)}. Give more of the id.`,
  );
}
