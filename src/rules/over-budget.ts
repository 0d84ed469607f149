import { inClientTokens } from "../transcript/client-scale.js";
import { totalTokens } from "../transcript/outline.js";
import type { Rule } from "./rule.js";

export const overBudget: Rule = {
  name: "over-budget",
  severity: "error",
  check(outline, { budget, budgetScale }) {
    const row = outline.rows[0];
    if (budget === undefined || !row) return [];
    const tokens = budgetScale ? inClientTokens(outline, budgetScale) : totalTokens(outline);
    return tokens > budget
      ? [
          {
            row,
            tokens,
            message: `the conversation has ${tokens} tokens${budgetScale ? " as its client counts" : ""}, over the budget of ${budget}`,
          },
        ]
      : [];
  },
};
