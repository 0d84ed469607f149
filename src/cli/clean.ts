import { join, resolve } from "node:path";
import { CtxwinError } from "../errors.js";
import { statOf } from "../io/paths.js";
import { jsonText } from "../report/json.js";
import { formatBytes } from "../report/numbers.js";
import { REPORT_VERSION } from "../report/types.js";
import { cleanStore } from "../store/clean.js";
import { isStore } from "../store/locate.js";
import { listRecords } from "../store/undo-record.js";
import { plural, printable } from "../text.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import type { Flags } from "./flags.js";
import { findConfig, loadOptions } from "./options.js";
import { print } from "./print.js";

/** The path itself if it is a store, or else every store below it. */
async function storesAt(path: string): Promise<string[]> {
  if (isStore(path) || listRecords(path).length > 0) return [path];
  const { default: fastGlob } = await import("fast-glob");
  const options = {
    cwd: path,
    dot: true,
    onlyDirectories: true,
    followSymbolicLinks: false,
    ignore: ["**/node_modules/**"],
  };
  return fastGlob
    .sync(`**/${STORE_NAME}`, options)
    .sort()
    .map((store) => join(path, store));
}

export async function clean(named: string | undefined, flags: Flags): Promise<void> {
  const path = resolve(named ?? (await loadOptions(findConfig(flags), flags)).spillDir ?? STORE_NAME);
  if (!statOf(path)?.isDirectory())
    throw new CtxwinError(
      `there is no store at ${path}. Name a ${STORE_NAME} folder, or a folder above some, such as ~/.claude/projects for that agent's sessions.`,
    );
  const stores = await storesAt(path);
  const { olderThan = 0, dryRun = false } = flags;
  const cleaned = [];
  for (const store of stores) cleaned.push(await cleanStore(store, Date.now() - olderThan, dryRun));

  const lines = cleaned.map(
    ({ store, undoRecords, spills, bytes }) =>
      `${dryRun ? "Would remove" : "Removed"} ${plural(undoRecords, "undo record")} and ${plural(spills, "spill file")} (${formatBytes(bytes)}) from ${printable(store)}`,
  );
  // A nightly job meets this until its first cut.
  if (lines.length === 0) lines.push(`There is no store under ${printable(path)}, so nothing was removed.`);
  if (!flags.quiet)
    await print("stdout", flags.json ? [jsonText({ version: REPORT_VERSION, dryRun, stores: cleaned })] : lines);
}
