import { defectRule, type Rule } from "./rule.js";

export const malformedMessage: Rule = defectRule("malformed-message", "error", ({ row }) => ({
  actions: [{ op: "drop", row }],
  summary: "dropped it",
}));
