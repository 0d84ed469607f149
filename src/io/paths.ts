import { existsSync, lstatSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { isSystemError } from "../errors.js";

/** Undefined for a path that leads nowhere, whatever the cause. Opening it tells the cause. */
export function statOf(path: string): Stats | undefined {
  return existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
}

export const isGone = (error: unknown): boolean => isSystemError(error) && error.code === "ENOENT";

/** A plain file's content. Undefined for a link, another user's file, or one that has just been removed. */
export function readPlain(path: string): Buffer | undefined {
  try {
    return lstatSync(path).isFile() ? readFileSync(path) : undefined;
  } catch (error) {
    if (isGone(error) || (isSystemError(error) && error.code === "EACCES")) return undefined;
    throw error;
  }
}

/** A pipe or a device. */
export function isStream(path: string): boolean {
  const stats = statOf(path);
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

export function isInside(path: string, directory: string): boolean {
  return `${resolve(path)}${sep}`.startsWith(join(resolve(directory), sep));
}

/** The place that a path stands for, whether or not it exists yet. A link is written through, not replaced. */
export function realTarget(path: string): string {
  const stats = statOf(path);
  if (stats?.isFile() || stats?.isDirectory()) return realpathSync.native(path);
  const absolute = resolve(path);
  return absolute === dirname(absolute) ? absolute : join(realTarget(dirname(absolute)), basename(absolute));
}

/** The nearest folder that exists. Temp files go there, so that a failed run creates no folders. */
export function nearestExisting(folder: string): string {
  return existsSync(folder) ? folder : nearestExisting(dirname(folder));
}

export function commonFolder(folders: readonly string[]): string {
  return folders
    .map((folder) => resolve(folder))
    .reduce((common, folder) => {
      let ancestor = common;
      while (!isInside(folder, ancestor) && ancestor !== dirname(ancestor)) ancestor = dirname(ancestor);
      return ancestor;
    });
}

/** zstd is read but not written, so what is made from such a file is plain. */
export const withoutZst = (path: string): string => path.replace(/\.zst$/, "");

/** What `--fork` puts into the name of a copy, by command. */
export const COPY_MARKS: Readonly<Record<string, string>> = {
  compact: "compact",
  repair: "repaired",
  restore: "restored",
};

const COPY_NAME = new RegExp(`\\.(?:${Object.values(COPY_MARKS).join("|")})\\.(?:\\w+|\\*|\\{.*\\})(?:\\.gz)?$`);

/** Whether a file name or glob is that of such a copy. */
export function isCopyName(name: string): boolean {
  return COPY_NAME.test(name);
}
