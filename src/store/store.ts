import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { explained } from "../errors.js";
import { nearestExisting } from "../io/paths.js";
import { type Guard, syncDirectory, TEMP_PREFIX, tempPathIn } from "../io/staged-file.js";
import { extensionOf, NAME_DIGITS, SPILL_NAME, spillName } from "../transcript/spill-names.js";
import { UNDO_FOLDER } from "./undo-record.js";

export const GITIGNORE = "# Written by ctxwin: tool output and undo records, which may hold secrets.\n*\n";
const IGNORE_FILE = ".gitignore";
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
  readonly #isNew: boolean;
  #record: string | undefined;
  #staging: string | undefined;

  constructor(
    readonly directory: string,
    readonly options: StoreOptions,
  ) {
    this.guard = (operation) =>
      explained(`cannot write to the store ${directory}`, options.remedy ?? CLI_REMEDY, operation);
    this.#isNew = !existsSync(directory);
  }

  #makeFolder(path: string): void {
    // Whoever may read the files may enter the folder.
    mkdirSync(path, { recursive: true, mode: 0o700 | this.options.mode | ((this.options.mode & 0o044) >> 2) });
  }

  /** A new store is built beside its place, so that one rename commits thousands of files. */
  staging(): string {
    if (this.#staging === undefined) {
      const path = tempPathIn(nearestExisting(this.directory));
      this.#makeFolder(path);
      this.#staging = path;
      writeFileSync(join(path, IGNORE_FILE), GITIGNORE, { mode: this.options.mode });
    }
    return this.#staging;
  }

  /** Where to put the run's undo record. A repeated run replaces its earlier one, which adds no bytes. */
  stageRecord(name: string, bytes: number): string {
    this.#record = join(UNDO_FOLDER, name);
    if (!existsSync(join(this.directory, this.#record))) this.bytes += bytes;
    if (this.options.dryRun) return "";
    this.guard(() => this.#makeFolder(join(this.staging(), UNDO_FOLDER)));
    return join(this.staging(), this.#record);
  }

  /** Gives the spill's name, which is longer than `name` where other content already has that. */
  put(name: string, content: string | Uint8Array): string {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    return this.guard(() => {
      let free = name;
      for (let digits = NAME_DIGITS + MORE_DIGITS; !this.#claim(free, bytes); digits += MORE_DIGITS) {
        free = spillName(bytes, extensionOf(name), digits);
      }
      this.used.add(free);
      return free;
    });
  }

  #claim(name: string, bytes: Uint8Array): boolean {
    const { dryRun, mode } = this.options;
    if (this.added.has(name)) return dryRun || readFileSync(`${this.staging()}/${name}`).equals(bytes);
    const path = `${this.directory}/${name}`;
    if (!this.#isNew && existsSync(path)) {
      const isSame = lstatSync(path).isFile() && readFileSync(path).equals(bytes);
      // `clean` goes by this time, so a spill that is used again counts as new.
      if (isSame && !dryRun) utimesSync(path, new Date(), new Date());
      return isSame;
    }
    if (!dryRun) writeFileSync(`${this.staging()}/${name}`, bytes, { mode });
    this.added.add(name);
    this.bytes += bytes.length;
    return true;
  }

  /** In a folder that holds anything else, the file would hide that from git too. */
  #needsIgnoreFile(): boolean {
    const isOwn = (name: string): boolean =>
      name === UNDO_FOLDER || name.startsWith(TEMP_PREFIX) || SPILL_NAME.test(name);
    if (existsSync(join(this.directory, IGNORE_FILE))) return false;
    return !existsSync(this.directory) || readdirSync(this.directory).every(isOwn);
  }

  /** False where another process has made the store in the meantime. */
  #becomeStore(staging: string): boolean {
    try {
      mkdirSync(dirname(this.directory), { recursive: true });
      renameSync(staging, this.directory);
      return true;
    } catch (error) {
      if (existsSync(this.directory)) return false;
      throw error;
    }
  }

  /** With `durable`, the undo record is still there after a power cut. */
  commit(durable = false): void {
    const { directory } = this;
    const staging = this.#staging;
    if (staging === undefined) return;
    this.guard(() => {
      const records = this.#record === undefined ? [] : [this.#record];
      const folders = records.map((record) => join(directory, dirname(record)));
      const ignore = this.#needsIgnoreFile() ? [IGNORE_FILE] : [];
      if (this.#isNew && this.#becomeStore(staging)) this.#staging = undefined;
      else {
        for (const folder of folders) this.#makeFolder(folder);
        for (const name of [...ignore, ...this.added, ...records])
          renameSync(`${staging}/${name}`, `${directory}/${name}`);
      }
      this.bytes += ignore.length * GITIGNORE.length;
      if (durable) for (const folder of [...folders, directory, dirname(directory)]) syncDirectory(folder);
    });
  }

  close(): void {
    if (this.#staging !== undefined) rmSync(this.#staging, { recursive: true, force: true });
    this.#staging = undefined;
  }
}
