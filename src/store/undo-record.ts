import { hash } from "node:crypto";
import { existsSync, fstatSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { CtxwinError } from "../errors.js";
import type { Sink } from "../io/sink.js";
import { fileSource, type Source } from "../io/source.js";
import { asObject, tryParse } from "../json/value.js";

// The layout of an undo record, which docs/store.md describes. Every later release must still read it.

export const UNDO_FOLDER = "undo";
const UNDO_VERSION = 2;
export const UNDO_HEADER = `ctxwin-undo ${UNDO_VERSION}\n`;
const RECORD_NAME = /^(\d+)-([0-9a-f]{16})-[0-9a-f]{16}\.undo$/;
const NAME_HASH_DIGITS = 16;
const MAX_HEADER_BYTES = 32;
const FOOTER_BYTES = 17;

export interface Fingerprint {
  path: string;
  bytes: number;
  sha256: string;
}

export interface UndoSummary {
  input: Fingerprint;
  output: Fingerprint;
  /** Where the entries of each round of rewriting end. They are undone last round first. */
  rounds: number[];
  spills: string[];
  /** The id that a fork was given. */
  sessionId?: string;
  /** Set where `restore` only gave an earlier run's output another id or place. It is undone together with that run. */
  relabelled?: boolean;
  /** Where the store lay, which shows where the output is once their folder has moved. Older records lack it. */
  store?: string;
}

/** What a record's name tells, so that `restore` can choose one without opening any. */
interface UndoListing {
  path: string;
  outputBytes: number;
  outputHash: string;
}

export function damaged(path: string): CtxwinError {
  return new CtxwinError(
    `the undo record ${path} has been altered or cut short, so nothing was changed. Put back an intact copy of it.`,
  );
}

export const shortHash = (sha256: string): string => sha256.slice(0, NAME_HASH_DIGITS);

export function recordName({ input, output }: UndoSummary): string {
  return `${output.bytes}-${shortHash(output.sha256)}-${shortHash(hash("sha256", input.sha256 + output.path))}.undo`;
}

export function writeSummary(sink: Sink, summary: UndoSummary): void {
  const start = sink.size;
  const json = JSON.stringify(summary);
  sink.write(`${json}\n${hash("sha256", json)}\n${String(start).padStart(FOOTER_BYTES - 1, "0")}\n`);
}

export function listRecords(store: string): UndoListing[] {
  const folder = join(store, UNDO_FOLDER);
  return (existsSync(folder) ? readdirSync(folder) : []).sort().flatMap((name) => {
    const [, bytes, outputHash] = RECORD_NAME.exec(name) ?? [];
    return outputHash ? [{ path: join(folder, name), outputBytes: Number(bytes), outputHash }] : [];
  });
}

/** Runs `use` on a record whose frame and summary are sound. */
export async function withRecord<Value>(
  path: string,
  use: (summary: UndoSummary, source: Source, version: number) => Value | Promise<Value>,
): Promise<Value> {
  const fd = openSync(path, "r");
  const source = fileSource(fd, fstatSync(fd).size);
  try {
    const version = readVersion(path, source);
    return await use(readSummary(path, source), source, version);
  } finally {
    source.close();
  }
}

function readVersion(path: string, source: Source): number {
  const head = source.cursor()(0, Math.min(source.size, MAX_HEADER_BYTES)).toString("latin1");
  const version = Number(/^ctxwin-undo ([1-9]\d*)\n/.exec(head)?.[1]);
  if (version > UNDO_VERSION)
    throw new CtxwinError(`the undo record ${path} is from a newer ctxwin. Upgrade to use it.`);
  if (!version || source.size < UNDO_HEADER.length + FOOTER_BYTES) throw damaged(path);
  return version;
}

function readSummary(path: string, source: Source): UndoSummary {
  const read = source.cursor();
  const footer = source.size - FOOTER_BYTES;
  const start = Number(/^(\d+)\n$/.exec(read(footer, source.size).toString("latin1"))?.[1]);
  if (!(start < footer)) throw damaged(path);
  const [json = "", checksum] = read(start, footer).toString().split("\n");
  if (hash("sha256", json) !== checksum) throw damaged(path);
  return asObject(tryParse(json)) as unknown as UndoSummary;
}
