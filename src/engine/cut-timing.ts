import { DEFAULT_KEEP_LAST, type Policy } from "../policy/policy.js";
import type { CachePrices } from "../tables/models.js";

// Decides when a cut pays in a loop with a prompt cache. Not cutting costs a cache read of the extra tokens on every
// request. Cutting costs writing the cache again. A cut is due once the first cost has added up to the second. This is
// the rent-or-buy rule, which needs no guess at how long the conversation will go on.

/** In a smaller conversation a cut saves little, and makes the agent read things again. */
const DEFAULT_TRIGGER = 20_000;

/** Plain data that is never changed, so that a loop can go back to any earlier request. */
export interface Timing {
  /** For each of the newest results, oldest first: the tokens that a cut will save on it once it is old enough. */
  waiting: readonly number[];
  /** The tokens that a cut would save now. */
  saving: number;
  /** What reading those tokens has cost since the last cut, in ordinary input tokens. */
  wasted: number;
  requestsSinceCut: number;
}

export const NO_TIMING: Timing = { waiting: [], saving: 0, wasted: 0, requestsSinceCut: 0 };

/** How many of the newest results the policy leaves alone. */
function resultsKept({ prune, window, pruneInputs, fold }: Policy): number {
  const counts = [
    prune.keepLast ?? (pruneInputs || fold ? DEFAULT_KEEP_LAST : undefined),
    ...prune.tools.map(({ keepLast }) => keepLast),
    window.maxMessages && Math.floor(window.maxMessages / 2),
  ].filter((count) => count !== undefined);
  // The model has yet to see the newest result.
  return Math.max(1, counts.length > 0 ? Math.min(...counts) : 0);
}

/** After one more request, whose new results would save `savings` tokens each. */
export function afterRequest(timing: Timing, savings: readonly number[], policy: Policy, prices: CachePrices): Timing {
  const all = [...timing.waiting, ...savings];
  const old = all.splice(0, all.length - resultsKept(policy));
  const saving = old.reduce((sum, tokens) => sum + tokens, timing.saving);
  return {
    waiting: all,
    saving,
    wasted: timing.wasted + prices.read * saving,
    requestsSinceCut: timing.requestsSinceCut + 1,
  };
}

/** Replaces the forecast saving with the one that a real plan gave. */
export const corrected = (timing: Timing, saving: number): Timing => ({
  ...timing,
  saving,
  wasted: timing.saving > 0 ? (timing.wasted * saving) / timing.saving : 0,
});

export const afterCut = ({ waiting }: Timing): Timing => ({ ...NO_TIMING, waiting });

export const isTooSmall = (tokens: number, { trigger = DEFAULT_TRIGGER }: Policy): boolean => tokens < trigger;

/** The cost of not cutting over the cost of cutting a request of `tokens`. A cut is due from 1. */
export function payback(timing: Timing, tokens: number, policy: Policy, prices: CachePrices): number {
  if (isTooSmall(tokens, policy) || timing.saving <= 0 || timing.requestsSinceCut < policy.step) return 0;
  const rewriting = (prices.write - prices.read) * (tokens - timing.saving);
  return rewriting > 0 ? timing.wasted / rewriting : Number.POSITIVE_INFINITY;
}
