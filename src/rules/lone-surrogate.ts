import { defectRule, type Rule } from "./rule.js";

export const loneSurrogate: Rule = defectRule(
  "lone-surrogate",
  ({ heals }) => (heals?.includes("lone-surrogate") ? "warning" : "error"),
  ({ row }) => ({ actions: [{ op: "mend-text", row }], summary: "replaced it with U+FFFD" }),
);
