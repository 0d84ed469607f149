import type { Edit } from "../transcript/edits.js";
import { partsOf } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

/** Takes out what the model is never sent, so it saves bytes and no tokens. */
export const slim: Pass = (outline, { policy, source }) => {
  if (!policy.slim) return [];
  // The copies of results that were stubbed or removed go with them anyway.
  const whole = new Set(
    partsOf(outline.messages, "result").filter((result) => outline.replaced.get(result)?.op !== "stub"),
  );
  const emptied = new Set(
    partsOf(source.messages, "result").flatMap((result) => (whole.has(result) ? [] : [result.row])),
  );
  return outline.rows.flatMap((row): Edit[] => {
    if (row.use === "spare") return [{ op: "drop", row, pass: "slim", reason: "never sent to the model" }];
    if (row.use === "history" && policy.slimHistory)
      return [{ op: "drop", row, pass: "slim-history", reason: "no longer sent" }];
    return row.hasCopy && !row.copyHoldsState && !emptied.has(row)
      ? [{ op: "strip-copy", row, pass: "slim", reason: "display copy of a result" }]
      : [];
  });
};
