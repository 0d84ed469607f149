import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

// The reference zstd decoder, built as WebAssembly. Its package's own wrapper cannot be loaded synchronously and
// does not notice a frame that is cut short, so this calls the module itself.

interface Libzstd {
  memory: { buffer: ArrayBuffer };
  zstd_malloc(bytes: number): number;
  dctx_new(): number;
  /** Gives 0 at the end of a frame, an error's code negated, or else a hint of how much input is still needed. */
  decompress_stream(context: number, cursors: number): number;
  is_error(code: number): number;
}

// Node's types leave WebAssembly to the DOM's, which this project does not load.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Libzstd };
};

const BUFFER_BYTES = 128 * 1024;
/** libzstd's input and output buffers, each as an address, a size and a position. */
const CURSOR_WORDS = 6;

let compiled: object | undefined;

export class ZstdError extends Error {
  /** `code` is a `ZSTD_ErrorCode`, from libzstd's zstd_errors.h. */
  constructor(readonly code: number) {
    super(`libzstd error ${code}`);
  }
}

/** Decodes frames as their bytes arrive. Its memory is the frames' window, and is freed with it. */
export class ZstdStream {
  /** False while a frame has begun and not ended. */
  isComplete = true;
  readonly #zstd: Libzstd;
  readonly #context: number;
  readonly #input: number;
  readonly #output: number;
  readonly #cursors: number;

  constructor() {
    compiled ??= new WebAssembly.Module(
      readFileSync(createRequire(import.meta.url).resolve("@tootallnate/zstd-wasm/zstd.wasm")),
    );
    this.#zstd = new WebAssembly.Instance(compiled).exports;
    this.#context = this.#zstd.dctx_new();
    this.#input = this.#zstd.zstd_malloc(BUFFER_BYTES);
    this.#output = this.#zstd.zstd_malloc(BUFFER_BYTES);
    this.#cursors = this.#zstd.zstd_malloc(CURSOR_WORDS * Uint32Array.BYTES_PER_ELEMENT);
  }

  /** Any call may grow the memory, which invalidates earlier views of it. */
  #memory(from: number): Buffer {
    return Buffer.from(this.#zstd.memory.buffer, from);
  }

  /** Gives what `packed` decodes to, with how many of its bytes that took. A chunk is valid until the next. */
  *decode(packed: Buffer): Generator<[chunk: Buffer, consumed: number]> {
    for (let at = 0; at < packed.length; ) {
      const size = packed.copy(this.#memory(this.#input), 0, at, at + BUFFER_BYTES);
      for (let position = 0; position < size; ) {
        const cursors = (): Uint32Array => new Uint32Array(this.#zstd.memory.buffer, this.#cursors, CURSOR_WORDS);
        cursors().set([this.#input, size, position, this.#output, BUFFER_BYTES, 0]);
        const code = this.#zstd.decompress_stream(this.#context, this.#cursors);
        if (this.#zstd.is_error(code)) throw new ZstdError(-code);
        // libzstd holds back a frame's last byte until all of its content is out.
        this.isComplete = code === 0;
        const [, , read = 0, , , written = 0] = cursors();
        yield [this.#memory(this.#output).subarray(0, written), read - position];
        position = read;
      }
      at += size;
    }
  }
}
