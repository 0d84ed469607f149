import { Decompress } from "fzstd";
import { CtxwinError, causeOf, isExpected } from "../errors.js";
import { GZIP_FREE_BYTES, MAX_GZIP_RATIO } from "../limits.js";
import { Interrupted } from "./progress.js";
import { type Source, withFile } from "./source.js";
import { Spool } from "./spool.js";

export const ZSTD_MAGIC_BYTES = 4;
/** The decoder recurses for each frame of a piece, and cannot be stopped within one. */
const PIECE_BYTES = 16 * 1024;

/** A frame, or the skippable one with which `pzstd` starts. */
export const isZstd = (head: Buffer): boolean =>
  /^(?:28b52ffd|5.2a4d18)/.test(head.toString("hex", 0, ZSTD_MAGIC_BYTES));

/** Gives a function that takes the packed bytes in order, and then nothing to mark their end. */
export function zstdDecoder(keep: (chunk: Buffer) => void): (packed?: Buffer) => void {
  let [packedBytes, size] = [0, 0];
  const decoder = new Decompress((chunk) => {
    size += chunk.length;
    if (size > Math.max(GZIP_FREE_BYTES, packedBytes * MAX_GZIP_RATIO)) {
      throw new CtxwinError(
        `the .zst expands to over ${MAX_GZIP_RATIO} times its size, which is the limit. If it is real, unpack it first.`,
      );
    }
    keep(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
  });
  return (packed) => {
    try {
      if (!packed) return decoder.push(new Uint8Array(), true);
      for (let at = 0; at < packed.length; at += PIECE_BYTES) {
        // A copy, because the decoder holds on to it.
        const piece = new Uint8Array(packed.subarray(at, at + PIECE_BYTES));
        packedBytes += piece.length;
        decoder.push(piece);
      }
    } catch (error) {
      if (isExpected(error) || error instanceof Interrupted) throw error;
      throw new CtxwinError(
        `the zstd data is damaged (${causeOf(error)}). "zstd -dc" recovers what comes before the damage.`,
      );
    }
  };
}

/** Runs `use` on a plain file, or on at least the first `bytes` of what a zstd file holds. */
export function withContent<Value>(path: string, bytes: number, use: (source: Source) => Value): Value {
  return withFile(path, (file) => {
    const read = file.cursor();
    if (!isZstd(read(0, Math.min(file.size, ZSTD_MAGIC_BYTES)))) return use(file);
    const spool = new Spool();
    try {
      const decode = zstdDecoder((chunk) => spool.sink.write(chunk));
      for (let at = 0; at < file.size && spool.sink.size < bytes; at += PIECE_BYTES)
        decode(read(at, Math.min(file.size, at + PIECE_BYTES)));
      return use(spool.source());
    } finally {
      spool.close();
    }
  });
}
