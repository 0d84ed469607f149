import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CtxwinError, explained } from "../errors.js";
import { readPlain } from "../io/paths.js";
import { type Guard, syncDirectory } from "../io/staged-file.js";
import { extensionOf, NAME_DIGITS, spillName } from "../transcript/spill-names.js";
import {
  GITIGNORE,
  IGNORE_FILE,
  makeFolder,
  needsIgnoreFile,
  type Staging,
  stageAdditions,
  stageNewStore,
} from "./staging.js";
import { UNDO_FOLDER } from "./undo-record.js";

const CLI_REMEDY = "Name a folder that can be written with --spill-dir, or keep nothing with --discard.";
const MORE_DIGITS = 4;
const MAX_DIGITS = 64;

interface StoreOptions {
  mode: number;
  /** Counts what would be written, and writes nothing. */
  dryRun?: boolean;
  remedy?: string;
}

/** One run's additions to a store, none of which shows before `commit`. */
export class StoreWriter {
  bytes = 0;
  /** Every spill that the output points at, new or not. */
  readonly used = new Set<string>();
  readonly added = new Set<string>();
  /** The spills that this run has put, whether or not the store had them. */
  readonly #claimed = new Set<string>();
  readonly guard: Guard;
  readonly #isNew: boolean;
  #staging: Staging | undefined;
  /** The names of the files that wait for `commit`. */
  readonly #waiting: string[] = [];

  constructor(
    readonly directory: string,
    readonly options: StoreOptions,
  ) {
    this.guard = (operation) =>
      explained(`cannot write to the store ${directory}`, options.remedy ?? CLI_REMEDY, operation);
    this.#isNew = !existsSync(directory);
  }

  staging(): Staging {
    if (this.#staging) return this.#staging;
    const { mode } = this.options;
    this.#staging = this.#isNew ? stageNewStore(this.directory, mode) : stageAdditions(this.directory);
    // The .gitignore is written first, so that git ignores the temp folder if a killed run leaves it behind.
    if (this.#isNew || needsIgnoreFile(this.directory)) {
      writeFileSync(this.#stage(IGNORE_FILE), GITIGNORE, { mode });
      this.bytes += GITIGNORE.length;
    }
    return this.#staging;
  }

  /** Gives the path to write the file to. */
  #stage(name: string): string {
    const path = this.staging().pathOf(name);
    this.#waiting.push(name);
    return path;
  }

  /** Where to put the run's undo record. A repeated run replaces its earlier one, which adds no bytes. */
  stageRecord(name: string, bytes: number): string {
    const record = join(UNDO_FOLDER, name);
    if (!existsSync(join(this.directory, record))) this.bytes += bytes;
    if (this.options.dryRun) return "";
    this.guard(() => makeFolder(dirname(this.staging().pathOf(record)), this.options.mode));
    return this.#stage(record);
  }

  use(name: string): void {
    this.used.add(name);
  }

  /** Gives the spill's name, which is longer than `name` where other content already has that. */
  put(name: string, content: string | Uint8Array): string {
    const bytes = typeof content === "string" ? Buffer.from(content) : content;
    return this.guard(() => {
      let free = name;
      for (let digits = NAME_DIGITS + MORE_DIGITS; !this.#claim(free, bytes); digits += MORE_DIGITS) {
        if (digits > MAX_DIGITS)
          throw new CtxwinError(`every name for ${name} is taken in ${this.directory}. Use another store.`);
        free = spillName(bytes, extensionOf(name), digits);
      }
      this.used.add(free);
      return free;
    });
  }

  #claim(name: string, bytes: Uint8Array): boolean {
    const { dryRun, mode } = this.options;
    if (this.#claimed.has(name)) return dryRun || readFileSync(this.staging().pathOf(name)).equals(bytes);
    const path = `${this.directory}/${name}`;
    const isStored = !this.#isNew && existsSync(path);
    if (isStored && !readPlain(path)?.equals(bytes) && existsSync(path)) return false;
    // Even a stored spill is staged, since `clean` may remove it before the commit.
    if (!dryRun) writeFileSync(this.#stage(name), bytes, { mode });
    this.#claimed.add(name);
    if (isStored) return true;
    this.added.add(name);
    this.bytes += bytes.length;
    return true;
  }

  /** With `durable`, the undo record is still there after a power cut. */
  commit(durable = false): void {
    const { directory } = this;
    if (!this.#staging) return;
    this.guard(() => {
      this.#staging?.commit(this.#waiting);
      if (durable)
        for (const folder of [join(directory, UNDO_FOLDER), directory, dirname(directory)].filter(existsSync))
          syncDirectory(folder);
    });
  }

  close(): void {
    this.#staging?.discard(this.#waiting);
  }
}
