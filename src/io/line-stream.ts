import { MAX_RECORD_BYTES, MIB } from "../limits.js";
import { type Block, NEWLINE, tooLong } from "./lines.js";
import { unlessSignalled } from "./progress.js";
import type { Cursor, Source } from "./source.js";

/** A fast producer's lines are gathered up to this size, so that threads can share them. */
const BATCH_BYTES = 2 * MIB;
/** How long a whole line waits for others to join it. */
const BATCH_MS = 20;

/** A pipe that is worked on while it is still open. It grows by whole lines, and forgets those that are done with. */
export class LineStream implements Source {
  size = 0;
  /** The lines that can still be read, which end at `size`. */
  #held = Buffer.alloc(0);
  /** What has arrived after them, and how much of that is whole lines. */
  #arrived = { chunks: [] as Buffer[], bytes: 0, inLines: 0 };
  /** A read that was still waiting when the last batch ended. The next batch takes it over. */
  #reading: Promise<IteratorResult<Buffer>> | undefined;

  constructor(
    readonly chunks: AsyncIterator<Buffer>,
    readonly close: () => void,
  ) {}

  cursor(): Cursor {
    return (start, end) => {
      const first = this.size - this.#held.length;
      if (start < first && start < end) throw new Error(`byte ${start} of the pipe is no longer held`);
      return this.#held.subarray(start - first, end - first);
    };
  }

  /** Waits for at least one more line. Gives false at the end of the pipe. */
  async readMore(): Promise<boolean> {
    await unlessSignalled(this.#gather());
    const { chunks, bytes, inLines } = this.#arrived;
    const all = Buffer.concat([this.#held, ...chunks]);
    this.#held = all.subarray(0, this.#held.length + inLines);
    this.#arrived = { chunks: [all.subarray(this.#held.length)], bytes: bytes - inLines, inLines: 0 };
    this.size += inLines;
    return inLines > 0;
  }

  async #gather(): Promise<void> {
    const arrived = this.#arrived;
    let deadline: Promise<undefined> | undefined;
    while (arrived.inLines < BATCH_BYTES) {
      this.#reading ??= this.chunks.next();
      if (arrived.inLines > 0) deadline ??= new Promise((done) => setTimeout(() => done(undefined), BATCH_MS).unref());
      const read = await (deadline ? Promise.race([this.#reading, deadline]) : this.#reading);
      if (read?.done) arrived.inLines = arrived.bytes;
      if (!read || read.done) return;
      this.#reading = undefined;
      const newline = read.value.lastIndexOf(NEWLINE);
      if (newline >= 0) arrived.inLines = arrived.bytes + newline + 1;
      arrived.chunks.push(read.value);
      arrived.bytes += read.value.length;
      if (arrived.bytes - arrived.inLines > MAX_RECORD_BYTES) throw tooLong("a line");
    }
  }

  /** The lines as they arrive. A batch can be read until the next is asked for. */
  async *batches(): AsyncGenerator<Block> {
    let line = 1;
    while (this.#held.length > 0 || (await this.readMore())) {
      const held = this.#held;
      yield { start: this.size - held.length, end: this.size, line };
      for (let at = held.indexOf(NEWLINE); at >= 0; at = held.indexOf(NEWLINE, at + 1)) line++;
      this.#held = Buffer.alloc(0);
    }
  }
}
