import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ensure, pushTo } from "../collections.js";
import { explained } from "../errors.js";
import { STDOUT } from "../io/output.js";
import { isInside } from "../io/paths.js";
import { chunksOf, type Source } from "../io/source.js";
import { listRecords, shortHash, type UndoSummary, withRecord } from "./undo-record.js";

/**
 * Matches where an output could end and appended text begin: at a line break, at a closing bracket that JSON does not
 * continue from, or in the white space after a record. It is tested on the output's last bytes plus one.
 */
const OUTPUT_BOUNDARY = /(?:[\r\n].?|[}\]][^,}\]"\\]|(?:^|[}\]\r\n])[ \t]+.)$/s;
const BOUNDARY_BYTES = 32;

/** A run, as its undo record tells of it. */
export interface Run extends Pick<UndoSummary, "input" | "output" | "sessionId" | "relabelled"> {
  record: string;
  /** Where the output is if it was moved or copied together with its store. */
  movedPath: string;
  /** When the record was written, unless it has been copied since. */
  time: number;
}

/** The runs that gave one and the same output. Thousands of files can share one. */
export interface Runs {
  all: Run[];
  /** The runs by output path, original or moved. A file at such a path needs no further evidence. */
  byPath: Map<string, Run[]>;
  /** Why a record could not be read. */
  failure?: unknown;
}

export interface Match {
  /** The length of the output. */
  bytes: number;
  records: readonly string[];
  runs(): Promise<Runs>;
}

function movedPathOf({ output, store }: UndoSummary, record: string): string {
  const folder = dirname(dirname(dirname(record)));
  if (output.path === STDOUT || (store === undefined && isInside(output.path, folder))) return output.path;
  return join(folder, relative(dirname(store ?? output.path), output.path));
}

async function readRuns(records: readonly string[]): Promise<Runs> {
  const runs: Runs = { all: [], byPath: new Map() };
  for (const record of records) {
    try {
      const summary = await withRecord(record, (summary) => summary);
      const { input, output, sessionId, relabelled } = summary;
      const movedPath = movedPathOf(summary, record);
      const run = { input, output, sessionId, relabelled, record, movedPath, time: statSync(record).mtimeMs };
      runs.all.push(run);
      for (const path of new Set([output.path, movedPath])) if (path !== STDOUT) pushTo(runs.byPath, path, run);
    } catch (error) {
      runs.failure ??= error;
    }
  }
  return runs;
}

/** An index of a store's undo records by their output. It is built once, and serves all the files of a command. */
export class UndoIndex {
  readonly store: string;
  /** Record paths by the output's length, in rising order, and then by its hash. */
  readonly #outputs = new Map<number, Map<string, string[]>>();
  readonly #runs = new Map<readonly string[], Promise<Runs>>();
  #stdoutLengths: Promise<number[]> | undefined;

  /** With several stores in one index, a file is read once for all of them. */
  constructor(stores: string | readonly string[]) {
    this.store = [stores].flat().join(", ");
    const listings = [stores]
      .flat()
      .flatMap((each) => explained(`cannot read the store ${each}`, "Check its permissions.", () => listRecords(each)));
    for (const { path, outputBytes, outputHash } of listings.sort((a, b) => a.outputBytes - b.outputBytes)) {
      const byHash = ensure(this.#outputs, outputBytes, () => new Map<string, string[]>());
      pushTo(byHash, outputHash, path);
    }
  }

  /** The outputs that `source` starts with, among those of the given lengths, which must rise. */
  matches(source: Source, lengths: Iterable<number>): Match[] {
    return [...this.#matches(source, lengths)].map(([bytes, records]) => ({
      bytes,
      records,
      runs: () => ensure(this.#runs, records, () => readRuns(records)),
    }));
  }

  /** The outputs that `source` starts with and is longer than. */
  grownMatches(source: Source): Match[] {
    return this.matches(source, this.#boundariesIn(source));
  }

  /** Every record whose output is `source` or a start of it, the longest first. None is opened. */
  recordsFor(source: Source): string[] {
    const matches = [...this.#matches(source, [...this.#boundariesIn(source), source.size])];
    return matches.reverse().flatMap(([, records]) => records);
  }

  /** The lengths of the outputs that went to stdout, in rising order. This opens every record, once. */
  stdoutLengths(): Promise<number[]> {
    this.#stdoutLengths ??= readRuns([...this.#outputs.values()].flatMap((byHash) => [...byHash.values()].flat())).then(
      ({ all }) => [...new Set(all.flatMap(({ output }) => (output.path === STDOUT && output.bytes) || []))],
    );
    return this.#stdoutLengths;
  }

  *#matches(source: Source, lengths: Iterable<number>): Generator<[bytes: number, records: string[]]> {
    const hash = createHash("sha256");
    const read = source.cursor();
    let hashed = 0;
    for (const bytes of lengths) {
      const byHash = this.#outputs.get(bytes);
      if (!byHash) continue;
      for (const chunk of chunksOf(read, hashed, bytes)) hash.update(chunk);
      hashed = bytes;
      const records = byHash.get(shortHash(hash.copy().digest("hex")));
      if (records) yield [bytes, records];
    }
  }

  /**
   * The output lengths at which `source` could have been appended to. Zero is left out, since it would match every
   * file.
   */
  *#boundariesIn(source: Source): Generator<number> {
    const read = source.cursor();
    for (const bytes of this.#outputs.keys()) {
      if (bytes >= source.size) return;
      if (bytes > 0 && OUTPUT_BOUNDARY.test(read(Math.max(0, bytes - BOUNDARY_BYTES), bytes + 1).toString("latin1")))
        yield bytes;
    }
  }
}

/** Whether `source` is exactly the output of a run. */
export function hasRecord(source: Source, indexes: readonly UndoIndex[]): boolean {
  return indexes.some((index) => index.matches(source, [source.size]).length > 0);
}
