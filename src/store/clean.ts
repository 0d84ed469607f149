import { lstatSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sumOf } from "../collections.js";
import { TEMP_PREFIX } from "../io/staged-file.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import { isSpill } from "./locate.js";
import { listRecords, withRecord } from "./undo-record.js";

/** A run in progress may be slow, but not this slow. */
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

export interface Cleaned {
  store: string;
  undoRecords: number;
  spills: number;
  bytes: number;
}

/** Removes undo records from before `cutoff`, the spills that no newer run uses, and what killed runs left. */
export async function cleanStore(store: string, cutoff: number, dryRun: boolean): Promise<Cleaned> {
  const olderThan =
    (time: number) =>
    (path: string): boolean =>
      (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? time) < time;
  const isOld = olderThan(cutoff);
  const records = listRecords(store).map(({ path }) => path);
  const oldRecords = new Set(records.filter(isOld));

  const used = new Set<string>();
  for (const path of records) {
    if (!oldRecords.has(path)) for (const name of await withRecord(path, ({ spills }) => spills)) used.add(name);
  }
  const pathsIn = (folder: string, test: (name: string) => boolean): string[] =>
    readdirSync(folder)
      .filter(test)
      .map((name) => join(folder, name));
  // A folder given as --spill-dir may hold the user's own files, whose names look the same.
  const spills = pathsIn(store, (name) => SPILL_NAME.test(name) && !used.has(name))
    .filter(isOld)
    .filter((path) => lstatSync(path).isFile() && isSpill(basename(path), readFileSync(path)));
  // Half an output lies beside the store.
  const abandoned = [store, dirname(store)]
    .flatMap((folder) => pathsIn(folder, (name) => name.startsWith(TEMP_PREFIX)))
    .filter(olderThan(Math.min(cutoff, Date.now() - ABANDONED_AFTER_MS)));

  const bytes = sumOf([...oldRecords, ...spills], (path) => lstatSync(path).size);
  if (!dryRun)
    for (const path of [...oldRecords, ...spills, ...abandoned]) rmSync(path, { recursive: true, force: true });
  return { store, undoRecords: oldRecords.size, spills: spills.length, bytes };
}
