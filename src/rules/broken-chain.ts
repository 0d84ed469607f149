import { defectRule, type Rule } from "./rule.js";

export const brokenChain: Rule = defectRule("broken-chain", "warning", ({ row }) => ({
  actions: [{ op: "relink", row }],
  summary: "linked it to the record before it",
}));
