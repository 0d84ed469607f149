import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { AGENTS } from "../agents/index.js";
import { STDIN } from "../io/input.js";
import { readPlain, realTarget, statOf } from "../io/paths.js";
import { extensionOf, nameIn, SPILL_NAME, STORE_NAME, spillName } from "../transcript/spill-names.js";
import { GITIGNORE } from "./staging.js";

export function isStore(directory: string): boolean {
  const marker = join(directory, ".gitignore");
  return (
    basename(directory) === STORE_NAME ||
    (statOf(marker)?.size === GITIGNORE.length && readPlain(marker)?.toString() === GITIGNORE)
  );
}

/** Whether a file's content is what its name says. */
export function isSpill(name: string, content: Buffer): boolean {
  return spillName(content, extensionOf(name), name.indexOf(".")) === name;
}

export function folderOf(path: string): string {
  return path === STDIN ? process.cwd() : dirname(realTarget(path));
}

/** Where a file's store may be: beside it, in the working directory, or at the root of an `--out-dir` above it. */
export function storesFor(path: string, spillDir: string | undefined): string[] {
  const folders = [folderOf(path), dirname(resolve(path)), process.cwd()];
  for (let folder = folderOf(path); folder !== dirname(folder); folder = dirname(folder)) folders.push(dirname(folder));
  const stores = [...(spillDir === undefined ? [] : [spillDir]), ...folders.map((folder) => join(folder, STORE_NAME))];
  return [...new Set(stores.map(realTarget))];
}

/** The stores that a session may have left behind when its client moved it. */
export function formerStoresOf(path: string): string[] {
  return AGENTS.flatMap((agent) => agent.formerFolders?.(resolve(path)) ?? [])
    .map((folder) => join(folder, STORE_NAME))
    .filter(existsSync)
    .map(realTarget);
}

/** What pointers to `store` begin with: relative to the folder `from`, or absolute without one. */
export function prefixFor(store: string, from: string | undefined): string {
  const path = from === undefined ? store : relative(from, store).split(sep).join("/");
  return `${path || "."}/`;
}

/**
 * Finds the spill files that one transcript points at. Anyone could have written a pointer, so it may only lead to a
 * plain file with a spill's name inside a store.
 */
export class SpillFinder {
  readonly #found = new Map<string, string | undefined>();
  #stores: string[] | undefined;

  constructor(
    readonly transcriptPath: string,
    readonly spillDir: string | undefined,
  ) {}

  find(pointer: string): string | undefined {
    if (!this.#found.has(pointer)) this.#found.set(pointer, this.#search(pointer));
    return this.#found.get(pointer);
  }

  #search(pointer: string): string | undefined {
    const name = nameIn(pointer);
    if (!SPILL_NAME.test(name) || pointer.includes("\0")) return undefined;
    this.#stores ??= storesFor(this.transcriptPath, this.spillDir);
    const named = resolve(folderOf(this.transcriptPath), dirname(pointer));
    const stores = isStore(named) ? [named, ...this.#stores] : this.#stores;
    return stores
      .map((store) => join(store, name))
      .find((path) => existsSync(path) && lstatSync(path, { throwIfNoEntry: false })?.isFile());
  }

  /** The content of a relative pointer's spill, if that is what its name says it is. */
  readRelative(pointer: string): Buffer | undefined {
    const path = isAbsolute(pointer) ? undefined : this.find(pointer);
    const content = path === undefined ? undefined : readPlain(path);
    return content && isSpill(nameIn(pointer), content) ? content : undefined;
  }
}
