import { basename, dirname, join, relative, resolve, sep } from "node:path";
import ignore from "ignore";
import { CtxwinError } from "../errors.js";
import { label } from "../text.js";
import { isInside, realTarget, statOf } from "./paths.js";

/** A file's name as seen from a folder, the same from any working directory and on any system. */
export function pathFrom(folder: string, path: string): string {
  // One of the two may have been reached through a link, as a shell's $PWD can be.
  const name = isInside(path, folder)
    ? relative(folder, path)
    : relative(realTarget(folder), join(realTarget(dirname(path)), basename(path)));
  return name.split(sep).join("/");
}

/**
 * A path to match patterns against. gitignore's rules have no `..`, so that becomes a NUL, which `.*` does not match.
 */
const nameFrom = (folder: string, path: string): string =>
  pathFrom(folder, path).replace(/(?<=^|\/)\.\.(?=\/|$)/g, "\0");

/** A pattern that is written as a path (`./a`, `../a`, `/home/a`) also stands for that path. */
function rulesOf(folder: string, pattern: string): string[] {
  // git takes braces literally, so the pattern would match nothing, and files meant to be ignored would be rewritten.
  if (/(?<!\\)\{.*,.*\}/.test(pattern))
    throw new CtxwinError(
      `the pattern ${label(pattern)} has braces, which .gitignore's rules do not expand. Give each choice its own pattern, or write \\{ for a brace in a name.`,
    );
  const [, negation, path] = /^(!?)(\.{0,2}\/.*)$/s.exec(pattern) ?? [];
  if (path === undefined) return [pattern];
  return [pattern, `${negation}/${nameFrom(folder, resolve(folder, path))}${path.endsWith("/") ? "/" : ""}`];
}

/** Whether a file or folder matches the patterns, read as the lines of a .gitignore in `folder`. */
export function fileMatcher(folder: string, patterns: readonly string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const rules = ignore({ ignoreCase: false, allowRelativePaths: true });
  rules.add(patterns.flatMap((pattern) => rulesOf(folder, pattern)));
  return (path) => {
    const name = nameFrom(folder, path);
    return name !== "" && rules.ignores(statOf(path)?.isDirectory() ? `${name}/` : name);
  };
}

/** Lets a pattern such as `old/2024` start at `root` as well, since people write it either way for a folder they name. */
export function alsoFrom(root: string, pattern: string): string[] {
  const [, negation, path] = /^(!?)(?!!|\.{0,2}\/)(.+\/.+)$/s.exec(pattern) ?? [];
  if (path === undefined) return [pattern];
  return [pattern, `${negation}./${pathFrom(".", root).replace(/[\\*?[{]/g, "\\$&")}/${path}`];
}
