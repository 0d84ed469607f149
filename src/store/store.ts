import { existsSync, lstatSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { explained } from "../errors.js";
import { DIRECT_WRITER, type Guard, type Writer } from "../io/writer.js";
import { extensionOf, NAME_DIGITS, spillName } from "../transcript/spill-names.js";
import { Staging } from "./staging.js";
import { UNDO_FOLDER } from "./undo-record.js";

const CLI_REMEDY = "Name a folder that can be written with --spill-dir, or keep nothing with --discard.";
const MORE_DIGITS = 4;

export interface StoreOptions {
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
  readonly guard: Guard;
  readonly #isNew: boolean;
  #staging: Staging | undefined;

  constructor(
    readonly directory: string,
    readonly options: StoreOptions,
    readonly writer: Writer = DIRECT_WRITER,
  ) {
    this.guard = (operation) =>
      explained(`cannot write to the store ${directory}`, options.remedy ?? CLI_REMEDY, operation);
    this.#isNew = !existsSync(directory);
  }

  #stagedPath(name: string): string {
    this.#staging ??= new Staging(this.directory, this.options.mode, this.#isNew);
    return this.#staging.pathFor(name);
  }

  /** Where to put the run's undo record. A repeated run replaces its earlier one, which adds no bytes. */
  stageRecord(name: string, bytes: number): string {
    const record = join(UNDO_FOLDER, name);
    if (!existsSync(join(this.directory, record))) this.bytes += bytes;
    return this.options.dryRun ? "" : this.guard(() => this.#stagedPath(record));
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
    if (this.added.has(name)) {
      this.writer.settle();
      return dryRun || readFileSync(this.#stagedPath(name)).equals(bytes);
    }
    const path = `${this.directory}/${name}`;
    if (!this.#isNew && existsSync(path)) {
      const isSame = lstatSync(path).isFile() && readFileSync(path).equals(bytes);
      // `clean` goes by this time, so a spill that is used again counts as new.
      if (isSame && !dryRun) utimesSync(path, new Date(), new Date());
      return isSame;
    }
    if (!dryRun) this.writer.write({ path: this.#stagedPath(name), mode }, bytes, this.guard);
    this.added.add(name);
    this.bytes += bytes.length;
    return true;
  }

  /** With `durable`, the undo record is still there after a power cut. */
  commit(durable = false): void {
    this.writer.settle();
    this.bytes += this.guard(() => this.#staging?.commit(durable) ?? 0);
  }

  close(): void {
    this.#staging?.close();
  }
}
