import { linesOf } from "../../io/lines.js";
import type { Source } from "../../io/source.js";
import { type Change, remove, set } from "../../json/change.js";
import { asArray, asObject, type JsonObject, tryParse } from "../../json/value.js";
import type { LineEdit } from "../agent.js";
import { isUnsent } from "./records.js";

/** The client writes the results of an older log again, as a message with this after the reply's id. */
const RESULTS_SUFFIX = /_response$/;

/** Leaves a patch only what it says of the `added` messages. The others keep their order, ahead of those listed. */
function patchChanges({ updates, orderIds }: JsonObject, added: ReadonlySet<unknown>): Change[] {
  const changes = asArray(updates).flatMap((update, index) =>
    added.has(asObject(update).id) ? [] : [remove(["$patch", "updates", index])],
  );
  if (!Array.isArray(orderIds)) return changes;
  const first = orderIds.findIndex((id) => added.has(id));
  return [...changes, set(["$patch", "orderIds"], first < 0 ? [] : orderIds.slice(first))];
}

/**
 * On resuming, Gemini CLI appends its own copy of the history, stubs and all, which would override what was restored.
 * It makes that copy again on the next resume.
 */
export function tailEdits(source: Source, tailStart: number): LineEdit[] {
  const [known, added] = [new Set<unknown>(), new Set<unknown>()];
  const edits: LineEdit[] = [];
  for (const { bytes, start, number: line } of linesOf(source)) {
    const record = asObject(tryParse(bytes.toString()));
    const { id, $set, $patch, $rewindTo } = record;
    for (const message of asArray(asObject($set).messages)) known.add(asObject(message).id);
    if (start < tailStart) known.add(id);
    else if ($patch) edits.push({ line, changes: patchChanges(asObject($patch), added) });
    // Going back to one of ctxwin's notes, which is gone now, would clear everything.
    else if ($rewindTo && !known.has($rewindTo)) edits.push({ line, changes: "drop" });
    else if (typeof id === "string") {
      const reply = id.replace(RESULTS_SUFFIX, "");
      if (known.has(reply) && !added.has(reply) && reply !== id) edits.push({ line, changes: "drop" });
      else if (!known.has(id) && !isUnsent(record)) added.add(id);
      known.add(id);
    }
  }
  return edits;
}
