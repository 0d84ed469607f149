import type { Proposal } from "../transcript/edits.js";
import { partsOf } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

/** Takes out what the model is never sent, so it saves bytes and no tokens. */
export const slim: Pass = {
  name: "slim",
  isOn: (policy) => Boolean(policy.slim || policy.slimHistory),
  describe: (policy) => (policy.slimHistory ? "slim with history" : "slim"),
  runsLast: true,
  run(outline, { policy, source }) {
    // The copies of results that were stubbed or removed go with them anyway.
    const whole = new Set(
      partsOf(outline.messages, "result").filter((result) => outline.replaced.get(result)?.op !== "stub"),
    );
    const emptied = new Set(
      partsOf(source.messages, "result").flatMap((result) => (whole.has(result) ? [] : [result.row])),
    );
    return outline.rows.flatMap((row): Proposal[] => {
      if (row.use === "unneeded") return [{ op: "drop", row, reason: { kind: "unsent" } }];
      if (row.use === "history" && policy.slimHistory)
        return [{ op: "drop", row, pass: "slim-history", reason: { kind: "history" } }];
      const strips = row.copies && !row.copyHoldsState && !emptied.has(row);
      return strips ? [{ op: "strip-copy", row, reason: { kind: "display-copy" } }] : [];
    });
  },
};
