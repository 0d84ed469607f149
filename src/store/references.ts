import { lstatSync } from "node:fs";
import { isExpected, NotATranscriptError } from "../errors.js";
import { openInput } from "../io/input.js";
import { isGone } from "../io/paths.js";
import { Progress } from "../io/progress.js";
import { CHUNK_BYTES, type Source, sliceOf } from "../io/source.js";
import { detached } from "../text.js";
import type { UndoIndex } from "./undo-index.js";
import { undo } from "./undo-reader.js";

// What a file needs of a store. It goes by bytes, so that neither the file's name nor its format matters.

/** Starts at the dot, which is rare, and looks back from there. */
const SPILL_MENTION = /\.(?<=([0-9a-f]{12,64})\.)[a-z0-9]{2,5}/g;
const MAX_NAME_BYTES = 70;

/** The names of spill files in a text. */
export function spillsNamedIn(source: Source): Set<string> {
  const names = new Set<string>();
  const read = source.cursor();
  for (let at = 0; at < source.size; at += CHUNK_BYTES - MAX_NAME_BYTES) {
    const text = read(at, Math.min(source.size, at + CHUNK_BYTES)).toString("latin1");
    // The copy keeps a name from holding on to the whole chunk.
    for (const [extension, digits] of text.matchAll(SPILL_MENTION)) names.add(detached(digits + extension));
  }
  return names;
}

/** The records that restoring `source` again and again could use. It takes undoing one to find the next. */
export async function chainOf(source: Source, index: UndoIndex): Promise<Set<string>> {
  const chain = new Set<string>();
  const versions = [sliceOf(source, 0)];
  try {
    for (let version = versions[0]; version; version = versions[0]) {
      for (const record of index.recordsFor(version)) {
        if (chain.has(record)) continue;
        chain.add(record);
        const { summary, restored } = await undo(record, version, new Progress());
        restored.sink.copy(version.cursor(), summary.output.bytes, version.size);
        versions.push(restored.source());
      }
      versions.shift()?.close();
    }
    return chain;
  } finally {
    for (const version of versions) version.close();
  }
}

/** Runs `use` on the content of each file. Gives those that could not be read, and so may need anything. */
export async function readEach(
  paths: Iterable<string>,
  use: (source: Source, path: string) => Promise<void> | void,
): Promise<string[]> {
  const unread: string[] = [];
  for (const path of paths) {
    try {
      const { source } = await openInput(path, new Progress());
      try {
        await use(source, path);
      } finally {
        source.close();
      }
    } catch (error) {
      if (!isExpected(error)) throw error;
      // A link to nothing needs nothing, but a file that has just gone may have been moved.
      const isDangling = isGone(error.cause) && lstatSync(path, { throwIfNoEntry: false });
      if (!isDangling && !(error instanceof NotATranscriptError)) unread.push(path);
    }
  }
  return unread;
}
