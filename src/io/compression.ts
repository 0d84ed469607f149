import { setImmediate } from "node:timers/promises";
import type { Gunzip } from "node:zlib";
import { CtxwinError, causeOf, NotATranscriptError } from "../errors.js";
import { MIB } from "../limits.js";
import { checkExpansion } from "./expansion.js";
import type { Source } from "./source.js";
import { isZstd, ZSTD_MAGIC_BYTES, zstdDecoder } from "./zstd.js";

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

export type Compression = "gzip" | "zstd";

/** Enough of a file's start to tell its packing. */
export const MAGIC_BYTES = ZSTD_MAGIC_BYTES;

export function compressionOf(head: Buffer): Compression | undefined {
  if (head[0] === 0x1f && head[1] === 0x8b) return "gzip";
  return isZstd(head) ? "zstd" : undefined;
}

const HEAD_BYTES = 264;
const unpackWith = (command: string): string => `Unpack it first with "${command}".`;
const EXPORT_ROWS = "Export its rows as JSON lines first";

/** `magic` matches the first bytes in hex. */
const OTHER_FILES = [
  { name: "packed with zstd inside another packing", magic: /^(?:28b52ffd|5.2a4d18)/, next: unpackWith("zstd -d") },
  { name: "packed with xz", magic: /^fd377a585a00/, next: unpackWith("xz -dk") },
  { name: "packed with bzip2", magic: /^425a683[1-9]/, next: unpackWith("bzip2 -dk") },
  { name: "packed with lz4", magic: /^04224d18/, next: unpackWith("lz4 -d") },
  { name: "packed with zip", magic: /^504b0[35]0[46]/, next: unpackWith("unzip") },
  { name: "packed with 7-Zip", magic: /^377abcaf271c/, next: unpackWith("7z x") },
  { name: "packed with tar", magic: /^.{514}7573746172(?:00|2020)/, next: unpackWith("tar -xf") },
  { name: "packed with gzip inside another packing", magic: /^1f8b/, next: unpackWith("gzip -dk") },
  {
    name: "a Parquet file",
    magic: /^50415231/,
    next: `${EXPORT_ROWS}, as with: duckdb -c "COPY (FROM 'in.parquet') TO 'out.jsonl'"`,
  },
  { name: "an Arrow file", magic: /^(?:4152524f5731|ffffffff.{8}10000000)/, next: `${EXPORT_ROWS}.` },
  { name: "an SQLite database", magic: /^53514c69746520666f726d6174203300/, next: `${EXPORT_ROWS}.` },
];

/** Refuses archives, databases and other binary formats. Call it on the content, after any gzip or zstd is undone. */
export function refuseBinaryFormats(source: Source, path: string): void {
  const head = source.cursor()(0, Math.min(source.size, HEAD_BYTES)).toString("hex");
  const found = OTHER_FILES.find(({ magic }) => magic.test(head));
  if (!found) return;
  // A search skips other archives, but one that is named like a transcript fails, or it would pass validation unread.
  throw new (/\.(?:jsonl?|ndjson)(?:\.\w+)*$/i.test(path) ? CtxwinError : NotATranscriptError)(
    `this is ${found.name}, which ctxwin does not read. ${found.next}`,
  );
}

export async function unzstd(packed: Chunks, keep: (chunk: Buffer) => void): Promise<void> {
  const decode = zstdDecoder(keep);
  for await (const chunk of packed) {
    decode(chunk);
    // Lets a signal through.
    await setImmediate();
  }
  decode();
}

/** zlib silently stops at NUL padding between gzip members, so a new stream is started after each run of padding. */
export async function gunzip(packed: Chunks, keep: (chunk: Buffer) => void): Promise<void> {
  const { createGunzip } = await import("node:zlib");
  let stream: Gunzip | undefined;
  let [earlierBytes, size] = [0, 0];

  function onData(this: Gunzip, chunk: Buffer): void {
    size += chunk.length;
    try {
      checkExpansion(".gz", earlierBytes + this.bytesWritten, size);
      keep(chunk);
    } catch (error) {
      this.destroy(error as Error);
    }
  }

  try {
    for await (let rest of packed) {
      while (rest.length > 0) {
        const start = stream ? 0 : rest.findIndex((byte) => byte !== 0);
        if (start < 0) break;
        stream ??= createGunzip({ chunkSize: MIB / 4 }).on("data", onData);
        rest = await feed(stream, rest.subarray(start));
        if (rest.length === 0) break;
        await finish(stream);
        earlierBytes += stream.bytesWritten;
        stream = undefined;
      }
    }
    if (stream) await finish(stream);
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith("Z_")) throw error;
    throw new CtxwinError(
      `the gzip data is damaged (${causeOf(error)}). "gzip -dc" recovers what comes before the damage.`,
    );
  }
}

/** Gives the bytes that the stream left unread. */
function feed(stream: Gunzip, bytes: Buffer): Promise<Buffer> {
  const before = stream.bytesWritten;
  return new Promise((done, fail) => {
    stream.once("error", fail).write(bytes, () => {
      if (stream.errored) return;
      stream.off("error", fail);
      done(bytes.subarray(stream.bytesWritten - before));
    });
  });
}

async function finish(stream: Gunzip): Promise<void> {
  await (await import("node:stream/promises")).finished(stream.end());
}
