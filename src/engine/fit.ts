import { planCompaction } from "../passes/index.js";
import type { Plan } from "../passes/plan.js";
import { type Outline, totalTokens } from "../transcript/outline.js";
import { budgetFor, hasBudget, isBelowTrigger } from "../transcript/size-limits.js";
import type { EngineContext } from "./context.js";
import type { Recount } from "./rendering.js";

// Passes add up the sizes of parts, which only approximates the size under a chat template. So each plan is rendered,
// and then made again with its limit corrected by the difference.

/** Each try renders and counts the whole conversation. */
const MAX_TRIES_TO_KEEP_MORE = 4;
/** A smaller share of the budget is not worth another try. */
const NEGLIGIBLE = 0.01;

interface Attempt {
  limit: number;
  plan: Plan;
  /** The size by the passes' sum, and when rendered. */
  expected: number;
  size: number;
}

/** A plan whose rendered text fits the budget, or else the smallest that can be reached. */
export function planToFit(source: Outline, context: EngineContext, recount: Recount): Plan {
  const { policy } = context;
  const budget = budgetFor(source, policy);
  const attempt = (limit: number): Attempt => {
    const limited = limit === budget ? policy : { ...policy, budget: limit, budgetPercent: undefined };
    const planned = planCompaction({ source, ...context, policy: limited });
    const plan = { ...planned, outline: recount(planned) };
    return { limit, plan, expected: totalTokens(planned.outline), size: totalTokens(plan.outline) };
  };
  const corrected = ({ expected, size }: Attempt): number => budget + expected - size;

  let best = attempt(budget);
  if (!hasBudget(policy) || isBelowTrigger(source, policy)) return best.plan;

  let tooHigh = Number.POSITIVE_INFINITY;
  while (best.size > budget) {
    if (best.expected > best.limit) return best.plan;
    tooHigh = best.limit;
    best = attempt(corrected(best));
  }

  // A cut can save more than expected, since a removed message takes its markup along. So try keeping more.
  for (let tries = 0; tries < MAX_TRIES_TO_KEEP_MORE; tries++) {
    const limit = corrected(best) < tooHigh ? corrected(best) : Math.floor((best.limit + tooHigh) / 2);
    if (limit - best.limit <= budget * NEGLIGIBLE) break;
    const next = attempt(limit);
    if (next.size > budget) tooHigh = limit;
    else if (next.size > best.size) best = next;
    else break;
  }
  return best.plan;
}
