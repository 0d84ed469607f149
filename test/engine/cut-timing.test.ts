import { expect, test } from "vitest";
import { afterRequest, NO_TIMING, payback } from "../../src/engine/cut-timing.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { checkOptions } from "../../src/policy/schema.js";

const PRICES = { read: 0.25, write: 1.25 };

test("a result counts as a saving once the rule that keeps fewest would cut it", () => {
  const policy = resolvePolicy(checkOptions({ prune: { keepLast: 10, tools: { read: 2 } } }));
  expect(afterRequest(NO_TIMING, [400, 30, 2], policy, PRICES)).toEqual({
    waiting: [30, 2],
    saving: 400,
    wasted: 100,
    requestsSinceCut: 1,
  });
});

test("a cut costs the writing of what stays, less the reading that this replaces", () => {
  const timing = { waiting: [], saving: 10_000, wasted: 40_000, requestsSinceCut: 16 };
  expect(payback(timing, 50_000, resolvePolicy({}), PRICES)).toBe(1);
});
