import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { explained } from "../errors.js";
import { type Guard, tempPathIn } from "../io/staged-file.js";
import { extensionOf, NAME_DIGITS, spillName } from "../transcript/spill-names.js";

export const GITIGNORE = "# Written by ctxwin: tool output and undo records, which may hold secrets.\n*\n";
const CLI_REMEDY = "Name a folder that can be written with --spill-dir, or keep nothing with --discard.";
const MORE_DIGITS = 4;

export interface StoreOptions {
  mode: number;
  /** Counts what would be written, and writes nothing. */
  dryRun?: boolean;
  remedy?: string;
}

/**
 * One run's additions to a store. They wait in a folder of the run's own until `commit`, so a failed run
 * leaves nothing, and other processes that share the store never see half a file.
 */
export class StoreWriter {
  bytes = 0;
  /** Every spill that the output points at, new or not. */
  readonly used = new Set<string>();
  readonly added = new Set<string>();
  readonly guard: Guard;
  #staging: string | undefined;
  #firstCreated: string | undefined;

  constructor(
    readonly directory: string,
    readonly options: StoreOptions,
  ) {
    this.guard = (operation) =>
      explained(`cannot write to the store ${directory}`, options.remedy ?? CLI_REMEDY, operation);
  }

  /** Whoever may read the files may enter the folders. */
  get #folderMode(): number {
    return 0o700 | this.options.mode | ((this.options.mode & 0o044) >> 2);
  }

  staging(): string {
    if (this.#staging === undefined) {
      const path = tempPathIn(this.directory);
      mkdirSync(dirname(this.directory), { recursive: true });
      this.#firstCreated = mkdirSync(path, { recursive: true, mode: this.#folderMode });
      this.#staging = path;
    }
    return this.#staging;
  }

  /** A folder of the store that is there from now on. */
  folder(name: string): string {
    const path = join(this.directory, name);
    mkdirSync(path, { recursive: true, mode: this.#folderMode });
    return path;
  }

  /** Gives the spill's name, which is longer than `name` where other content already has that. */
  put(name: string, content: string | Uint8Array): string {
    return this.guard(() => {
      let free = name;
      for (let digits = NAME_DIGITS + MORE_DIGITS; !this.#claim(free, content); digits += MORE_DIGITS) {
        free = spillName(content, extensionOf(name), digits);
      }
      this.used.add(free);
      return free;
    });
  }

  #claim(name: string, content: string | Uint8Array): boolean {
    const { dryRun, mode } = this.options;
    if (dryRun && this.added.has(name)) return true;
    const path = `${this.added.has(name) ? this.staging() : this.directory}/${name}`;
    if (existsSync(path)) {
      const isSame = lstatSync(path).isFile() && readFileSync(path).equals(Buffer.from(content));
      // `clean` goes by this time, so a spill that is used again counts as new.
      if (isSame && !dryRun) utimesSync(path, new Date(), new Date());
      return isSame;
    }
    if (!dryRun) writeFileSync(`${this.staging()}/${name}`, content, { mode });
    this.added.add(name);
    this.bytes += Buffer.byteLength(content);
    return true;
  }

  commit(): void {
    const staging = this.#staging;
    if (staging === undefined) return;
    this.guard(() => {
      const ignoreFile = join(this.directory, ".gitignore");
      if (!existsSync(ignoreFile)) {
        writeFileSync(ignoreFile, GITIGNORE, { mode: this.options.mode });
        this.bytes += GITIGNORE.length;
      }
      for (const name of this.added) renameSync(`${staging}/${name}`, `${this.directory}/${name}`);
    });
    this.#firstCreated = undefined;
  }

  close(): void {
    if (this.#staging === undefined) return;
    rmSync(this.#staging, { recursive: true, force: true });
    try {
      if (this.#firstCreated === this.directory) rmdirSync(this.directory);
    } catch {
      // Another process has begun to use the store.
    }
    this.#staging = undefined;
  }
}
