import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { nearestExisting } from "../io/paths.js";
import { syncDirectory, TEMP_PREFIX, tempPathIn } from "../io/staged-file.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import { UNDO_FOLDER } from "./undo-record.js";

export const GITIGNORE = "# Written by ctxwin: tool output and undo records, which may hold secrets.\n*\n";
const IGNORE_FILE = ".gitignore";

/** In a folder that holds anything else, the file would hide that from git too. */
function needsIgnoreFile(store: string): boolean {
  const isOwn = (name: string): boolean =>
    name === UNDO_FOLDER || name.startsWith(TEMP_PREFIX) || SPILL_NAME.test(name);
  if (existsSync(join(store, IGNORE_FILE))) return false;
  return !existsSync(store) || readdirSync(store).every(isOwn);
}

/**
 * Where one run's files wait, so that a failed run leaves nothing and other processes never see half a file.
 * A new store is built beside its place, so that one rename commits thousands of files. In an existing store
 * they wait under temp names, since a folder for each run of a batch would cost more than its files.
 */
export class Staging {
  readonly #temp: string;
  /** By the name that each is to have in the store. */
  readonly #waiting = new Map<string, string>();

  constructor(
    readonly store: string,
    readonly mode: number,
    readonly isNewStore: boolean,
  ) {
    this.#temp = tempPathIn(nearestExisting(store));
  }

  #makeFolder(path: string): void {
    // Whoever may read the files may enter the folder.
    mkdirSync(path, { recursive: true, mode: 0o700 | this.mode | ((this.mode & 0o044) >> 2) });
  }

  /** Where the file waits that is to have this name. */
  pathFor(name: string): string {
    if (this.isNewStore && this.#waiting.size === 0) this.#makeFolder(this.#temp);
    if (this.isNewStore && name.startsWith(UNDO_FOLDER)) this.#makeFolder(join(this.#temp, UNDO_FOLDER));
    const path = this.isNewStore ? `${this.#temp}/${name}` : `${this.#temp}-${basename(name)}`;
    this.#waiting.set(name, path);
    return path;
  }

  /** False where another process has made the store in the meantime. */
  #becomeStore(): boolean {
    try {
      mkdirSync(dirname(this.store), { recursive: true });
      renameSync(this.#temp, this.store);
      return true;
    } catch (error) {
      if (existsSync(this.store)) return false;
      throw error;
    }
  }

  /** Gives the bytes that it added of its own. With `durable`, the names are still there after a power cut. */
  commit(durable: boolean): number {
    const { store, mode } = this;
    const folders = [...this.#waiting.keys()].some((name) => name.startsWith(UNDO_FOLDER))
      ? [join(store, UNDO_FOLDER)]
      : [];
    const addsIgnoreFile = needsIgnoreFile(store);
    if (addsIgnoreFile) writeFileSync(this.pathFor(IGNORE_FILE), GITIGNORE, { mode });
    if (!this.isNewStore || !this.#becomeStore()) {
      for (const folder of folders) this.#makeFolder(folder);
      for (const [name, path] of this.#waiting) renameSync(path, `${store}/${name}`);
    }
    this.#waiting.clear();
    if (durable) for (const folder of [...folders, store, dirname(store)]) syncDirectory(folder);
    return addsIgnoreFile ? GITIGNORE.length : 0;
  }

  close(): void {
    const paths = this.isNewStore ? [this.#temp] : [...this.#waiting.values()];
    for (const path of paths.filter(existsSync)) rmSync(path, { recursive: true });
  }
}
