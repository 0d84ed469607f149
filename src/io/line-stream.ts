import { MAX_RECORD_BYTES } from "../limits.js";
import { type Block, NEWLINE, tooLong } from "./lines.js";
import { unlessSignalled } from "./progress.js";
import type { Cursor, Source } from "./source.js";

/** A pipe that is worked on while it is still open. It grows by whole lines, and forgets those that are done with. */
export class LineStream implements Source {
  size = 0;
  /** The lines that can still be read, which end at `size`. */
  #held = Buffer.alloc(0);
  #unfinishedLine: Buffer[] = [];
  #unfinishedBytes = 0;

  constructor(
    readonly chunks: AsyncIterator<Buffer>,
    readonly close: () => void,
  ) {}

  cursor(): Cursor {
    return (start, end) => {
      const first = this.size - this.#held.length;
      if (start < first) throw new Error(`byte ${start} of the pipe is no longer held`);
      return this.#held.subarray(start - first, end - first);
    };
  }

  /** Waits for at least one more line. Gives false at the end of the pipe. */
  async readMore(): Promise<boolean> {
    for (;;) {
      const { done, value } = await unlessSignalled(this.chunks.next());
      const chunk: Buffer = done ? Buffer.alloc(0) : value;
      const end = chunk.lastIndexOf(NEWLINE) + 1;
      if (done || end > 0) {
        const added = this.#unfinishedBytes + end;
        this.#held = Buffer.concat([this.#held, ...this.#unfinishedLine, chunk.subarray(0, end)]);
        this.size += added;
        [this.#unfinishedLine, this.#unfinishedBytes] = [[chunk.subarray(end)], chunk.length - end];
        return added > 0;
      }
      this.#unfinishedLine.push(chunk);
      this.#unfinishedBytes += chunk.length;
      if (this.#unfinishedBytes > MAX_RECORD_BYTES) throw tooLong("a line");
    }
  }

  /** The lines as they arrive. A block can be read until the next is asked for. */
  async *blocks(): AsyncGenerator<Block> {
    let line = 1;
    while (this.#held.length > 0 || (await this.readMore())) {
      const held = this.#held;
      yield { start: this.size - held.length, end: this.size, line };
      for (let at = held.indexOf(NEWLINE); at >= 0; at = held.indexOf(NEWLINE, at + 1)) line++;
      this.#held = Buffer.alloc(0);
    }
  }
}
