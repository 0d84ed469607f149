import {
  constants,
  copyFileSync,
  existsSync,
  fchmodSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { sumOf } from "../collections.js";
import { explained, isExpected } from "../errors.js";
import { statOf } from "../io/paths.js";
import { withFile } from "../io/source.js";
import { resemble, tempPathIn, withDirectory } from "../io/staged-file.js";
import { type Agent, isUuid } from "./agent.js";

// What a client keeps for a session outside its file, in folders that are named by the session's id.

interface SessionPlace {
  path: string;
  id: string;
}

const REMEDY = "Check the folder's permissions, and that the disk has room.";

/** An id that is no UUID could lead out of the client's folders. */
const foldersOf = (agent: Agent, { path, id }: SessionPlace): string[] =>
  isUuid(id) ? (agent.companionFolders?.(path, id) ?? []) : [];

/** Links are not followed. */
function bytesIn(path: string): number {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return sumOf(readdirSync(path), (name) => bytesIn(join(path, name)));
  return stats?.isFile() ? stats.size : 0;
}

/** What cannot be read counts as nothing. */
export function companionBytes(agent: Agent, session: SessionPlace): number {
  try {
    return sumOf(foldersOf(agent, session), bytesIn);
  } catch (error) {
    if (isExpected(error)) return 0;
    throw error;
  }
}

/** Copies a file's owner and mode. If its group cannot be set, only the owner gets access. */
function protectLike(fd: number, original: Stats): void {
  resemble(fd, original);
  if (fstatSync(fd).gid !== original.gid) fchmodSync(fd, original.mode & 0o700);
}

/** Copies files and folders with their modes, and their times, by which a client tells whether a backup is current. */
function copy(from: string, to: string, stats: Stats | undefined): void {
  if (stats?.isDirectory()) {
    mkdirSync(to, 0o700);
    for (const name of readdirSync(from))
      copy(join(from, name), join(to, name), lstatSync(join(from, name), { throwIfNoEntry: false }));
    withDirectory(to, (fd) => protectLike(fd, stats));
  } else if (stats?.isFile()) {
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    withFile(to, ({ fd }) => fd !== undefined && protectLike(fd, stats));
    utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
}

/** A fork's copies of its parent's folders. They wait under temp names, and `close` removes them unless `keep` was called. */
export class CompanionCopies {
  readonly bytes: number;
  readonly #pairs: { from: string; to: string }[];
  readonly #staged: { temp: string; to: string }[] = [];
  /** What is on disk so far. */
  #made: string[] = [];

  constructor(agent: Agent, parent: SessionPlace, fork: SessionPlace) {
    const targets = foldersOf(agent, fork);
    this.#pairs = foldersOf(agent, parent).flatMap((from, index) => {
      const to = targets[index];
      return to !== undefined && statOf(from)?.isDirectory() ? [{ from, to }] : [];
    });
    this.bytes = companionBytes(agent, parent);
  }

  /** Copies the folders under temp names, so that a full disk fails here and not in `publish`. */
  stage(): void {
    for (const { from, to } of this.#pairs) {
      explained(`cannot copy ${from} for the fork`, REMEDY, () => {
        // The folder above may be new too, as in ID/subagents. Then both appear with one rename.
        const above = dirname(to);
        const isNew = !existsSync(above);
        const temp = tempPathIn(isNew ? dirname(above) : above);
        this.#made.push(temp);
        this.#staged.push({ temp, to: isNew ? above : to });
        if (!isNew) return copy(from, temp, statOf(from));
        mkdirSync(temp, 0o700);
        copy(from, join(temp, to.slice(above.length)), statOf(from));
        const stats = statOf(dirname(from));
        if (stats) withDirectory(temp, (fd) => protectLike(fd, stats));
      });
    }
  }

  /** Call just before the fork itself appears. */
  publish(): void {
    for (const { temp, to } of this.#staged) {
      explained(`cannot create ${to} for the fork`, REMEDY, () => renameSync(temp, to));
      this.#made.push(to);
    }
  }

  keep(): void {
    this.#made = [];
  }

  close(): void {
    for (const path of this.#made.splice(0)) rmSync(path, { recursive: true, force: true });
  }
}
