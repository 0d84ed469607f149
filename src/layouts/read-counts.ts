import { CtxwinError } from "../errors.js";

/** How many of a dataset's entries could not be read. If most could not, ctxwin has misread the file and refuses it. */
export interface ReadCounts {
  entries: number;
  unread: number;
  /** What was wrong with the first. */
  example?: string;
}

export const emptyReadCounts = (): ReadCounts => ({ entries: 0, unread: 0 });

export function addReadCounts(readCounts: ReadCounts, later: ReadCounts): void {
  readCounts.entries += later.entries;
  readCounts.unread += later.unread;
  readCounts.example ??= later.example;
}

export function refuseMisreading({ entries, unread, example }: ReadCounts): void {
  if (unread > Math.max(1, entries / 2)) throw new CtxwinError(`most conversations cannot be read. ${example}`);
}
