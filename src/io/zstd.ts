import { CtxwinError } from "../errors.js";
import { checkExpansion } from "./expansion.js";
import { ZstdError, ZstdStream } from "./libzstd.js";
import { type Source, withFile } from "./source.js";
import { Spool } from "./spool.js";

export const ZSTD_MAGIC_BYTES = 4;
/** Small, so that a look at the start of a file unpacks little more than it needs. */
const PIECE_BYTES = 16 * 1024;

/** A frame, or the skippable one with which `pzstd` starts. */
export const isZstd = (head: Buffer): boolean =>
  /^(?:28b52ffd|5.2a4d18)/.test(head.toString("hex", 0, ZSTD_MAGIC_BYTES));

const damaged = (fault: string): string =>
  `the zstd data is damaged (${fault}). "zstd -dc" recovers what comes before the damage.`;

/** By libzstd's error code. Its limit on the window is the one that the zstd command has by default. */
const REFUSALS: Record<number, string> = {
  10: damaged("other data follows a frame"),
  16: 'the zstd data needs a window of over 128 MiB, which is the limit. Unpack it first with "zstd -d --long=31".',
  22: damaged("its checksum does not match"),
  32: 'the zstd data needs a dictionary. Unpack it first with "zstd -d -D DICTIONARY".',
};

/**
 * Gives a function that takes the packed bytes in order, and then nothing to mark their end. `keep` must be done with
 * a chunk when it returns.
 */
export function zstdDecoder(keep: (chunk: Buffer) => void): (packed?: Buffer) => void {
  const stream = new ZstdStream();
  let [packedBytes, size] = [0, 0];
  return (packed) => {
    if (!packed && !stream.isComplete) throw new CtxwinError(damaged("it is cut short"));
    try {
      for (const [chunk, consumed] of packed ? stream.decode(packed) : []) {
        packedBytes += consumed;
        size += chunk.length;
        checkExpansion(".zst", packedBytes, size);
        keep(chunk);
      }
    } catch (error) {
      throw error instanceof ZstdError ? new CtxwinError(REFUSALS[error.code] ?? damaged(error.message)) : error;
    }
  };
}

/**
 * Runs `use` on a plain file, or on at least the first `bytes` of what a zstd file holds. A frame's checksum comes at
 * its end, so ask for all of any content that is to be copied.
 */
export function withContent<Value>(path: string, bytes: number, use: (source: Source) => Value): Value {
  return withFile(path, (file) => {
    const read = file.cursor();
    if (!isZstd(read(0, Math.min(file.size, ZSTD_MAGIC_BYTES)))) return use(file);
    const spool = new Spool();
    try {
      const decode = zstdDecoder((chunk) => spool.sink.write(chunk));
      for (let at = 0; at < file.size && spool.sink.size < bytes; at += PIECE_BYTES)
        decode(read(at, Math.min(file.size, at + PIECE_BYTES)));
      if (spool.sink.size < bytes) decode();
      return use(spool.source());
    } finally {
      spool.close();
    }
  });
}
