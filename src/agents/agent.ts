import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Sink } from "../io/sink.js";
import type { Source } from "../io/source.js";
import type { Change } from "../json/change.js";
import type { JsonObject } from "../json/value.js";
import { shellWord, UUID } from "../text.js";

/** A session file that ctxwin has written. `path` is absolute, or "-" for stdout. */
export interface Written {
  path: string;
  id: string;
  cwd: string | undefined;
  isFork: boolean;
}

/** Lines of other files that belong behind a session's header, and how the header changes once they are there. */
export interface Inheritance {
  ranges: { path: string; copyTo(sink: Sink): void }[];
  lines: number;
  headerChanges: Change[];
}

/** A folder, and a glob for the session files below it. */
export interface Search {
  root: string;
  pattern: string;
}

/** What a session's first records say of it. */
export interface Origin {
  cwd: string | undefined;
  isSubagent?: boolean;
  /** The client was started, but the session has no messages. */
  isBlank?: boolean;
}

/** A session's title and parent, by which a user tells it from its forks. */
export interface Labels {
  title?: string;
  /** The parent's id. */
  forkOf?: string;
  parentPath?: string;
}

/** Changes to the record on a line, and new records behind it. */
export interface LineEdit {
  line: number;
  changes?: Change[] | "drop";
  after?: unknown[];
}

/** What ctxwin knows of an agent client outside its file format: where sessions live and how they resume. */
export interface Agent {
  format: string;
  title: string;
  /** Where the sessions of one working directory may be, or all sessions without one. */
  search(cwd: string | undefined): Search[];
  /** `start` may be only the start of the file. */
  originOf(start: Source, path: string): Origin;
  /** A session's id, where the file's name does not hold it. */
  idOf?(start: Source): string | undefined;
  /** Whether the client has copied this file to another, and goes on there. */
  isSuperseded?(path: string): boolean;
  /** Set where the file is only an export, so that an edit in place does not reach the client. */
  isExport?: boolean;
  /**
   * Whether a file found by the search for `cwd` belongs to that project, although it records another directory or
   * none.
   */
  isFiledUnder?(cwd: string, path: string, recorded: string | undefined): boolean;
  /** A fork's id, where the client wants no plain UUID. */
  forkId?(original: string, uuid: string): string;
  /** The part of a fork's id to show in its title, where the id's start is the same as its parent's. */
  shortId?(id: string): string;
  fileName(id: string, now: Date, original: string): string;
  /** A shell command that is safe to paste or `eval`. The id and `cwd` come from the file, and may hold anything. */
  resumeCommand(written: Written): string;
  /** Warnings for an output that the client could not resume, because of its name, folder or id. */
  warnings(written: Written): string[];
  /** Whether a client has the session open. The processes in `closing` are done with it, and do not count. */
  isRunning(id: string, path: string, closing?: readonly number[]): boolean;
  labelsOf?(source: Source): Labels;
  /** The edits that give the session `id` these labels. Later turns must not link to a record that they add. */
  labelEdits?(source: Source, id: string, labels: Labels): LineEdit[];
  /**
   * For a restored session: edits that remove copies of the compacted history from the lines appended after
   * `tailStart`.
   */
  tailEdits?(source: Source, tailStart: number): LineEdit[];
  /** The session that the client says this process runs in. */
  currentId?(): string | undefined;
  /** The folders in which the client may keep more of the session `id`, whose file is at `path`. A fork needs copies. */
  companionFolders?(path: string, id: string): string[];
  /** The folders from which the client may have moved this file, leaving its store behind. */
  formerFolders?(path: string): string[];
  /** For a file that continues other files: the history that must be copied in for it to stand alone. */
  inheritance?(path: string, header: JsonObject): Inheritance | undefined;
}

/** Whether an id from a file can go into a path or a command as it is. */
export const isUuid = (id: string): boolean => UUID.exec(id)?.[0] === id;

/** Runs a command in another folder, if one is given. `cd` would take a relative one for an option, or look in CDPATH. */
export const inFolder = (folder: string | undefined, command: string): string =>
  folder !== undefined && isAbsolute(folder) ? `cd ${shellWord(folder)} && ${command}` : command;

export const withHome = (path: string): string => path.replace(/^~(?=$|\/)/, homedir());

/** The client's own setting for its folder, or its default under the user's home. */
export function clientFolder(variable: string, ...fallback: string[]): string {
  const setting = process.env[variable];
  return setting ? resolve(withHome(setting)) : join(homedir(), ...fallback);
}
