import { linesOf } from "../../io/lines.js";
import { type Source, sliceOf } from "../../io/source.js";
import { type Change, remove, set } from "../../json/change.js";
import { asArray, asObject, type JsonObject, textOf, tryParse } from "../../json/value.js";
import { holdsOwnText, isOwnText } from "../../transcript/stubs.js";
import type { LineEdit } from "../agent.js";
import { recordsOf } from "../records.js";
import { isUnsent } from "./records.js";

/** On resuming an older log, the client writes a reply's results again, under the reply's id plus this suffix. */
const RESULTS_SUFFIX = /_response$/;

/** Reduces a patch to what it says of the `added` messages. The others keep their order, ahead of those listed. */
function patchChanges({ updates, orderIds }: JsonObject, added: ReadonlySet<unknown>): Change[] {
  const changes = asArray(updates).flatMap((update, index) =>
    added.has(asObject(update).id) ? [] : [remove(["$patch", "updates", index])],
  );
  if (!Array.isArray(orderIds)) return changes;
  const first = orderIds.findIndex((id) => added.has(id));
  return [...changes, set(["$patch", "orderIds"], first < 0 ? [] : orderIds.slice(first))];
}

function patched(message: JsonObject, { toolCalls, content = message.content }: JsonObject): JsonObject {
  const updates = new Map(asArray(toolCalls).map((call) => [asObject(call).id, asObject(call)]));
  const calls = asArray(message.toolCalls).map((call) => ({ ...asObject(call), ...updates.get(asObject(call).id) }));
  return { ...message, content, ...(calls.length > 0 && { toolCalls: calls }) };
}

/** The messages that the client has after it has played back a log. */
function historyOf(log: Source): JsonObject[] {
  const messages = new Map<unknown, JsonObject>();
  for (const [record] of recordsOf(log)) {
    const [checkpoint, patch] = [asObject(record.$set).messages, asObject(record.$patch)];
    if (Array.isArray(checkpoint)) messages.clear();
    for (const message of [record, ...asArray(checkpoint)].map(asObject))
      if (typeof message.id === "string") messages.set(message.id, message);
    for (const update of [patch, ...asArray(patch.updates)].map(asObject)) {
      const message = messages.get(update.id);
      if (message) messages.set(update.id, patched(message, update));
    }
    for (const id of asArray(patch.removeIds)) messages.delete(id);
    for (const id of asArray(patch.orderIds)) {
      const message = messages.get(id);
      if (message && messages.delete(id)) messages.set(id, message);
    }
    const ids = "$rewindTo" in record ? [...messages.keys()] : [];
    for (const id of ids.slice(Math.max(0, ids.indexOf(record.$rewindTo)))) messages.delete(id);
  }
  return [...messages.values()];
}

const isNote = ({ content, toolCalls }: JsonObject): boolean =>
  !toolCalls && isOwnText(textOf(Array.isArray(content) ? asObject(content[0]).text : content));

/** A checkpoint's messages, with the restored history in place of the compacted one. */
function withHistory(checkpoint: readonly JsonObject[], history: readonly JsonObject[]): JsonObject[] {
  const positions = new Map(history.map(({ id }, index) => [id, index]));
  const isCopiedResult = ({ id }: JsonObject): boolean => positions.has(textOf(id).replace(RESULTS_SUFFIX, ""));
  const messages: JsonObject[] = [];
  let next: number | undefined;
  for (const message of checkpoint) {
    const position = positions.get(message.id);
    if (position === undefined) {
      if (!isNote(message) && !isCopiedResult(message)) messages.push(message);
      continue;
    }
    // If the checkpoint starts with the client's own summary, the turns that were summarised are not put back.
    next ??= messages.every(isUnsent) ? 0 : position;
    messages.push(...history.slice(next, position + 1));
    next = Math.max(next, position + 1);
  }
  return messages;
}

/**
 * On resuming, Gemini CLI appends its own copy of the history, stubs and all, which would override what was restored.
 * It makes that copy again on the next resume.
 */
export function tailEdits(source: Source, tailStart: number): LineEdit[] {
  const [known, added] = [new Set<unknown>(), new Set<unknown>()];
  const edits: LineEdit[] = [];
  let history: JsonObject[] | undefined;
  for (const { bytes, start, number: line } of linesOf(source)) {
    const record = asObject(tryParse(bytes.toString()));
    const { id, $set, $patch, $rewindTo } = record;
    const checkpoint = asArray(asObject($set).messages).map(asObject);
    if (start >= tailStart && checkpoint.length > 0) {
      history ??= historyOf(sliceOf(source, 0, tailStart));
      const messages = withHistory(checkpoint, history);
      edits.push({ line, changes: [set(["$set", "messages"], messages)] });
      for (const message of messages) if (!known.has(message.id) && !isUnsent(message)) added.add(message.id);
      for (const message of messages) known.add(message.id);
    } else if (start < tailStart) for (const message of [record, ...checkpoint]) known.add(message.id);
    else if ($patch) edits.push({ line, changes: patchChanges(asObject($patch), added) });
    // The target was one of ctxwin's notes, which is gone now. Rewinding to an unknown id would clear everything.
    else if ($rewindTo && !known.has($rewindTo)) edits.push({ line, changes: "drop" });
    else if (typeof id === "string") {
      const reply = id.replace(RESULTS_SUFFIX, "");
      const isCopy = known.has(reply) && !added.has(reply) && (reply !== id || holdsOwnText(bytes));
      if (isCopy) edits.push({ line, changes: "drop" });
      else if (!known.has(id) && !isUnsent(record)) added.add(id);
      known.add(id);
    }
  }
  return edits;
}
