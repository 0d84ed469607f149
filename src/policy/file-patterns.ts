import { basename, dirname, join, relative, sep } from "node:path";
import { isInside, realTarget } from "../io/paths.js";
import { globSource } from "../tables/tools.js";

/** A file's name as seen from a folder, the same from any working directory and on any system. */
export function pathFrom(folder: string, path: string): string {
  // One of the two may have been reached through a link, as a shell's $PWD can be.
  const name = isInside(path, folder)
    ? relative(folder, path)
    : relative(realTarget(folder), join(realTarget(dirname(path)), basename(path)));
  return name.split(sep).join("/");
}

function expressionOf(pattern: string): RegExp {
  // The way up to a file outside the folder is no name, so `.*` must not match it.
  const start = /\/./.test(pattern) ? "^" : "(?:^|/)(?!\\.\\./)";
  return new RegExp(`${start}${globSource(pattern.replace(/^\.?\/|\/(?:\*\*)?$/g, ""))}(?:/|$)`, "s");
}

/**
 * As in .gitignore: a pattern without a slash matches at any depth, a folder takes its content along, `!` takes files
 * back out, and the last match decides.
 */
export function fileMatcher(patterns: readonly string[]): (name: string) => boolean {
  const tests = patterns.map((pattern) => ({
    includes: !pattern.startsWith("!"),
    expression: expressionOf(pattern.replace(/^!/, "")),
  }));
  return (name) => tests.findLast(({ expression }) => expression.test(name))?.includes ?? false;
}
