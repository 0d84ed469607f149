import { createReadStream, fstatSync, openSync, type Stats } from "node:fs";
import type { Readable } from "node:stream";
import { CtxwinError, causeOf, explained, NotATranscriptError } from "../errors.js";
import { GZIP_FREE_BYTES, MAX_GZIP_RATIO, MAX_RECORD_BYTES, MIB } from "../limits.js";
import { NEWLINE, tooLong } from "./lines.js";
import type { Pace } from "./pace.js";
import { isStream, statOf } from "./paths.js";
import { unlessSignalled } from "./signals.js";
import { chunksOf, fileSource, type Source } from "./source.js";
import { Spool } from "./spool.js";
import { keepHeapSmall, LARGE_BYTES } from "./tune-engine.js";

export const STDIN = "-";
const PRIVATE_MODE = 0o600;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);

export interface Input {
  /** The content, unpacked if it was gzipped. */
  source: Source;
  gzipped: boolean;
  /** Absent for a pipe. */
  stats: Stats | undefined;
  /** For files made from this input, which are as private as it is. */
  mode: number;
}

const isGzip = (head: Buffer): boolean => GZIP_MAGIC.equals(head.subarray(0, GZIP_MAGIC.length));

/** The limit on a line is checked here too, so that a stream without end cannot fill the disk first. */
async function spooled(chunks: AsyncIterable<Buffer>, pace: Pace): Promise<Source> {
  // Its size is not known until the end.
  await keepHeapSmall(LARGE_BYTES);
  const spool = new Spool();
  let lineBytes = 0;
  try {
    for await (const chunk of chunks) {
      spool.sink.write(chunk);
      pace.check();
      const newline = chunk.lastIndexOf(NEWLINE);
      lineBytes = newline < 0 ? lineBytes + chunk.length : chunk.length - newline - 1;
      if (lineBytes > MAX_RECORD_BYTES) throw tooLong("a line");
    }
    return spool.source();
  } catch (error) {
    spool.close();
    throw error;
  }
}

/** Copies, because a stream holds on to a chunk after the cursor has moved on. */
export function* copiedChunks(source: Source): Generator<Buffer> {
  for (const chunk of chunksOf(source.cursor(), 0, source.size)) yield Buffer.from(chunk);
}

async function* gunzipped(packed: Iterable<Buffer> | AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  const gunzip = createGunzip({ chunkSize: MIB / 4 });
  let size = 0;
  try {
    for await (const chunk of pipeline(packed, gunzip, () => {})) {
      size += chunk.length;
      if (size > Math.max(GZIP_FREE_BYTES, gunzip.bytesWritten * MAX_GZIP_RATIO)) {
        throw new CtxwinError(
          `the .gz expands to over ${MAX_GZIP_RATIO} times its size, which is the limit. If it is real, unpack it first.`,
        );
      }
      yield chunk;
    }
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    throw new CtxwinError(
      `the gzip data is damaged (${causeOf(error)}). "gzip -dc" recovers what comes before the damage.`,
    );
  }
}

async function readPipe(stream: Readable, pace: Pace): Promise<Input> {
  const rest = stream.iterator();
  let head = Buffer.alloc(0);
  while (head.length < GZIP_MAGIC.length) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    yield head;
    yield* rest;
  }
  const gzipped = isGzip(head);
  try {
    const source = await spooled(gzipped ? gunzipped(chunks()) : chunks(), pace);
    return { source, gzipped, stats: undefined, mode: PRIVATE_MODE };
  } finally {
    stream.destroy();
  }
}

export async function openInput(path: string, pace: Pace): Promise<Input> {
  if (path === STDIN || isStream(path))
    return unlessSignalled(readPipe(path === STDIN ? process.stdin : createReadStream(path), pace));
  if (statOf(path)?.isDirectory()) throw new NotATranscriptError("this is a directory. Name a file.");
  const fd = explained("cannot be read", "Check the path and its permissions.", () => openSync(path, "r"));
  const stats = fstatSync(fd);
  const file = fileSource(fd, stats.size);
  const gzipped = isGzip(file.cursor()(0, Math.min(file.size, GZIP_MAGIC.length)));
  const source = gzipped ? await spooled(gunzipped(copiedChunks(file)), pace).finally(file.close) : file;
  return { source, gzipped, stats, mode: (stats.mode & 0o666) | PRIVATE_MODE };
}
