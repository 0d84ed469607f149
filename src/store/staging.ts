import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isGone, nearestExisting } from "../io/paths.js";
import { resemble, TEMP_PREFIX, tempPathIn, withDirectory } from "../io/staged-file.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import { UNDO_FOLDER } from "./undo-record.js";

export const GITIGNORE = "# Written by ctxwin: tool output and undo records, which may hold secrets.\n*\n";
export const IGNORE_FILE = ".gitignore";

/** Where one run's files wait, so that a failed run leaves nothing and other processes never see half a file. */
export interface Staging {
  /** Exists, and can hold the run's other temp files. */
  readonly folder: string;
  /** Where the file waits that is to have this name in the store. */
  pathOf(name: string): string;
  commit(names: readonly string[]): void;
  /** Removes what is still waiting. */
  discard(names: readonly string[]): void;
}

/** Folders found to hold the user's files too. They are cached, so that a batch does not list them for each file. */
const mixedFolders = new Set<string>();

/**
 * Whether to write a .gitignore. A folder with the user's own files gets none, since it would hide those from git too.
 */
export function needsIgnoreFile(store: string): boolean {
  const isOwn = (name: string): boolean =>
    name === UNDO_FOLDER || name.startsWith(TEMP_PREFIX) || SPILL_NAME.test(name);
  if (mixedFolders.has(store) || existsSync(join(store, IGNORE_FILE))) return false;
  if (existsSync(store) && !readdirSync(store).every(isOwn)) mixedFolders.add(store);
  return !mixedFolders.has(store);
}

export function makeFolder(path: string, fileMode: number): void {
  // Whoever may read the files may use the folder, as far as the umask allows.
  const readers = fileMode & 0o044;
  mkdirSync(path, { recursive: true, mode: 0o700 | readers | (readers >> 1) | (readers >> 2) });
}

/** Creates the undo folder with the store's own mode, so that anyone who can write to the store can add records. */
function makeUndoFolder(store: string): void {
  const folder = join(store, UNDO_FOLDER);
  if (mkdirSync(folder, { recursive: true })) withDirectory(folder, (fd) => resemble(fd, statSync(store)));
}

/** Renews a reused spill's time, so that `clean` treats it as new. Gives false if the file is gone. */
export function touch(path: string): boolean {
  try {
    utimesSync(path, new Date(), new Date());
    return true;
  } catch (error) {
    // Only a file's owner may set its time. Another user's spill is still protected by this run's undo record.
    return !isGone(error);
  }
}

/** Moves the undo record in before the spills, so that a `clean` running at the same time sees that they are in use. */
function moveInto(store: string, names: readonly string[], pathOf: Staging["pathOf"]): void {
  const isRecord = (name: string): boolean => dirname(name) === UNDO_FOLDER;
  for (const name of names.filter(isRecord)) {
    makeUndoFolder(store);
    renameSync(pathOf(name), join(store, name));
  }
  for (const name of names.filter((each) => !isRecord(each))) {
    const path = `${store}/${name}`;
    if (!existsSync(path) || !touch(path)) renameSync(pathOf(name), path);
  }
}

/** A new store is built beside its place, so that one rename commits thousands of files. */
export function stageNewStore(store: string, mode: number): Staging {
  const folder = tempPathIn(nearestExisting(store));
  const pathOf = (name: string): string => `${folder}/${name}`;
  makeFolder(folder, mode);
  const commit = (names: readonly string[]): void => {
    try {
      mkdirSync(dirname(store), { recursive: true });
      renameSync(folder, store);
    } catch (error) {
      if (!existsSync(store)) throw error;
      // Another process has made the store in the meantime.
      moveInto(store, names, pathOf);
    }
  };
  return { folder, pathOf, commit, discard: () => rmSync(folder, { recursive: true, force: true }) };
}

/** Stages files in an existing store under temp names, which is quicker in a batch than a temp folder for each run. */
export function stageAdditions(store: string): Staging {
  const prefix = tempPathIn(store);
  const pathOf = (name: string): string => `${prefix}-${basename(name)}`;
  return {
    folder: store,
    pathOf,
    commit: (names) => moveInto(store, names, pathOf),
    discard: (names) => {
      for (const path of names.map(pathOf).filter(existsSync)) rmSync(path);
    },
  };
}
