import { readdirSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { ensure, pushTo } from "../collections.js";
import { isExpected } from "../errors.js";
import { isInside, readPlain, statOf } from "../io/paths.js";
import { memorySource, sliceOf } from "../io/source.js";
import { TEMP_PREFIX } from "../io/staged-file.js";
import { ABANDONED_AFTER_MS, type Unneeded } from "./clean.js";
import { startsWith } from "./find-run.js";
import { hasOwnText } from "./own-text.js";
import { chainOf, filesBelow, inGitHistory, readEach, spillsNamedIn, type Unsearched } from "./references.js";
import type { UndoIndex } from "./undo-index.js";
import { listRecords, type UndoSummary, withRecord } from "./undo-record.js";

type Run = UndoSummary & { record: string };

/** Where transcripts are looked for. */
export interface Scope {
  /** Real paths. */
  roots: readonly string[];
  /** The records of every store there, since a chain of runs may lead through several. */
  index(): UndoIndex;
}

/** A record that cannot be read is left out, and so stays. */
async function runsIn(stores: readonly string[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const { path: record } of stores.flatMap(listRecords)) {
    try {
      runs.push({ ...(await withRecord(record, (summary) => summary)), record });
    } catch (error) {
      if (!isExpected(error)) throw error;
    }
  }
  return runs;
}

/** Gives a test for whether the search would find a run's output, if that still exists. */
function reachOf({ roots }: Scope): (run: Run) => boolean {
  const isSearched = (path: string): boolean => isAbsolute(path) && roots.some((root) => isInside(path, root));
  // A run publishes its record before its output, which until then is a temp file in its folder or one above.
  const isFresh = (path: string): boolean => (statOf(path)?.mtimeMs ?? Date.now()) > Date.now() - ABANDONED_AFTER_MS;
  const hasTempFile = (folder: string): boolean =>
    statOf(folder)?.isDirectory() === true &&
    readdirSync(folder).some((name) => name.startsWith(TEMP_PREFIX) && isFresh(join(folder, name)));
  const busy = new Map<string, boolean>();
  const isBusy = (folder: string): boolean =>
    isSearched(folder) &&
    ensure(busy, folder, () => hasTempFile(folder) || (folder !== dirname(folder) && isBusy(dirname(folder))));
  return ({ output }) => isSearched(output.path) && !isBusy(dirname(output.path));
}

/**
 * Also keeps every run that may have preceded one in `kept`. Their outputs cannot be read, so paths and hashes decide.
 */
function keepEarlier(runs: readonly Run[], kept: Set<Run>): void {
  const byOutput = new Map<string, Run[]>();
  for (const run of runs) for (const key of [run.output.path, run.output.sha256]) pushTo(byOutput, key, run);
  for (const { input } of kept) {
    for (const key of [input.path, input.sha256]) {
      for (const run of byOutput.get(key) ?? []) kept.add(run);
      byOutput.delete(key);
    }
  }
}

/** What the files in a scope show. */
interface Evidence extends Unsearched {
  /** The records and spills that some file uses. */
  records: Set<string>;
  spills: Set<string>;
  /** The spills named in text that no record matches, such as an output that was edited or put inside another file. */
  unmatchedSpills: Set<string>;
  hasUnmatchedStubs: boolean;
  /** The runs whose output lies in its place, but was edited. With the edit taken back, it could be restored. */
  edited: Run[];
}

async function search(runs: readonly Run[], scope: Scope): Promise<Evidence> {
  const index = scope.index();
  const byPath = new Map<string, Run[]>();
  for (const run of runs) pushTo(byPath, run.output.path, run);
  const [records, spills, unmatchedSpills] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const edited: Run[] = [];
  let hasUnmatchedStubs = false;
  // Outputs that the records name are read too, since they may lie in folders that the search skips.
  const files = new Set([...filesBelow(scope.roots), ...[...byPath.keys()].filter((path) => statOf(path)?.isFile())]);
  const unsearched = await readEach(files, async (source, path) => {
    const chain = await chainOf(source, index);
    for (const record of chain.records) records.add(record);
    for (const name of chain.spills) spills.add(name);
    const rest = sliceOf(source, chain.coveredBytes);
    for (const name of spillsNamedIn(rest)) unmatchedSpills.add(name);
    hasUnmatchedStubs ||= hasOwnText(rest);
    const written = byPath.get(path) ?? [];
    const isKnown = chain.coveredBytes === source.size || written.some(({ input }) => startsWith(source, input));
    if (!isKnown) edited.push(...written);
  });
  return { ...unsearched, records, spills, unmatchedSpills, hasUnmatchedStubs, edited };
}

/** Adds the spills that those in `names` point at, as a result does that quoted a stub. */
function addNested(names: Set<string>, stores: readonly string[]): void {
  for (const store of stores) {
    const present = new Set(readdirSync(store));
    for (const name of names) {
      const content = present.has(name) && readPlain(join(store, name));
      if (content) for (const nested of spillsNamedIn(memorySource(content))) names.add(nested);
    }
  }
}

/**
 * The records and spills that no file in `scope` needs. Whatever is in doubt stays: the record of an output that went
 * elsewhere, was edited or is in git, a spill that no record lists, and everything if a file could not be searched.
 */
export async function findUnneeded(stores: readonly string[], scope: Scope): Promise<Unneeded & Unsearched> {
  const nothing = { records: new Set<string>(), spills: new Set<string>(), unread: [], opaque: [] };
  // List the runs before searching. A concurrent run is then unlisted, seen in progress, or finished before the search.
  const runs = await runsIn(stores);
  if (runs.length === 0) return nothing;
  const isInReach = reachOf(scope);
  const doubtful = new Set(runs.filter((run) => !isInReach(run)));
  const found = await search(
    runs.filter((run) => !doubtful.has(run)),
    scope,
  );
  if (found.unread.length > 0) return { ...nothing, unread: found.unread };

  // A run without spills left stubs without pointers, so any unmatched stub may be its own.
  const mayBeInUnmatchedText = ({ spills }: Run): boolean =>
    spills.length === 0 ? found.hasUnmatchedStubs : spills.some((name) => found.unmatchedSpills.has(name));
  const unused = runs.filter(({ record }) => !found.records.has(record));
  const outputs = unused.map(({ output }) => output.path).filter(isAbsolute);
  const inGit = new Set(
    scope.roots.flatMap((root) =>
      inGitHistory(
        root,
        outputs.filter((path) => isInside(path, root)),
      ),
    ),
  );
  for (const run of unused) if (mayBeInUnmatchedText(run) || inGit.has(run.output.path)) doubtful.add(run);
  for (const run of found.edited) if (!found.records.has(run.record)) doubtful.add(run);
  keepEarlier(runs, doubtful);
  const unneeded = unused.filter((run) => !doubtful.has(run));
  if (unneeded.length === 0) return nothing;
  if (found.opaque.length > 0) return { ...nothing, opaque: found.opaque };

  addNested(found.spills, stores);
  return {
    ...nothing,
    records: new Set(unneeded.map(({ record }) => record)),
    spills: new Set(unneeded.flatMap(({ spills }) => spills).filter((name) => !found.spills.has(name))),
  };
}
