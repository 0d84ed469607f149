import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { CtxwinError } from "../../errors.js";
import { linesOf } from "../../io/lines.js";
import { withoutZst } from "../../io/paths.js";
import type { Sink } from "../../io/sink.js";
import { withContent } from "../../io/zstd.js";
import { remove, set } from "../../json/change.js";
import { asNumber, asObject, type JsonObject, textOf, tryParse } from "../../json/value.js";
import type { Inheritance } from "../agent.js";

const PARENT_KEYS = ["history_base", "forked_from_id", "forked_from_ordinal_exclusive"];

/** The second id at the end of a reverted thread's file name. A `history_base` refers to the file by this id. */
const SEGMENT = /-[0-9a-f]{12}_([0-9a-f-]{36})\.jsonl(?:\.zst)?$/;

/** The `sessions` folder above a file in its `YYYY/MM/DD` tree. */
export function sessionsFolderOf(path: string): string | undefined {
  return /^(.*[\\/]sessions)(?:[\\/]\d+){3}$/.exec(dirname(path))?.[1];
}

/** Any rollout beside the fork, and those in Codex's own tree that have the thread's id in their name. */
function candidates(forkPath: string, threadId: string): string[] {
  const inside = (folder: string, recursive: boolean): string[] =>
    existsSync(folder)
      ? readdirSync(folder, { recursive, encoding: "utf8" })
          .sort()
          .map((name) => join(folder, name))
      : [];
  const sessions = sessionsFolderOf(forkPath);
  const tree = sessions
    ? [...inside(sessions, true), ...inside(join(dirname(sessions), "archived_sessions"), true)]
    : [];
  return [...tree.filter((path) => path.includes(threadId)), ...inside(dirname(forkPath), false)].filter(
    (path) =>
      withoutZst(path).endsWith(".jsonl") && path !== forkPath && statSync(path, { throwIfNoEntry: false })?.isFile(),
  );
}

/**
 * Whether this is the parent among a thread's files: a line must end at the fork's offset, and have the fork's ordinal.
 */
function matchParent(path: string, base: JsonObject): { start: number; base: unknown } | undefined {
  const end = asNumber(base.end_byte_offset);
  return withContent(path, end, (source) => {
    let header: { start: number; base: unknown } | undefined;
    for (const line of end <= source.size ? linesOf(source) : []) {
      if (header && line.end + 1 < end) continue;
      const { payload, ordinal } = asObject(tryParse(line.bytes.toString()));
      if (!header && (SEGMENT.exec(path)?.[1] ?? asObject(payload).id) !== base.thread_id) break;
      header ??= { start: line.end + 1, base: asObject(payload).history_base };
      if (line.end + 1 < end) continue;
      return line.end + 1 === end && ordinal === asNumber(base.end_ordinal_exclusive) - 1 ? header : undefined;
    }
    return undefined;
  });
}

/** What a `history_base` stands for, oldest first, or undefined where a parent is missing. */
function inheritedRanges(
  forkPath: string,
  base: JsonObject,
  visited: readonly string[] = [],
): Inheritance["ranges"] | undefined {
  for (const path of candidates(resolve(forkPath), textOf(base.thread_id))) {
    const parent = visited.includes(path) ? undefined : matchParent(path, base);
    const earlier = parent?.base ? inheritedRanges(path, asObject(parent.base), [...visited, path]) : [];
    if (!parent || !earlier) continue;
    const end = asNumber(base.end_byte_offset);
    const copyTo = (sink: Sink): void =>
      withContent(path, Number.POSITIVE_INFINITY, (source) => sink.copy(source.cursor(), parent.start, end));
    return [...earlier, { path, copyTo }];
  }
  return undefined;
}

/** Finds the history that a fork or revert inherits, since its own file holds only its own turns. */
export function inheritance(path: string, header: JsonObject): Inheritance | undefined {
  const base = asObject(header.payload).history_base;
  if (!base) return undefined;
  const ranges = inheritedRanges(path, asObject(base));
  if (!ranges) {
    throw new CtxwinError(
      "this Codex fork holds only its own turns, and the parent rollout that it continues was not found. Put the parent beside it, or run ctxwin on the fork in Codex's sessions folder.",
    );
  }
  const headerChanges = [set(["ordinal"], 0), ...PARENT_KEYS.map((key) => remove(["payload", key]))];
  return { ranges, lines: asNumber(asObject(base).end_ordinal_exclusive) - 1, headerChanges };
}
