import { basename, dirname, resolve } from "node:path";
import { AGENTS } from "../agents/index.js";
import { CtxwinError, causeOf, isExpected, isSystemError } from "../errors.js";
import { findStores } from "../io/find-files.js";
import { isInside, realTarget, statOf } from "../io/paths.js";
import { jsonText } from "../report/index.js";
import { formatBytes } from "../report/numbers.js";
import { REPORT_VERSION } from "../report/types.js";
import { type Cleaned, cleanStore, recoverStore } from "../store/clean.js";
import { isStore } from "../store/locate.js";
import { filesBelow, readEach, spillsNamedIn } from "../store/references.js";
import { UndoIndex } from "../store/undo-index.js";
import { listRecords } from "../store/undo-record.js";
import { findUnneeded, type Scope } from "../store/unreferenced.js";
import { plural, printable } from "../text.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import type { Flags } from "./flags.js";
import { findConfig, loadOptions } from "./options.js";
import { print, printError } from "./print.js";

/** One folder's failure stops no other. They are thrown together at the end. */
type Failures = CtxwinError[];

function storesBelow(path: string, failures: Failures): string[] {
  const { stores, unread } = findStores(path);
  for (const folder of unread)
    failures.push(new CtxwinError(`${folder} cannot be searched for stores. Check its permissions.`));
  // Several links may lead to one store.
  return [...new Map(stores.map((store) => [realTarget(store), store])).values()];
}

/**
 * Where to look for transcripts. Inside a client's folder that is all its folders, since it moves sessions among them.
 */
function scopeOf(folder: string, stores: readonly string[]): Scope {
  const own = realTarget(folder);
  const clients = AGENTS.map((agent) => agent.search(undefined).map(({ root }) => realTarget(root)));
  const roots = [own, ...clients.filter((folders) => folders.some((root) => isInside(own, root))).flat()];
  const index = (): UndoIndex => {
    const all = [...stores, ...roots.flatMap((root) => findStores(root).stores)];
    // The first path to a store is the one under which it is cleaned.
    return new UndoIndex([...new Map(all.toReversed().map((store) => [realTarget(store), store])).values()]);
  };
  return { roots, index };
}

/** For each store, how many transcripts have a pointer to, or would be restored by, something that went. */
async function countDependants(cleaned: readonly Cleaned[], index: UndoIndex, scope: Scope): Promise<number[]> {
  const counts = cleaned.map(() => 0);
  const gone = cleaned.map(({ removed }) => new Set(removed.map((path) => basename(path))));
  await readEach(gone.some(({ size }) => size > 0) ? filesBelow(scope.roots) : [], (source, path) => {
    const needs = [...spillsNamedIn(source), ...index.recordsFor(source).map((record) => basename(record))];
    // Stores of different folders can hold the same spill, and a transcript uses the nearest.
    const hit = cleaned.flatMap((_, each) => (needs.some((name) => gone[each]?.has(name)) ? [each] : []));
    const nearest = hit.findLast((each) => isInside(path, realTarget(dirname(cleaned[each]?.store ?? "")))) ?? hit[0];
    if (nearest !== undefined) counts[nearest] = (counts[nearest] ?? 0) + 1;
  });
  return counts;
}

function linesFor({ store, undoRecords, spills, bytes }: Cleaned, dependants: number, dryRun: boolean): string[] {
  const removed = `${dryRun ? "Would remove" : "Removed"} ${plural(undoRecords, "undo record")} and ${plural(spills, "spill file")} (${formatBytes(bytes)}) from ${printable(store)}`;
  const loss = dryRun ? "would lose the way back to what was cut" : "lost the way back to what was cut";
  const warning = `  ${plural(dependants, "transcript")} still ${dependants === 1 ? "points" : "point"} at these, and ${loss}. --unreferenced keeps what is in use.`;
  return dependants > 0 ? [removed, warning] : [removed];
}

export async function clean(named: string | undefined, flags: Flags): Promise<void> {
  const { olderThan, unreferenced, dryRun = false } = flags;
  if (olderThan === undefined && !unreferenced)
    throw new CtxwinError("say what to remove: --unreferenced, or --older-than with an age such as 30d.");
  const path = resolve(named ?? (await loadOptions(findConfig(flags), flags)).common.spillDir ?? STORE_NAME);
  if (!statOf(path)?.isDirectory())
    throw new CtxwinError(
      `there is no store at ${path}. Name a ${STORE_NAME} folder, or a folder above some, such as the one where an agent keeps its sessions.`,
    );
  const failures: Failures = [];
  /** Gives the results for the stores on which `work` did not fail. */
  const onEach = async <Value>(
    stores: readonly string[],
    work: (store: string) => Value | Promise<Value>,
  ): Promise<Value[]> => {
    const values: Value[] = [];
    for (const store of stores) {
      try {
        values.push(await work(store));
      } catch (error) {
        if (!isExpected(error)) throw error;
        if (!isSystemError(error)) failures.push(error);
        else
          failures.push(
            new CtxwinError(
              `cannot clean ${store}: ${causeOf(error)}. Check the permissions of ${error.path ?? store}.`,
            ),
          );
      }
    }
    return values;
  };

  const cutoff = Date.now() - (olderThan ?? 0);
  const isOneStore = isStore(path) || listRecords(path).length > 0;
  const found = isOneStore ? [path] : storesBelow(path, failures);
  const stores = await onEach(found, (store) => {
    // Listing the records makes an unreadable store fail here, before it can fail the search of all stores.
    listRecords(store);
    if (!dryRun) recoverStore(store);
    return store;
  });
  // Listed before anything goes, to tell afterwards which transcripts the records were for.
  const index = new UndoIndex(stores);
  const scope = scopeOf(isOneStore ? dirname(path) : path, stores);
  const unneeded = unreferenced ? await findUnneeded(stores, scope) : undefined;
  for (const file of unneeded?.unread ?? []) {
    failures.push(
      new CtxwinError(
        `${file} or its undo record cannot be read, so everything was kept. Mend it, or move it out of ${scope.roots[0]}.`,
      ),
    );
  }
  const [opaque, ...more] = unneeded?.opaque ?? [];
  if (opaque !== undefined) {
    const files = more.length > 0 ? `${opaque} and ${plural(more.length, "other file")}` : opaque;
    printError(
      `everything was kept, since ${files} may hold compacted transcripts in a form that cannot be searched. Clean a folder without archives or databases, or use --older-than alone.`,
    );
  }
  const cleaned = await onEach(stores, (store) => cleanStore(store, cutoff, dryRun, unneeded));
  const dependants = unneeded ? [] : await countDependants(cleaned, index, scope);
  for (const record of cleaned.flatMap(({ unreadRecords = [] }) => unreadRecords)) {
    printError(
      `the undo record ${record} cannot be read, so it and all spill files in its store were kept. If it is damaged, put back an intact copy or delete it.`,
    );
  }

  const lines = cleaned.flatMap((each, index) => linesFor(each, dependants[index] ?? 0, dryRun));
  // Having no store is not an error, since a nightly job may run before anything has been cut.
  if (found.length === 0) lines.push(`There is no store under ${printable(path)}, so nothing was removed.`);
  const listed = cleaned.map(({ removed: _, ...figures }, index) => ({
    ...figures,
    referencedBy: dependants[index] ?? 0,
  }));
  if (!flags.quiet)
    await print("stdout", flags.json ? [jsonText({ version: REPORT_VERSION, dryRun, stores: listed })] : lines);
  if (failures.length > 0) throw new AggregateError(failures);
}
