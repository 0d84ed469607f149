import { expect, test } from "vitest";
import { planToFit } from "../../src/engine/fit.js";
import { MessageList } from "../../src/library/message-list.js";
import { contextOf } from "../../src/library/options.js";
import type { Plan } from "../../src/passes/plan.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { totalTokens } from "../../src/transcript/outline.js";
import { LONG, say, step, user } from "../support/sketch.js";

const MESSAGES = [user("Go."), ...step("a", LONG.repeat(9)), say("Done.")];

function read(budget: number) {
  const context = contextOf(resolvePolicy({ budget, tokenizer: "estimate" }), "store/");
  return { context, outline: new MessageList(MESSAGES, context, { backend: null }).transcript.outline };
}

test.each([
  [0, 0],
  [1, 1],
])("a conversation that renders %i tokens over its budget gets %i edits", (over, edits) => {
  const budget = totalTokens(read(1).outline);
  const { context, outline } = read(budget);
  const recount = (plan: Plan) => ({ ...plan.outline, fixedTokens: over });
  const plan = planToFit(outline, context, recount);
  expect(plan.edits).toHaveLength(edits);
  expect(totalTokens(plan.outline)).toBeLessThanOrEqual(budget);
});
