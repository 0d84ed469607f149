import { accessSync, constants } from "node:fs";
import { resolve } from "node:path";
import { agentFor } from "../agents/index.js";
import { CtxwinError } from "../errors.js";
import { STDOUT } from "../io/output.js";
import { realTarget } from "../io/paths.js";
import { type Source, sha256Of, sliceOf } from "../io/source.js";
import type { Conversation } from "../layouts/conversations.js";
import type { FileReader } from "../layouts/file-reader.js";
import { Tally } from "../report/tally.js";
import type { Earlier, Undone } from "../store/restore.js";
import { StoreWriter } from "../store/store.js";
import { UndoWriter } from "../store/undo-writer.js";
import type { Edit } from "../transcript/edits.js";
import { type Outline, totalTokens } from "../transcript/outline.js";
import type { Outcome } from "../writing/job.js";
import { forkLabels, labelsOf, withLabels, withLineEdits } from "../writing/labels.js";
import type { RecordEdits } from "../writing/record-writer.js";
import { RecordWriter } from "../writing/record-writer.js";
import { Splicer } from "../writing/splicer.js";
import { Target } from "../writing/target.js";
import type { Run } from "./run.js";
import { contextFor, readerFor } from "./run.js";

/** A client counts at least as many tokens as ctxwin estimates, and seldom over three times as many. */
const MAX_TOKEN_SCALE = 3;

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

/**
 * The turns that were appended to a compacted session record its small size, so the client would let the restored one
 * overflow. This raises the newest figure by what came back, at the rate at which the run lowered it.
 */
async function usageEdits(reader: FileReader, undone: Undone, restored: Outline, compacted: Outline): Promise<Edit[]> {
  const tokensBack = totalTokens(restored) - totalTokens(compacted);
  if (tokensBack <= 0 || compacted.recordedUsage === 0) return [];
  const outlineOf = async (source: Source): Promise<Outline | undefined> => (await read(reader, source)).first?.outline;
  const input = await outlineOf(sliceOf(undone.source, 0, undone.source.size - undone.tailBytes));
  const output = await outlineOf(undone.compacted);
  // Where the appended turns have no figure, the newest is the input's own, which is back already.
  if (!input || !output || restored.recordedUsage === input.recordedUsage) return [];
  const rate = (input.recordedUsage - output.recordedUsage) / Math.max(1, totalTokens(input) - totalTokens(output));
  const from = restored.recordedUsage;
  const to = compacted.recordedUsage + Math.round(tokensBack * (rate > 0 ? Math.min(rate, MAX_TOKEN_SCALE) : 1));
  return [{ op: "set-usage", tokens: to, pass: "usage", reason: { kind: "usage", from, to } }];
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
 * Writes the restored transcript, or without `undone` a copy of the input. A session that has grown, or is forked, keeps
 * or gets an id of its own. Where the result could then no longer be matched to the `earlier` run, it gets a record too.
 */
export async function deliver(
  { job, settings, input, progress }: Run,
  undone?: Undone,
  earlier?: Earlier,
): Promise<Outcome> {
  const source = undone?.source ?? input.source;
  const grown = undone?.grown ? undone : undefined;
  const reader = readerFor(job.path, settings, progress, contextFor(job.path, settings), "check");
  const { first, tally } = await read(reader, source);
  const compacted = await read(reader, input.source);
  const target = new Target(job, settings, input, first?.format);
  const store = earlier && writerFor(earlier.store, input.mode, settings.dryRun);
  const undo = store && new UndoWriter(store);
  const outputHash = undo && target.output.sink.hashed();
  const splicer = new Splicer(source, target.output.sink, undo);
  const records = new RecordWriter(source, progress);

  const relabelled = (conversation: Conversation, id: string | undefined, edits: Edit[]): RecordEdits => {
    const { outline } = conversation;
    const rewrite = records.editsFor(conversation, { edits, outline }, undefined, id);
    if (!id || !compacted.first) return rewrite;
    const labels = target.newId
      ? forkLabels(compacted.first, input.source, resolve(job.path), id)
      : labelsOf(compacted.first, input.source);
    // A title alone is in the restored file already.
    return labels.forkOf ? withLabels(rewrite, conversation.format, source, id, labels) : rewrite;
  };

  try {
    target.admit(
      first?.format,
      first?.session && { ...first.session, id: compacted.first?.session?.id ?? first.session.id },
    );
    const sessionId = target.newId ?? grown?.forkId;
    const context = { before: compacted.tally.context.before, after: tally.context.before };
    if (first?.session && (grown || sessionId)) {
      const tail = grown && agentFor(first.format)?.tailEdits?.(source, source.size - grown.tailBytes);
      const usage =
        grown && compacted.first && (await usageEdits(reader, grown, first.outline, compacted.first.outline));
      for (const edit of usage ?? []) if (edit.op === "set-usage") context.after = edit.tokens;
      await records.write([withLineEdits(relabelled(first, sessionId, usage ?? []), tail ?? [])], splicer.splice);
    }
    splicer.finish();
    const bytesOnDisk = await target.output.finish();
    const after = { ...tally.before, bytes: target.output.sink.size };
    const path = target.path === STDOUT ? STDOUT : realTarget(target.path);
    if (earlier && outputHash && (splicer.changed || (!earlier.isMarked && path !== earlier.path))) {
      // A record needs an entry, even where only the place has changed.
      if (!splicer.changed) undo?.add(0, 0, source.cursor(), 0, 0);
      const from = { path: earlier.path, bytes: source.size, sha256: sha256Of(source) };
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
      ...(context.before > 0 && context.after > 0 ? { context } : {}),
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
