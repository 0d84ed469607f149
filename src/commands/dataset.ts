import { fstatSync } from "node:fs";
import { CtxwinError } from "../errors.js";
import { STDIN } from "../io/input.js";
import { LineStream } from "../io/line-stream.js";
import { linesOf } from "../io/lines.js";
import type { Source } from "../io/source.js";
import { arrayMembers, BrokenArray } from "../layouts/array-members.js";
import type { FileReader } from "../layouts/file-reader.js";
import type { Layout } from "../layouts/layout.js";
import { MIB } from "../limits.js";
import type { Job, Settings } from "../writing/job.js";

// Decides how a file is treated before the run starts, so that every thread and every batch of a pipe agrees.

/** How much of an open pipe is read in search of a dataset's line before giving up. */
const MAX_HEAD_BYTES = 16 * MIB;

function hasSeveralEntries(source: Source, layout: Layout): boolean {
  if (layout.name !== "conversations" && layout.name !== "array") return false;
  try {
    const [, second] = layout.name === "array" ? arrayMembers(source) : linesOf(source);
    return second !== undefined;
  } catch (error) {
    if (error instanceof BrokenArray) return false;
    throw error;
  }
}

/** Unless the user has said otherwise, a file of many rows is training data. So is one that may have rejects. */
export function settingsForFile(settings: Settings, source: Source, layout: Layout): Settings {
  const { policy, rejects } = settings;
  if (policy.dataset !== undefined || layout.format?.isSession) return settings;
  const isDataset = rejects !== undefined || hasSeveralEntries(source, layout);
  return isDataset ? { ...settings, policy: { ...policy, dataset: true } } : settings;
}

/**
 * Whether rows can be written as they arrive. That needs `--rejects`, so that no row fails the run, and no undo record.
 */
export function canStream({ path, destination }: Job, { discard, rejects }: Settings): boolean {
  if (!discard || rejects === undefined || destination.kind !== "stdout") return false;
  return path !== STDIN || !fstatSync(0).isFile();
}

/**
 * Detects the layout. On an open pipe it reads more until a dataset's line shows, since the first lines may be broken.
 */
export async function layoutOf(source: Source, reader: FileReader): Promise<Layout> {
  while (source instanceof LineStream && source.size < MAX_HEAD_BYTES) {
    try {
      const layout = reader.layoutOf(source);
      if (layout.name === "conversations") return layout;
    } catch (error) {
      if (!(error instanceof CtxwinError)) throw error;
    }
    if (!(await source.readMore())) break;
  }
  return reader.layoutOf(source);
}
