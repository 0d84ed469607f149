import { plural } from "../text.js";
import type { Action } from "../transcript/edits.js";
import { defectRule, type Rule } from "./rule.js";

export const invalidJson: Rule = defectRule("invalid-json", "error", ({ row, mended, salvage = [] }) =>
  mended !== undefined
    ? { actions: [{ op: "mend-json", row, json: mended }], summary: "wrote null, or an escape" }
    : salvage.length > 0
      ? {
          actions: [
            { op: "prepend", row, records: salvage },
            { op: "drop", row },
          ],
          summary: `kept ${plural(salvage.length, "whole record")} of the line`,
        }
      : { actions: [{ op: "drop", row }], summary: "dropped the line" },
);

export const missingHeader: Rule = defectRule("missing-header", "warning", ({ row, salvage = [], replaces }) => {
  const prepend: Action = { op: "prepend", row, records: salvage };
  return replaces
    ? { actions: [prepend, { op: "drop", row: replaces }], summary: "moved the header to the top" }
    : { actions: [prepend], summary: "wrote a new one" };
});

export const malformedMessage: Rule = defectRule("malformed-message", "error", ({ row }) => ({
  actions: [{ op: "drop", row }],
  summary: "dropped it",
}));

export const unknownMessage: Rule = defectRule("unknown-message", "warning", () => undefined);

export const brokenChain: Rule = defectRule("broken-chain", "warning", ({ row }) => ({
  actions: [{ op: "relink", row }],
  summary: "linked it to the record before it",
}));

export const loneSurrogate: Rule = defectRule(
  "lone-surrogate",
  ({ fixesOnLoad }) => (fixesOnLoad?.includes("lone-surrogate") ? "warning" : "error"),
  ({ row }) => ({ actions: [{ op: "mend-text", row }], summary: "replaced it with U+FFFD" }),
);

export const duplicateEntryId: Rule = defectRule("duplicate-entry-id", "warning", ({ settings = [] }) => ({
  actions: settings.map((setting) => ({ op: "set", ...setting })),
  summary: "gave it an id of its own",
}));

/** The fix only has to touch the file, since Codex's writer renumbers the lines on any edit. */
export const repeatedOrdinal: Rule = defectRule("repeated-ordinal", "warning", ({ row }) => ({
  actions: [{ op: "relink", row }],
  summary: "numbered the lines afresh",
}));
