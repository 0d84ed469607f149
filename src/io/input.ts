import { createReadStream, fstatSync, openSync, readdirSync, type Stats } from "node:fs";
import type { Readable } from "node:stream";
import { CtxwinError, explained } from "../errors.js";
import { MAX_RECORD_BYTES } from "../limits.js";
import {
  type Chunks,
  type Compression,
  compressionOf,
  gunzip,
  MAGIC_BYTES,
  refuseBinaryFormats,
  unzstd,
} from "./compression.js";
import { LineStream } from "./line-stream.js";
import { NEWLINE, tooLong } from "./lines.js";
import { isStream, statOf } from "./paths.js";
import type { Progress } from "./progress.js";
import { unlessSignalled } from "./progress.js";
import { chunksOf, fileSource, type Source } from "./source.js";
import { Spool } from "./spool.js";
import { keepHeapSmall, LARGE_BYTES } from "./v8-flags.js";

export const STDIN = "-";
const PRIVATE_MODE = 0o600;

export interface Input {
  /** The content, unpacked if it was packed. */
  source: Source;
  compression: Compression | undefined;
  /** Absent for a pipe. */
  stats: Stats | undefined;
  /** For files made from this input, which are as private as it is. */
  mode: number;
}

/** Copies a stream to a spool. It checks the limit on a line's length, so that an endless line cannot fill the disk. */
async function spooled(chunks: Chunks, compression: Compression | undefined, progress: Progress): Promise<Source> {
  // The stream's size is unknown until it ends, so assume that it is large.
  await keepHeapSmall(LARGE_BYTES);
  const spool = new Spool();
  let lineBytes = 0;
  const keep = (chunk: Buffer): void => {
    spool.sink.write(chunk);
    progress.check();
    const newline = chunk.lastIndexOf(NEWLINE);
    lineBytes = newline < 0 ? lineBytes + chunk.length : chunk.length - newline - 1;
    if (lineBytes > MAX_RECORD_BYTES) throw tooLong("a line");
  };
  try {
    if (compression) await (compression === "gzip" ? gunzip : unzstd)(chunks, keep);
    else for await (const chunk of chunks) keep(chunk);
    return spool.source();
  } catch (error) {
    spool.close();
    throw error;
  }
}

async function readPipe(stream: Readable, progress: Progress, streams: boolean): Promise<Input> {
  const rest = stream.iterator();
  let head = Buffer.alloc(0);
  while (head.length < MAGIC_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    yield head;
    yield* rest;
  }
  const compression = compressionOf(head);
  if (streams && !compression) {
    await keepHeapSmall(LARGE_BYTES);
    const source = new LineStream(chunks(), () => stream.destroy());
    await source.readMore();
    return { source, compression, stats: undefined, mode: PRIVATE_MODE };
  }
  try {
    const source = await spooled(chunks(), compression, progress);
    return { source, compression, stats: undefined, mode: PRIVATE_MODE };
  } finally {
    stream.destroy();
  }
}

async function readFile(path: string, progress: Progress): Promise<Input> {
  if (statOf(path)?.isDirectory()) {
    // A directory search passes on the folders that it could not list. Listing one again gives the real error.
    explained("this folder cannot be searched", "Check its permissions, or use --ignore.", () => readdirSync(path));
    throw new CtxwinError("this is a directory. Name a file.");
  }
  const fd = explained("cannot be read", "Check the path and its permissions.", () => openSync(path, "r"));
  const stats = fstatSync(fd);
  const file = fileSource(fd, stats.size);
  const compression = compressionOf(file.cursor()(0, Math.min(file.size, MAGIC_BYTES)));
  const source = compression
    ? await spooled(chunksOf(file.cursor(), 0, file.size), compression, progress).finally(file.close)
    : file;
  return { source, compression, stats, mode: (stats.mode & 0o666) | PRIVATE_MODE };
}

/** With `streams`, a pipe that is not packed is left open, as a `LineStream`. */
export async function openInput(path: string, progress: Progress, streams = false): Promise<Input> {
  const input = await (path === STDIN || isStream(path)
    ? unlessSignalled(readPipe(path === STDIN ? process.stdin : createReadStream(path), progress, streams))
    : readFile(path, progress));
  try {
    refuseBinaryFormats(input.source, path);
    return input;
  } catch (error) {
    input.source.close();
    throw error;
  }
}
