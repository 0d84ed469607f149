import { basename, dirname, join } from "node:path";
import { ensure, memoised } from "../collections.js";
import type { Format } from "../formats/shared/format.js";
import { STDOUT } from "../io/output.js";
import { COPY_MARKS, isStream, realTarget, withoutZst } from "../io/paths.js";
import { folderOf, formerStoresOf, prefixFor, storesFor } from "../store/locate.js";
import { UndoIndex } from "../store/undo-index.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import type { Job, Settings } from "./job.js";

// Where a job's output and store lie.

/** The output's path. A session's fork gets another name in the same folder once its id is known. */
export function plannedPath({ path, destination }: Job, { command }: Settings): string {
  if (destination.kind === "file") return destination.path;
  if (destination.kind !== "fork") return destination.kind === "stdout" ? STDOUT : path;
  const [, stem, extension = ""] = /^(.+?)((?:\.[^.]+)?(?:\.gz)?)$/s.exec(basename(withoutZst(path))) ?? [];
  return join(dirname(path), `${stem}.${COPY_MARKS[command]}${extension}`);
}

/** The job's store, and what pointers to it begin with. */
export function storePlace(
  job: Job,
  settings: Settings,
  format: Format | undefined,
): { store: string; prefix: string } {
  const planned = plannedPath(job, settings);
  // A device such as /dev/null has no folder that could hold a store.
  const folder = isStream(planned) ? process.cwd() : folderOf(planned);
  const root = job.destination.kind === "file" ? job.destination.root : undefined;
  // The store's path has links resolved, because ".." in a pointer starts from a linked folder's real location.
  const store =
    settings.spillDir === undefined
      ? join(root === undefined ? folder : realTarget(root), STORE_NAME)
      : realTarget(settings.spillDir);
  // A session gets absolute pointers, since its agent does not work in the folder of the session file.
  return { store, prefix: settings.pointerPrefix ?? prefixFor(store, format?.isSession ? undefined : folder) };
}

/** Caches the indexes by the command's settings, so that each store is listed once for all files. */
const indexesOf = memoised((_: Settings) => new Map<string, UndoIndex>());

/** The undo records of every store that may belong to the file at `path`. */
export function recordsNear(path: string, settings: Settings): UndoIndex[] {
  const indexes = indexesOf(settings);
  const stores = new Set([...storesFor(path, settings.spillDir), ...formerStoresOf(path)]);
  return [...stores].map((store) => ensure(indexes, store, () => new UndoIndex(store)));
}
