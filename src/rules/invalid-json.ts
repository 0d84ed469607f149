import { plural } from "../text.js";
import { defectRule, type Rule } from "./rule.js";

export const invalidJson: Rule = defectRule("invalid-json", "error", ({ row, salvage = [] }) =>
  salvage.length > 0
    ? {
        actions: [{ op: "split", row, records: salvage }],
        summary: `kept ${plural(salvage.length, "whole record")} of the line`,
      }
    : { actions: [{ op: "drop", row }], summary: "dropped the line" },
);
