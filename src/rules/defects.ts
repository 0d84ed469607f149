import { plural } from "../text.js";
import type { Action } from "../transcript/edits.js";
import { defectRule, type Rule } from "./rule.js";

export const invalidJson: Rule = defectRule("invalid-json", "error", ({ row, recovery }) => {
  const drop: Action = { op: "drop", row };
  switch (recovery.kind) {
    case "correct":
      return { actions: [{ op: "mend-json", row, json: recovery.json }], summary: "wrote null, or an escape" };
    case "split":
      return {
        actions: [{ op: "prepend", row, records: recovery.records }, drop],
        summary: `kept ${plural(recovery.records.length, "whole record")} of the line`,
      };
    case "drop":
      return { actions: [drop], summary: "dropped the line" };
    case "none":
      return undefined;
  }
});

export const missingHeader: Rule = defectRule("missing-header", "warning", ({ row, header, movedFrom }) => {
  const prepend: Action = { op: "prepend", row, records: [header] };
  return movedFrom
    ? { actions: [prepend, { op: "drop", row: movedFrom }], summary: "moved the header to the top" }
    : { actions: [prepend], summary: "wrote a new one" };
});

export const malformedMessage: Rule = defectRule("malformed-message", "error", ({ row, mayDrop }) =>
  mayDrop ? { actions: [{ op: "drop", row }], summary: "dropped it" } : undefined,
);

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

export const duplicateEntryId: Rule = defectRule("duplicate-entry-id", "warning", ({ places, newId }) => ({
  actions: places.map((place) => ({ op: "set", ...place, value: newId })),
  summary: "gave it an id of its own",
}));

/** The fix only has to touch the file, since the session's writer renumbers the lines on any edit. */
export const repeatedOrdinal: Rule = defectRule("repeated-ordinal", "warning", ({ row }) => ({
  actions: [{ op: "relink", row }],
  summary: "numbered the lines afresh",
}));
