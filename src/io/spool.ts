import { randomUUID } from "node:crypto";
import { closeSync, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { explained } from "../errors.js";
import { MIB } from "../limits.js";
import { append, Sink } from "./sink.js";
import { fileSource, memorySource, type Source } from "./source.js";

const MEMORY_BYTES = 4 * MIB;

/** Holds bytes for reading back: in memory up to a cap, and in a private temp file beyond it. */
export class Spool {
  readonly sink = new Sink((bytes) => this.#keep(bytes));
  #chunks: Buffer[] = [];
  #fd: number | undefined;
  #size = 0;

  #keep(bytes: Buffer): void {
    this.#size += bytes.length;
    if (this.#fd === undefined && this.#size <= MEMORY_BYTES) {
      this.#chunks.push(Buffer.from(bytes));
      return;
    }
    explained(`cannot write a temp file in ${tmpdir()}`, "Set TMPDIR to a folder with room.", () => {
      this.#fd ??= openUnnamed();
      for (const chunk of [...this.#chunks.splice(0), bytes]) append(this.#fd, chunk);
    });
  }

  /** The source lives until the spool is closed. */
  source(): Source {
    this.sink.flush();
    const source =
      this.#fd === undefined ? memorySource(Buffer.concat(this.#chunks)) : fileSource(this.#fd, this.#size);
    return { ...source, close: () => this.close() };
  }

  /** Lets go of what it holds. The sink can then fill it anew. */
  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    this.#chunks = [];
    this.#size = 0;
  }
}

/** Opens a temp file and deletes its name at once, so that even a killed process leaves nothing behind. */
function openUnnamed(): number {
  const path = join(tmpdir(), `ctxwin-${randomUUID()}`);
  const fd = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return fd;
}
