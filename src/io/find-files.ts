import { lstatSync, readdirSync } from "node:fs";
import { basename, join, relative } from "node:path";
import fastGlob from "fast-glob";
import { isSystemError } from "../errors.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import { alsoFrom, fileMatcher } from "./file-patterns.js";
import { isCopyName, statOf } from "./paths.js";

const TRANSCRIPT_FILES = "**/*.{jsonl,ndjson,json,traj,JSONL,NDJSON,JSON}{,.gz,.zst}";
const NEVER_WALKED = [STORE_NAME, "node_modules", ".git"];
const isOwnFile = (name: string): boolean => isCopyName(name) || name.startsWith("ctxwin.config.");

export interface Found {
  path: string;
  /** The folder that `--out-dir` mirrors it from. */
  root: string;
}

type IsSkipped = (path: string) => boolean;

/** A test for folders with these names below `root`. The root itself never matches, since the user asked for it. */
const foldersNamed =
  (root: string, names: readonly string[]): IsSkipped =>
  (path) =>
    names.includes(basename(relative(root, path)));

/** What a pattern matches below `root`, and apart from that the places that could not be searched. */
function search(root: string, pattern: string, isSkipped: IsSkipped): { matches: string[]; unread: string[] } {
  const unread: string[] = [];
  // fast-glob either stops at an error or hides it, so its file operations are wrapped to record what failed.
  const watched = <Operation extends (path: string, ...options: never[]) => unknown>(operation: Operation) =>
    ((path, ...options) => {
      try {
        return operation(path, ...options);
      } catch (error) {
        if (!isSystemError(error) || !["ENOENT", "ENOTDIR"].includes(error.code ?? ""))
          unread.push(join(root, relative(root, path)));
        throw error;
      }
    }) as Operation;
  const readFolder = ((path: string, ...options: []) =>
    isSkipped(path) ? [] : readdirSync(path, ...options)) as typeof readdirSync;
  const matches = fastGlob.sync(pattern, {
    ...{ cwd: root, dot: true, followSymbolicLinks: false, onlyFiles: false, suppressErrors: true },
    fs: { readdirSync: watched(readFolder), lstatSync: watched(lstatSync) },
  });
  return { matches: matches.map((path) => join(root, path)).filter((path) => !isSkipped(path)), unread };
}

/**
 * Lists the files that match. Dangling links and unreadable folders are included, so that each is reported as a
 * failure.
 */
function list(root: string, pattern: string, isIgnored?: IsSkipped): string[] {
  const isNeverWalked = foldersNamed(root, NEVER_WALKED);
  const { matches, unread } = search(root, pattern, (path) => isNeverWalked(path) || isIgnored?.(path) === true);
  return [...matches.filter((path) => statOf(path)?.isFile() ?? true), ...unread];
}

/** The stores below a folder, links to stores included. */
export function findStores(root: string): { stores: string[]; unread: string[] } {
  const { matches, unread } = search(root, `**/${STORE_NAME}`, foldersNamed(root, ["node_modules"]));
  return { stores: matches.filter((path) => statOf(path)?.isDirectory()).sort(), unread };
}

/** Whether `--ignore` covers a file. Its patterns start at the working directory. */
export const isIgnored = (path: string, ignore: readonly string[]): boolean => fileMatcher(".", ignore)(path);

/** The files under a directory, or those that a glob matches, in a stable order. */
export function findFiles(argument: string, isDirectory: boolean, ignore: readonly string[]): Found[] {
  const tasks = isDirectory ? [{ base: argument, positive: [] }] : fastGlob.generateTasks(argument);
  const asksForOutputs = !isDirectory && isCopyName(basename(argument));
  return tasks.flatMap(({ base, positive }) => {
    const matchesIgnore = fileMatcher(
      ".",
      ignore.flatMap((pattern) => alsoFrom(base, pattern)),
    );
    const patterns = isDirectory
      ? [TRANSCRIPT_FILES]
      : positive.map((glob) => (base === "." ? glob : glob.slice(base.length).replace(/^\//, "")));
    return patterns
      .flatMap((pattern) => (pattern ? list(base, pattern, matchesIgnore) : []))
      .filter((path) => asksForOutputs || !isOwnFile(basename(path)))
      .sort()
      .map((path) => ({ path, root: base }));
  });
}
