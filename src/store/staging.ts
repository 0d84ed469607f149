import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { nearestExisting } from "../io/paths.js";
import { TEMP_PREFIX, tempPathIn } from "../io/staged-file.js";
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

/** In a folder that holds anything else, the file would hide that from git too. */
export function needsIgnoreFile(store: string): boolean {
  const isOwn = (name: string): boolean =>
    name === UNDO_FOLDER || name.startsWith(TEMP_PREFIX) || SPILL_NAME.test(name);
  if (existsSync(join(store, IGNORE_FILE))) return false;
  return !existsSync(store) || readdirSync(store).every(isOwn);
}

export function makeFolder(path: string, fileMode: number): void {
  // Whoever may read the files may enter the folder.
  mkdirSync(path, { recursive: true, mode: 0o700 | fileMode | ((fileMode & 0o044) >> 2) });
}

function moveInto(store: string, mode: number, names: readonly string[], pathOf: Staging["pathOf"]): void {
  for (const name of names) {
    if (dirname(name) === UNDO_FOLDER) makeFolder(join(store, UNDO_FOLDER), mode);
    renameSync(pathOf(name), `${store}/${name}`);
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
      moveInto(store, mode, names, pathOf);
    }
  };
  return { folder, pathOf, commit, discard: () => rmSync(folder, { recursive: true, force: true }) };
}

/** In an existing store, files wait under temp names. A folder for each run of a batch would cost more than they do. */
export function stageAdditions(store: string, mode: number): Staging {
  const prefix = tempPathIn(store);
  const pathOf = (name: string): string => `${prefix}-${basename(name)}`;
  return {
    folder: store,
    pathOf,
    commit: (names) => moveInto(store, mode, names, pathOf),
    discard: (names) => {
      for (const path of names.map(pathOf).filter(existsSync)) rmSync(path);
    },
  };
}
