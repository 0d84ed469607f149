import { fstatSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { explained } from "../errors.js";
import { isStream, nearestExisting, realTarget, statOf } from "./paths.js";
import { unlessSignalled } from "./progress.js";
import { append, Sink } from "./sink.js";
import { chunksOf, type Source } from "./source.js";
import { Spool } from "./spool.js";
import { type Guard, StagedFile } from "./staged-file.js";

export const STDOUT = "-";

/** Where a transcript goes. Nothing shows there until `commit`, so a failed run leaves nothing. */
export interface Output {
  readonly sink: Sink;
  /** Writes out the last bytes, so that a full disk fails here and not in `commit`. Gives the size on disk. */
  finish(): Promise<number>;
  /** `path` may differ from the planned one in its last part. Stdout can be committed to again and again. */
  commit(path: string): Promise<void>;
  close(): void;
}

const guardFor =
  (path: string): Guard =>
  (operation) =>
    explained(`cannot write ${path}`, "Check the permissions and free space there, or write elsewhere.", operation);

export async function writeToStdout(bytes: Buffer): Promise<void> {
  // When stdout is a file, Node ignores a partial write, so a full disk would silently cut the output short.
  const stdout = fstatSync(1);
  if (stdout.isFile() || (stdout.isCharacterDevice() && !process.stdout.isTTY))
    return guardFor("to stdout")(() => append(1, bytes));
  return new Promise((done, fail) => process.stdout.write(bytes, (error) => (error ? fail(error) : done())));
}

async function writeToStream(path: string, source: Source): Promise<void> {
  // Each chunk is written before the next is read, so none needs copying.
  const chunks = chunksOf(source.cursor(), 0, source.size);
  if (path !== STDOUT) return (await import("node:fs/promises")).writeFile(path, chunks);
  for (const chunk of chunks) await writeToStdout(chunk);
}

export function nullOutput(): Output {
  const sink = new Sink();
  return { sink, finish: async () => sink.size, commit: async () => {}, close() {} };
}

/** For stdout, and for devices and pipes, which a rename would replace. */
function streamOutput(): Output {
  const spool = new Spool();
  return {
    sink: spool.sink,
    finish: async () => 0,
    commit: (path) => unlessSignalled(writeToStream(path, spool.source())).finally(() => spool.close()),
    close: () => spool.close(),
  };
}

interface FileOptions {
  mode: number;
  gzip: boolean;
  /** The input, where the output takes its place. */
  replacing?: Stats;
}

/** Copies each chunk, because a stream keeps it after the cursor has reused its buffer. */
function* copiedChunks(source: Source): Generator<Buffer> {
  for (const chunk of chunksOf(source.cursor(), 0, source.size)) yield Buffer.from(chunk);
}

/**
 * The owner and mode for a file that is overwritten. It keeps its own, less the access of anyone whom `mode` does not
 * let read.
 */
function overwritten(path: string, mode: number): Stats | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  if (!(mode & 0o040)) stats.mode &= ~0o070;
  if (!(mode & 0o004)) stats.mode &= ~0o007;
  return stats;
}

function fileOutput(planned: string, { mode, gzip, replacing }: FileOptions): Output {
  const directory = dirname(realTarget(planned));
  const like = replacing ?? overwritten(planned, mode);
  // The temporary file is no more readable than the finished one.
  const file = new StagedFile(() => nearestExisting(directory), mode & (like?.mode ?? mode), guardFor(planned));
  const spool = gzip ? new Spool() : undefined;
  return {
    sink: (spool ?? file).sink,
    async finish() {
      if (spool) {
        const [{ createGzip }, { pipeline }] = await Promise.all([import("node:zlib"), import("node:stream")]);
        for await (const chunk of pipeline(copiedChunks(spool.source()), createGzip(), () => {}))
          file.sink.write(chunk);
      }
      // An edit in place keeps the file's time, because session pickers and --older-than treat that as its last use.
      file.finish({ durable: replacing !== undefined, like, dated: replacing });
      return file.sink.size;
    },
    commit: async (path) => file.commit(realTarget(path), replacing !== undefined),
    close() {
      spool?.close();
      file.close();
    },
  };
}

export function openOutput(path: string, options: FileOptions): Output {
  return path === STDOUT || isStream(path) ? streamOutput() : fileOutput(path, options);
}

/** Writes a whole file at once, such as a report. */
export async function writeText(path: string, text: string, mode: number): Promise<void> {
  const output = openOutput(path, { mode, gzip: false });
  try {
    output.sink.write(Buffer.from(text));
    await output.finish();
    await output.commit(path);
  } finally {
    output.close();
  }
}
