import { createHash, type Hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import type { Cursor } from "./source.js";

const BUFFER_BYTES = 64 * 1024;

/** Gathers many small writes into few large ones. */
export class Sink {
  size = 0;
  #buffer: Buffer | undefined;
  #held = 0;
  #hash: Hash | undefined;

  /** `drain` must be done with the bytes when it returns. */
  constructor(
    readonly drain: (bytes: Buffer) => void = () => {},
    readonly bufferBytes = BUFFER_BYTES,
  ) {}

  write(content: Uint8Array | string): void {
    const length = typeof content === "string" ? Buffer.byteLength(content) : content.length;
    this.size += length;
    if (this.#held + length > this.bufferBytes) this.flush();
    if (length > this.bufferBytes) {
      this.#emit(
        typeof content === "string" ? Buffer.from(content) : Buffer.from(content.buffer, content.byteOffset, length),
      );
      return;
    }
    this.#buffer ??= Buffer.allocUnsafeSlow(this.bufferBytes);
    if (typeof content === "string") this.#buffer.write(content, this.#held);
    else this.#buffer.set(content, this.#held);
    this.#held += length;
  }

  copy(read: Cursor, start: number, end: number): void {
    for (let at = start; at < end; at += BUFFER_BYTES) this.write(read(at, Math.min(end, at + BUFFER_BYTES)));
  }

  flush(): void {
    if (this.#buffer && this.#held > 0) this.#emit(this.#buffer.subarray(0, this.#held));
    this.#held = 0;
  }

  /** Call before the first write. Gives a function for the SHA-256 of everything written. */
  hashed(): () => string {
    const hash = createHash("sha256");
    this.#hash = hash;
    return () => {
      this.flush();
      return hash.copy().digest("hex");
    };
  }

  #emit(bytes: Buffer): void {
    this.#hash?.update(bytes);
    this.drain(bytes);
  }
}

/** Unlike `writeSync`, this goes on after a partial write. */
export function append(fd: number, bytes: Buffer): void {
  writeFileSync(fd, bytes);
}
