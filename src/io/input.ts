import { closeSync, createReadStream, fstatSync, openSync, type Stats } from "node:fs";
import { CtxwinError, causeOf, explained, NotATranscriptError } from "../errors.js";
import { GZIP_FREE_BYTES, MAX_GZIP_RATIO, MIB } from "../limits.js";
import type { Pace } from "./pace.js";
import { chunksOf, fileSource, type Source } from "./source.js";
import { Spool } from "./spool.js";

export const STDIN = "-";
const PRIVATE_MODE = 0o600;

export interface Input {
  /** The content, unpacked if it was gzipped. */
  source: Source;
  gzipped: boolean;
  /** Absent for a pipe. */
  stats: Stats | undefined;
  /** For files made from this input, which are as private as it is. */
  mode: number;
}

async function spooled(chunks: AsyncIterable<Buffer>, check: (size: number) => void): Promise<Source> {
  const spool = new Spool();
  try {
    for await (const chunk of chunks) {
      spool.sink.write(chunk);
      check(spool.sink.size);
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

async function gunzip(packed: Source, pace: Pace): Promise<Source> {
  const [{ createGunzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
  const limit = Math.max(GZIP_FREE_BYTES, packed.size * MAX_GZIP_RATIO);
  try {
    return await spooled(
      pipeline(copiedChunks(packed), createGunzip({ chunkSize: MIB / 4 }), () => {}),
      (size) => {
        pace.check();
        if (size <= limit) return;
        throw new CtxwinError(
          `the .gz expands to over ${MAX_GZIP_RATIO} times its size, which is the limit. If it is real, unpack it first.`,
        );
      },
    );
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    throw new CtxwinError(
      `the gzip data is damaged (${causeOf(error)}). "gzip -dc" recovers what comes before the damage.`,
    );
  } finally {
    packed.close();
  }
}

async function openRaw(path: string, pace: Pace): Promise<Pick<Input, "source" | "stats">> {
  if (path === STDIN) return { source: await spooled(process.stdin, () => pace.check()), stats: undefined };
  const fd = explained("cannot be read", "Check the path and its permissions.", () => openSync(path, "r"));
  const stats = fstatSync(fd);
  if (stats.isFile()) return { source: fileSource(fd, stats.size), stats };
  if (!stats.isDirectory())
    return { source: await spooled(createReadStream("", { fd }), () => pace.check()), stats: undefined };
  closeSync(fd);
  throw new NotATranscriptError("this is a directory. Name a file.");
}

export async function openInput(path: string, pace: Pace): Promise<Input> {
  const { source, stats } = await openRaw(path, pace);
  const gzipped = source.size >= 2 && source.cursor()(0, 2).readUInt16BE() === 0x1f8b;
  const mode = ((stats?.mode ?? 0) & 0o666) | PRIVATE_MODE;
  return { source: gzipped ? await gunzip(source, pace) : source, gzipped, stats, mode };
}
