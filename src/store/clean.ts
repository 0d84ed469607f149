import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, readdirSync, renameSync, rmSync, type Stats, unlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sumOf } from "../collections.js";
import { isExpected } from "../errors.js";
import { isGone, readPlain } from "../io/paths.js";
import { TEMP_PREFIX } from "../io/staged-file.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import { isSpill } from "./locate.js";
import { listRecords, UNDO_FOLDER, withRecord } from "./undo-record.js";

// Cleaning takes no lock, since a killed process would leave one behind. It is safe beside a run because of the order
// of steps. A run publishes its undo record, and then adds any missing spills. `clean` renames files aside, and then
// checks the records again. Whichever comes second sees the other's work.

/** A temp file this old was left by a killed run, since no run takes this long. */
export const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;
const ASIDE = /\.[0-9a-f]{8}\.ctxwin-aside$/;

export interface Cleaned {
  store: string;
  undoRecords: number;
  spills: number;
  bytes: number;
  /** Newer records that cannot be read. They may use any spill, so all were kept. */
  unreadRecords?: string[];
  /** The paths of the records and spills that went. */
  removed: string[];
}

/** The only records and spills that may be removed. */
export interface Unneeded {
  records: ReadonlySet<string>;
  /** By name. */
  spills: ReadonlySet<string>;
}

type Removed = { path: string; bytes: number };

const statsOf = (path: string): Stats | undefined => lstatSync(path, { throwIfNoEntry: false });
const isOlder = (path: string, time: number): boolean => (statsOf(path)?.mtimeMs ?? time) < time;

const pathsIn = (folder: string, test: (name: string) => boolean): string[] =>
  (existsSync(folder) ? readdirSync(folder) : []).filter(test).map((name) => join(folder, name));

/** False if another `clean` has taken the file. */
function attempt(operation: () => void): boolean {
  try {
    operation();
    return true;
  } catch (error) {
    if (!isGone(error)) throw error;
    return false;
  }
}

function putBack(aside: string): void {
  const path = aside.replace(ASIDE, "");
  attempt(() => (existsSync(path) ? unlinkSync(aside) : renameSync(aside, path)));
}

/** Removes the files that are still old once set aside, and that `lookAgain` does not name. */
async function remove(
  paths: readonly string[],
  cutoff: number,
  lookAgain?: () => Promise<(name: string) => boolean>,
): Promise<Removed[]> {
  const suffix = `.${randomUUID().slice(0, 8)}.ctxwin-aside`;
  try {
    const taken = paths.filter((path) => attempt(() => renameSync(path, path + suffix)));
    const isUsed = taken.length > 0 ? await lookAgain?.() : undefined;
    return taken.flatMap((path) => {
      const stats = statsOf(path + suffix);
      const goes = stats && stats.mtimeMs < cutoff && !isUsed?.(basename(path));
      return goes && attempt(() => unlinkSync(path + suffix)) ? [{ path, bytes: stats.size }] : [];
    });
  } finally {
    for (const aside of paths.map((path) => path + suffix).filter(existsSync)) putBack(aside);
  }
}

/** Gives a test for whether any of the records may use a spill. Those that cannot be read are added to `unread`. */
async function usedBy(records: readonly string[], unread: Set<string>): Promise<(name: string) => boolean> {
  const used = new Set<string>();
  for (const path of records) {
    try {
      for (const name of await withRecord(path, ({ spills }) => spills)) used.add(name);
    } catch (error) {
      if (!isExpected(error)) throw error;
      if (!isGone(error)) unread.add(path);
    }
  }
  return (name) => unread.size > 0 || used.has(name);
}

/** Puts back the files that a killed `clean` had renamed aside. Call it before cleaning. */
export function recoverStore(store: string): void {
  for (const folder of [store, join(store, UNDO_FOLDER)])
    for (const aside of pathsIn(folder, (name) => ASIDE.test(name))) putBack(aside);
}

/** Removes undo records from before `cutoff`, the spills that no newer run uses, and what killed runs left. */
export async function cleanStore(store: string, cutoff: number, dryRun: boolean, only?: Unneeded): Promise<Cleaned> {
  const records = (): string[] => listRecords(store).map(({ path }) => path);
  const isOld = (path: string): boolean => isOlder(path, cutoff);
  const free: typeof remove = dryRun
    ? async (paths) => paths.map((path) => ({ path, bytes: statsOf(path)?.size ?? 0 }))
    : remove;
  const goes = (record: string): boolean => isOld(record) && (only?.records.has(record) ?? true);

  const freedRecords = await free(records().filter(goes), cutoff);
  const unread = new Set<string>();
  const isUsed = await usedBy(
    records().filter((path) => !goes(path)),
    unread,
  );
  const isUnused = (name: string): boolean =>
    SPILL_NAME.test(name) && !isUsed(name) && (only?.spills.has(name) ?? true);
  const unused = pathsIn(store, isUnused).filter((path) => {
    // A folder given as --spill-dir may hold the user's own files, whose names look the same.
    const content = isOld(path) && readPlain(path);
    return content && isSpill(basename(path), content);
  });
  const freedSpills = await free(unused, cutoff, () => usedBy(records(), unread));

  // A killed run may have left its temp output beside the store too.
  const abandoned = (dryRun ? [] : [store, dirname(store)])
    .flatMap((folder) => pathsIn(folder, (name) => name.startsWith(TEMP_PREFIX)))
    .filter((path) => isOlder(path, Math.min(cutoff, Date.now() - ABANDONED_AFTER_MS)));
  for (const path of abandoned) attempt(() => rmSync(path, { recursive: true, force: true }));

  const removed = [...freedRecords, ...freedSpills];
  return {
    store,
    undoRecords: freedRecords.length,
    spills: freedSpills.length,
    bytes: sumOf(removed, ({ bytes }) => bytes),
    removed: removed.map(({ path }) => path),
    unreadRecords: unread.size > 0 ? [...unread] : undefined,
  };
}
