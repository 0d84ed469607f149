import type { SessionPlan, SessionWriter } from "../../formats/shared/format.js";
import { setUsage } from "../../formats/shared/usage.js";
import { type Change, type RecordView, set } from "../../json/change.js";
import { asNumber, asObject } from "../../json/value.js";
import { firstPart, isSystemOrContext } from "../../transcript/outline.js";
import { type CodexRecords, USAGE, USAGE_PATH } from "./records.js";

const ID_KEYS = ["session_id", "thread_id"];

/** Drops the display events of turns that are gone. */
function dropEvents({ turns }: CodexRecords, plan: SessionPlan): void {
  for (const { messages, events } of turns) {
    const rows = messages.filter((message) => !isSystemOrContext(message)).map((message) => firstPart(message).row);
    const windowed = rows.length > 0 && rows.every((row) => row.use === "sent" && plan.dropped.has(row));
    if (windowed) for (const event of events) plan.dropped.add(event);
  }
}

/**
 * Drops a rollback whose preceding turn is dropped. Left alone, it would undo the context or compaction before that.
 */
function dropExposedRollbacks({ rollbacks }: CodexRecords, { dropped }: SessionPlan): void {
  for (const { after, rows } of rollbacks) {
    if (after && dropped.has(after)) for (const row of rows) if (row.use !== "state") dropped.add(row);
  }
}

function usageChanges(view: RecordView, tokens: number): Change[] {
  const usage = asObject(view.get(USAGE_PATH));
  const cached = asNumber(usage.cached_input_tokens) > 0 ? [set([...USAGE_PATH, "cached_input_tokens"], 0)] : [];
  return [...setUsage(USAGE_PATH, usage, USAGE, tokens), ...cached];
}

/** Where a subagent's own history starts once earlier lines have gone or been added. */
function subagentStart(
  { ordinals, firstOrdinal = 0, subagentStart: start = 0 }: CodexRecords,
  plan: SessionPlan,
): number {
  let next = firstOrdinal;
  for (const [row, ordinal] of ordinals) {
    if (ordinal < start)
      next += (plan.dropped.has(row) ? 0 : 1) + (plan.before.get(row) ?? 0) + (plan.after.get(row) ?? 0);
  }
  return next;
}

export function codexWriter(records: CodexRecords, plan: SessionPlan): SessionWriter {
  dropExposedRollbacks(records, plan);
  dropEvents(records, plan);
  // Codex skips over gaps with a warning, so the lines are numbered afresh.
  let ordinal = records.firstOrdinal;
  const nextOrdinal = (): number | undefined => (ordinal === undefined ? undefined : ordinal++);

  return {
    changes(row, view) {
      const changes: Change[] = [];
      const stored = records.ordinals.get(row);
      const renumbered = stored === undefined ? undefined : nextOrdinal();
      if (renumbered !== undefined && renumbered !== stored) changes.push(set(["ordinal"], renumbered));
      if (row === records.usageRow && plan.usage !== undefined) changes.push(...usageChanges(view, plan.usage));
      if (row === records.meta && records.subagentStart !== undefined) {
        changes.push(set(["payload", "subagent_history_start_ordinal"], subagentStart(records, plan)));
      }
      for (const key of plan.newId && row.use !== "sent" ? ID_KEYS : []) {
        if (view.raw(["payload", key])) changes.push(set(["payload", key], plan.newId));
      }
      if (row === records.meta && plan.newId) changes.push(set(["payload", "id"], plan.newId));
      return changes;
    },
    envelope: (payload, _row, _side, _index, view) => ({
      timestamp: view.get(["timestamp"]),
      ordinal: nextOrdinal(),
      type: "response_item",
      payload,
    }),
  };
}
