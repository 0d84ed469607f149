import type { MeasureOptions } from "../formats/shared/token-counter.js";
import type { Policy } from "../policy/policy.js";
import { hasBudget, isBelowTrigger } from "../transcript/size-limits.js";
import { budget } from "./budget.js";
import { LAST_RESORT_CHARS } from "./budget-steps.js";
import { evict, maxCharsOf } from "./evict.js";
import { fold } from "./fold.js";
import { inputs } from "./inputs.js";
import type { Pass, PassContext } from "./pass.js";
import { type Plan, runPasses } from "./plan.js";
import { prune } from "./prune.js";
import { reasoning } from "./reasoning.js";
import { reloadedSkills } from "./reloaded-skills.js";
import { repoint } from "./repoint.js";
import { slim } from "./slim.js";
import { usage } from "./usage.js";
import { window, windowOnSummarised } from "./window.js";

/** In running order. The window comes early, so that nothing is spilled for a message that goes. */
const PASSES: readonly Pass[] = [
  repoint,
  window,
  prune,
  reloadedSkills,
  // The window runs again because removing results can change where it starts, and so which earlier prompt it needs.
  window,
  evict,
  inputs,
  reasoning,
  // Fold comes after the passes that shorten results, so that it judges a run as a second compaction would find it.
  fold,
  window,
  windowOnSummarised,
  slim,
  budget,
  usage,
];

const describePasses = (policy: Policy): string[] =>
  [...new Set(PASSES)].flatMap((pass) => (pass.describe && pass.isOn?.(policy) ? pass.describe(policy) : []));

export const runsAnyPass = (policy: Policy): boolean => PASSES.some((pass) => pass.describe && pass.isOn?.(policy));

export function describePolicy(policy: Policy): string {
  const timing = [
    policy.trigger && `from ${policy.trigger} tokens`,
    policy.step > 1 && `step ${policy.step}`,
    policy.spills === false && "no spills",
  ];
  const phrases = runsAnyPass(policy) ? [...describePasses(policy), ...timing.filter(Boolean)] : ["no pass"];
  return `${policy.preset ? `${policy.preset}: ` : ""}${phrases.join(", ")}`;
}

/** What reading has to record for this policy's passes. */
export function planningFor(policy: Policy): MeasureOptions["planning"] {
  return {
    evictOver: policy.evict.asNeeded ? LAST_RESORT_CHARS : maxCharsOf(policy),
    movesInputs: Boolean(policy.pruneInputs || policy.fold || hasBudget(policy)),
  };
}

export function planCompaction(given: PassContext): Plan {
  const { policy, source, forking } = given;
  const context =
    policy.spills === false && given.prefix !== null ? { ...given, prefix: null, onlyInUndo: true } : given;
  const isIdle = isBelowTrigger(source, policy) || !(forking || runsAnyPass(policy));
  const plan = runPasses(isIdle ? [repoint] : PASSES, context);
  // A cut for the budget has already broken the prompt cache, so plan again without holding cuts back for `step`.
  const catchesUp =
    policy.step > 1 &&
    plan.edits.some(({ pass, reason }) => (pass === window.name || pass === fold.name) && reason.kind === "budget");
  return catchesUp ? runPasses(PASSES, { ...context, policy: { ...policy, step: 1 } }) : plan;
}
