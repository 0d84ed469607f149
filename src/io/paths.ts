import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";

export function isInside(path: string, directory: string): boolean {
  return `${resolve(path)}${sep}`.startsWith(join(resolve(directory), sep));
}

/** The file that a path stands for. A link is written through, not replaced. */
export function realTarget(path: string): string {
  return existsSync(path) && statSync(path).isFile() ? realpathSync.native(path) : resolve(path);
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
