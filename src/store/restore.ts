import { dirname } from "node:path";
import { CtxwinError } from "../errors.js";
import { STDIN } from "../io/input.js";
import { NEWLINE } from "../io/lines.js";
import { STDOUT } from "../io/output.js";
import { type Source, sliceOf } from "../io/source.js";
import { Spool } from "../io/spool.js";
import { findRun, type Lookup, leftMark, type NoRun } from "./find-run.js";
import { findJoinedOutputs, type JoinedOutput } from "./joined-outputs.js";
import { hasOwnText } from "./own-text.js";
import type { Run } from "./undo-index.js";
import { undo } from "./undo-reader.js";

/** The result of undoing one record, or one for each output in a joined file. */
export interface Undone {
  kind: "undone";
  run: Run;
  /** The input, followed by what was appended to the output. */
  source: Source;
  /** The output, without what was appended. */
  compacted: Source;
  /** How many bytes were appended. */
  tailBytes: number;
  /** Also true where lines were appended only after an earlier `restore`. */
  grown: boolean;
  /** The id that the file has as a fork. */
  forkId: string | undefined;
  /** For looking up the run before this one. */
  previous: Lookup;
  close(): void;
}

/** The run before the one that was undone. */
export interface Earlier {
  store: string;
  /** Where its output lay. */
  path: string;
  /** Whether its output has an id, stub or note by which it can be recognised at any path. */
  isMarked: boolean;
}

/** The outputs that the file is made of. Usually that is one, at its start. */
async function outputsIn(lookup: Lookup): Promise<[JoinedOutput, ...JoinedOutput[]] | NoRun> {
  const { source, progress } = lookup;
  const search = await findRun(lookup);
  if (search.kind === "found") {
    const { output } = search.run;
    const mayBeJoined = output.path === STDOUT && output.bytes < source.size;
    return [{ start: 0, run: search.run }, ...(mayBeJoined ? await findJoinedOutputs(lookup, output.bytes) : [])];
  }
  const mayBeJoined =
    search.kind === "lookalike" ? search.run.output.path === STDOUT : search.kind === "no-record" && hasOwnText(source);
  const [first, ...rest] = mayBeJoined ? await findJoinedOutputs(lookup, 0) : [];
  // A single match without a stub or note of its own may be a coincidence.
  const isJoined = first && (rest.length > 0 || (await leftMark(first.run, sliceOf(source, first.start), progress)));
  return isJoined ? [first, ...rest] : search;
}

/** Gives a function that appends to the spool. It adds a newline first if the text so far ends without one. */
function joiner(spool: Spool): (next: Source) => void {
  let endsLine = true;
  return (next) => {
    if (next.size === 0) return;
    const read = next.cursor();
    if (!endsLine && !/^[\r\n]/.test(read(0, 1).toString("latin1"))) spool.sink.write("\n");
    spool.sink.copy(read, 0, next.size);
    endsLine = read(next.size - 1, next.size)[0] === NEWLINE;
  };
}

async function undoOutputs(outputs: readonly JoinedOutput[], { source, progress }: Lookup): Promise<Source> {
  const [first] = outputs;
  if (first?.run.output.bytes === source.size)
    return (await undo(first.run.record, source, progress)).restored.source();
  const spool = new Spool();
  const append = joiner(spool);
  const keep = (start: number, end: number): void => {
    const between = sliceOf(source, start, end);
    if (first?.run.input.path === STDIN && first.run.output.path === STDOUT && hasOwnText(between))
      throw new CtxwinError(
        `this file was joined from pieces, and no undo record matches the compacted one in bytes ${start} to ${end}, so nothing was restored. Put all the runs' records into one store, or restore the pieces one by one.`,
      );
    append(between);
  };
  try {
    let at = 0;
    for (const { start, run } of outputs) {
      keep(at, start);
      const { restored } = await undo(run.record, sliceOf(source, start), progress);
      append(restored.source());
      restored.close();
      at = start + run.output.bytes;
    }
    keep(at, source.size);
    return spool.source();
  } catch (error) {
    spool.close();
    throw error;
  }
}

/** Undoes the newest record of a file, or says why there is none. Every input is checked against its hash. */
export async function undoRecord(lookup: Lookup): Promise<Undone | NoRun> {
  const outputs = await outputsIn(lookup);
  if (!Array.isArray(outputs)) return outputs;
  const [{ run }] = outputs;
  const last = outputs.at(-1) ?? outputs[0];
  const compacted = sliceOf(lookup.source, 0, last.start + last.run.output.bytes);
  const tailBytes = lookup.source.size - compacted.size;
  const source = await undoOutputs(outputs, lookup);
  const previous = { ...lookup, source, path: run.input.path, used: new Set([...(lookup.used ?? []), run.record]) };
  const [grown, forkId] = [tailBytes > 0, run.sessionId];
  return { kind: "undone", run, source, compacted, tailBytes, grown, forkId, previous, close: source.close };
}

/** Undoes the newest run, and with it the records that earlier restores left on top of it. */
export async function undoRun(lookup: Lookup): Promise<Undone | NoRun> {
  const outer = await undoRecord(lookup);
  if (outer.kind !== "undone" || !outer.run.relabelled) return outer;
  let inner: Undone | NoRun | undefined;
  try {
    inner = await undoRun(outer.previous);
  } finally {
    if (inner?.kind !== "undone") outer.close();
  }
  if (inner.kind !== "undone") return inner;
  const closeInner = inner.close;
  const close = (): void => {
    closeInner();
    outer.close();
  };
  return { ...inner, grown: inner.grown || outer.grown, forkId: outer.forkId ?? inner.forkId, close };
}

/** The run that restoring the result would undo, if there is one. */
export async function earlierRun({ previous, run }: Undone): Promise<Earlier | undefined> {
  const store = dirname(dirname(run.record));
  const { source, path, progress } = previous;
  try {
    const search = await findRun(previous);
    return search.kind === "found"
      ? { store, path, isMarked: await leftMark(search.run, source, progress) }
      : undefined;
  } catch (error) {
    if (!(error instanceof CtxwinError)) throw error;
    // A fault in an earlier record does not spoil this restore. The next one will report it.
    return { store, path, isMarked: false };
  }
}

/** Why a file cannot be restored, and what to try. */
export function explainNoRun(noRun: NoRun, { source, indexes }: Lookup): string {
  if (noRun.kind === "already-restored") return "this file is already the original, so there is nothing to restore.";
  if (noRun.kind === "lookalike") {
    const { path, bytes } = noRun.run.output;
    return `there is nothing to undo: this file starts like what a run wrote to ${path === STDOUT ? "stdout" : path}, but nothing shows that it is that output. If it is, pipe its first ${bytes} bytes, unpacked, into "ctxwin restore".`;
  }
  const missing = `no undo record matches this file in ${indexes[0]?.store}, the folders above it or the working directory`;
  return hasOwnText(source)
    ? `${missing}. Either the last run left nothing to undo, the file was edited since, or the record was cleaned or discarded. Name another store with --spill-dir.`
    : `there is nothing to undo: ${missing}. A run that changes nothing leaves none. If one did change it, name its store with --spill-dir.`;
}
