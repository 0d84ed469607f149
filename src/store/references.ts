import { lstatSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { up as findUp } from "empathic/find";
import { isExpected, NotATranscriptError } from "../errors.js";
import { openInput } from "../io/input.js";
import { isGone, realTarget, statOf } from "../io/paths.js";
import { Progress } from "../io/progress.js";
import { CHUNK_BYTES, type Source, sliceOf } from "../io/source.js";
import { TEMP_PREFIX } from "../io/staged-file.js";
import { runTool } from "../io/system-tools.js";
import { detached } from "../text.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import { isStore } from "./locate.js";
import type { UndoIndex } from "./undo-index.js";
import { undo } from "./undo-reader.js";

// Finds the spills and undo records that a file needs. It searches bytes, so the file's name and format do not matter.

/** Matches a spill's name. For speed it starts at the dot, which is rare, and looks behind for the digits. */
const SPILL_MENTION = /\.(?<=([0-9a-f]{12,64})\.)[a-z0-9]{2,5}/g;
const MAX_NAME_BYTES = 70;
const HEAD_BYTES = 8192;
/** Binary files that hold no transcripts: images, sound, video, PDF, fonts, programs and Finder's settings. */
const HARMLESS =
  /^(?:89504e47|ffd8ff|47494638|52494646|00000100|494433|.{8}66747970|25504446|774f46|7f454c46|cffaedfe|cafebabe|0000000142756431)/;
const NOT_TEXT = /[^\t-\r -\xff]|^-----BEGIN (?:PGP MESSAGE|AGE)/;
/** A file that starts like JSON is searched even if it has NULs, which a crash can leave in a log. */
const JSON_START = /^(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*\{)/;
const PATHS_PER_COMMAND = 200;
const NOT_SEARCHED = ["node_modules", ".git"];

/** The names of spill files in a text. */
export function spillsNamedIn(source: Source): Set<string> {
  const names = new Set<string>();
  const read = source.cursor();
  for (let at = 0; at < source.size; at += CHUNK_BYTES - MAX_NAME_BYTES) {
    const text = read(at, Math.min(source.size, at + CHUNK_BYTES)).toString("latin1");
    // The copy keeps a name from holding on to the whole chunk.
    for (const [extension, digits] of text.matchAll(SPILL_MENTION)) names.add(detached(digits + extension));
  }
  return names;
}

/** Whether a file could hold a transcript that a search of its bytes would miss, as an archive or a database can. */
export function isOpaque(source: Source): boolean {
  const head = source.cursor()(0, Math.min(source.size, HEAD_BYTES));
  // Terminal logs have bells, backspaces and escapes.
  const text = Buffer.from(head.filter((byte) => ![0x07, 0x08, 0x1b].includes(byte))).toString("latin1");
  return NOT_TEXT.test(text) && !JSON_START.test(text) && !HARMLESS.test(head.toString("hex", 0, 8));
}

/** The records and spills needed to undo every run on a file. */
export interface Chain {
  records: Set<string>;
  /** The spills that the file names, or that it named before a run. */
  spills: Set<string>;
  /** How much of the file, from its start, is the output of runs. */
  coveredBytes: number;
}

/** Undoes the runs one after another in temporary copies, since only a run's input shows the run before it. */
export async function chainOf(source: Source, index: UndoIndex): Promise<Chain> {
  const chain: Chain = { records: new Set(), spills: new Set(), coveredBytes: 0 };
  /** Gives the length of the longest output that `version` starts with. */
  const follow = async (version: Source): Promise<number> => {
    const matches = [...index.grownMatches(version), ...index.matches(version, [version.size])];
    for (const { records } of matches.toReversed()) {
      for (const record of records) {
        if (chain.records.has(record)) continue;
        chain.records.add(record);
        const { summary, restored } = await undo(record, version, new Progress());
        try {
          restored.sink.copy(version.cursor(), summary.output.bytes, version.size);
          const earlier = restored.source();
          for (const name of spillsNamedIn(earlier)) chain.spills.add(name);
          await follow(earlier);
        } finally {
          restored.close();
        }
      }
    }
    return matches.at(-1)?.bytes ?? 0;
  };
  // Outputs may have been joined with `cat`.
  for (let bytes = await follow(source); bytes > 0; bytes = await follow(sliceOf(source, chain.coveredBytes)))
    chain.coveredBytes += bytes;
  for (const name of spillsNamedIn(source)) chain.spills.add(name);
  return chain;
}

/** Every file below the folders, through links too, but not a store's own. A folder that cannot be listed counts as a file. */
export function filesBelow(roots: readonly string[]): string[] {
  const [folders, files] = [new Set(roots), new Set<string>()];
  for (const folder of folders) {
    const holdsSpills = isStore(folder);
    const isOwn = (name: string): boolean =>
      name.startsWith(TEMP_PREFIX) || /\.(?:undo|ctxwin-aside)$/.test(name) || (holdsSpills && SPILL_NAME.test(name));
    try {
      for (const name of readdirSync(folder).filter((each) => !isOwn(each) && !NOT_SEARCHED.includes(each))) {
        const path = join(folder, name);
        const stats = statOf(path);
        if (stats?.isDirectory()) folders.add(realTarget(path));
        else if (stats?.isFile() ?? true) files.add(path);
      }
    } catch (error) {
      if (!isExpected(error)) throw error;
      if (!isGone(error)) files.add(folder);
    }
  }
  return [...files];
}

/** Those of the paths below `root` that git could bring back. Where git gives no answer, that is all of them. */
export function inGitHistory(root: string, paths: readonly string[]): string[] {
  if (!findUp(".git", { cwd: root })) return [];
  const known: string[] = [];
  for (let at = 0; at < paths.length; at += PATHS_PER_COMMAND) {
    const batch = paths.slice(at, at + PATHS_PER_COMMAND);
    const git = runTool("git", ["-C", root, "--literal-pathspecs", "rev-list", "--all", "--objects", "--", ...batch]);
    // Each line is an object's hash and its path in the repository.
    const names = new Set(git?.output.split("\n").map((line) => basename(line.slice(line.indexOf(" ") + 1))));
    known.push(...batch.filter((path) => git?.status !== 0 || names.has(basename(path))));
  }
  return known;
}

/** The files that could not be searched, and so may need anything. */
export interface Unsearched {
  unread: string[];
  opaque: string[];
}

/** Runs `use` on the content of each file. */
export async function readEach(
  paths: Iterable<string>,
  use: (source: Source, path: string) => Promise<void> | void,
): Promise<Unsearched> {
  const unsearched: Unsearched = { unread: [], opaque: [] };
  for (const path of paths) {
    try {
      const { source } = await openInput(path, new Progress());
      try {
        if (isOpaque(source)) unsearched.opaque.push(path);
        else await use(source, path);
      } finally {
        source.close();
      }
    } catch (error) {
      if (!isExpected(error)) throw error;
      // A link to nothing needs nothing, but a file that has just gone may have been moved.
      if (isGone(error.cause) && lstatSync(path, { throwIfNoEntry: false })) continue;
      unsearched[error instanceof NotATranscriptError ? "opaque" : "unread"].push(path);
    }
  }
  return unsearched;
}
