import { accessSync, constants } from "node:fs";
import { resolve } from "node:path";
import { agentFor } from "../agents/index.js";
import { CtxwinError } from "../errors.js";
import { STDOUT } from "../io/output.js";
import { realTarget } from "../io/paths.js";
import { type Source, sha256Of } from "../io/source.js";
import type { Conversation } from "../layouts/conversations.js";
import type { FileReader } from "../layouts/file-reader.js";
import { Tally } from "../report/tally.js";
import { StoreWriter } from "../store/store.js";
import { UndoWriter } from "../store/undo-writer.js";
import type { Outcome } from "../writing/job.js";
import { forkLabels, labelsOf, withLabels, withLineEdits } from "../writing/labels.js";
import type { RecordEdits } from "../writing/record-writer.js";
import { RecordWriter } from "../writing/record-writer.js";
import { Splicer } from "../writing/splicer.js";
import { Target } from "../writing/target.js";
import type { Run } from "./run.js";
import { contextFor, readerFor } from "./run.js";

/** What undoing a run gave. */
export interface Restored {
  source: Source;
  /** Lines were appended after the run. */
  grown?: boolean;
  /** Where they start in `source`. */
  tailStart?: number;
  /** The id of a fork that has grown, which it keeps. */
  keptId?: string;
  /** Set where `source` is itself a run's output: that run's store, and where the output lay. */
  earlier?: { store: string; path: string };
}

/** Restoring goes by bytes, so a file that only `--from` could read comes back too, without figures. */
async function* readableConversations(reader: FileReader, source: Source): AsyncGenerator<Conversation, undefined> {
  try {
    yield* reader.conversations(source);
  } catch (error) {
    if (!(error instanceof CtxwinError)) throw error;
  }
}

async function read(reader: FileReader, source: Source): Promise<{ first: Conversation | undefined; tally: Tally }> {
  const tally = new Tally();
  let first: Conversation | undefined;
  for await (const conversation of readableConversations(reader, source)) {
    first ??= conversation;
    tally.addInput(conversation);
  }
  return { first, tally };
}

/** A store that can only be read still serves to restore. */
function writerFor(store: string, mode: number, dryRun: boolean | undefined): StoreWriter | undefined {
  try {
    accessSync(store, constants.W_OK);
  } catch {
    return undefined;
  }
  return new StoreWriter(store, { mode, dryRun, remedy: "Free some room there." });
}

/**
 * Writes the restored transcript. A session that has grown, or is forked, keeps or gets an id of its own. The earlier
 * run's record then no longer matches it, so that change gets a record too.
 */
export async function deliver(
  { job, settings, input, progress }: Run,
  { source, grown, tailStart, keptId, earlier }: Restored,
): Promise<Outcome> {
  const reader = readerFor(job.path, settings, progress, contextFor(job.path, settings), "check");
  const { first, tally } = await read(reader, source);
  const compacted = await read(reader, input.source);
  const target = new Target(job, settings, input, first?.format);
  const store = earlier && writerFor(earlier.store, input.mode, settings.dryRun);
  const undo = store && new UndoWriter(store);
  const outputHash = undo && target.output.sink.hashed();
  const splicer = new Splicer(source, target.output.sink, undo);
  const records = new RecordWriter(source, progress);

  const relabelled = (conversation: Conversation, id: string | undefined): RecordEdits => {
    const { outline } = conversation;
    const rewrite = records.editsFor(conversation, { edits: [], outline }, undefined, id);
    if (!id || !compacted.first) return rewrite;
    const labels = target.newId
      ? forkLabels(compacted.first, input.source, resolve(job.path), id)
      : labelsOf(compacted.first, input.source);
    // A title alone is in the restored file already.
    return labels.forkOf ? withLabels(rewrite, conversation.format, source, id, labels) : rewrite;
  };

  try {
    target.admit(first?.format, first?.session && { ...first.session, id: keptId ?? first.session.id });
    const sessionId = target.newId ?? keptId;
    if (first?.session && (grown || sessionId)) {
      const tail = grown ? agentFor(first.format)?.tailEdits?.(source, tailStart ?? source.size) : undefined;
      await records.write([withLineEdits(relabelled(first, sessionId), tail ?? [])], splicer.splice);
    }
    splicer.finish();
    const bytesOnDisk = await target.output.finish();
    const after = { ...tally.before, bytes: target.output.sink.size };
    if (earlier && outputHash && splicer.changed) {
      const from = { path: earlier.path, bytes: source.size, sha256: sha256Of(source) };
      const path = target.path === STDOUT ? STDOUT : realTarget(target.path);
      const to = { path, bytes: after.bytes, sha256: outputHash() };
      undo?.finish({ input: from, output: to, sessionId, relabelled: true }, target.inPlace);
    }
    await progress.pause();
    target.refuseIfInUse();
    store?.commit(target.inPlace);
    const written = await target.commit(bytesOnDisk);
    return {
      ...written,
      format: tally.figures().format,
      before: { ...compacted.tally.before, bytes: input.source.size },
      after,
      notes: target.newId ? ["The result is a new session, with an id of its own."] : [],
      diskBytes: (written.diskBytes ?? 0) + (store?.bytes ?? 0),
    };
  } finally {
    target.output.close();
    undo?.close();
    store?.close();
  }
}
