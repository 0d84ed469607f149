import type { Proposal } from "../transcript/edits.js";
import { type Outline, partsOf } from "../transcript/outline.js";
import { essentialsOf } from "./essentials.js";
import { evict, evictOver, unseenResults } from "./evict.js";
import { fold, foldEdits, foldsOf } from "./fold.js";
import { inputs, moveInputsOf } from "./inputs.js";
import { type Cuts, creditedTo, type Pass, type PassContext, savesTokens, TO_FIT } from "./pass.js";
import { excerptPastes } from "./pastes.js";
import { prune, stubEdit } from "./prune.js";
import { dropOldReasoning, reasoning } from "./reasoning.js";
import { reloadedSkills } from "./reloaded-skills.js";
import { type Stale, staleResults } from "./stale.js";
import { tierCuts } from "./tiers.js";
import { window } from "./window.js";

// What a budget may cut while all prose stays.

/** The results that an agent is working from. */
const NEWEST = 3;

/** Leaves room for a pointer's whole preview. */
export const LAST_RESORT_CHARS = 2000;

export interface Step {
  /** What its edits are credited to. */
  pass: Pass;
  cuts(outline: Outline, context: PassContext): Cuts;
}

/** A model learns all of a training row but its results, so anything else is cut only where the user asked for that. */
export const mayUse = (pass: Pass, { policy }: PassContext): boolean =>
  !policy.dataset || pass === evict || pass === prune || pass.isOn?.(policy) === true;

/** The results that the model has seen, apart from the `newest`. Tools' own counts do not hold against a budget. */
function seenResults(outline: Outline, { policy }: PassContext, newest: number): Stale[] {
  const tools = policy.prune.tools.map((rule) => ({ ...rule, keepLast: 0 }));
  const prune = { ...policy.prune, tools, reportChars: 0 };
  const results = partsOf(outline.messages, "result");
  const kept = new Set(results.slice(Math.max(0, results.length - newest)));
  return staleResults(outline, { ...policy, step: 1, prune }, 0).filter(({ result }) => !kept.has(result));
}

function oneByOne(pass: Pass, run: Pass["run"]): Step {
  const cuts: Step["cuts"] = (outline, context) => {
    const edits = run(outline, context).filter((edit) => savesTokens(outline, edit));
    return { length: edits.length, first: (count) => edits.slice(0, count) };
  };
  return { pass, cuts };
}

const pruning = (newest: number): Step =>
  oneByOne(prune, (outline, context) =>
    seenResults(outline, context, newest).flatMap(({ result, isProtected }) =>
      isProtected ? [] : (stubEdit(result, context, TO_FIT) ?? []),
    ),
  );

const movingInputs = (newest: number): Step =>
  oneByOne(inputs, (outline, context) => {
    const old = seenResults(outline, context, newest);
    // Of a refused call, only what the user said has to stay.
    const movable = old.map((item) => (item.essential === "refusal" ? { ...item, isProtected: false } : item));
    return moveInputsOf(movable, context, TO_FIT);
  });

const droppingReasoning: Step = oneByOne(reasoning, (outline, { policy }) =>
  policy.reasoning === "keep" ? [] : dropOldReasoning(outline, policy, TO_FIT),
);

const folding = (newest: number): Step => ({
  pass: fold,
  cuts(outline, context) {
    const old = context.policy.fold === false ? [] : seenResults(outline, context, newest);
    const folds = foldsOf(outline, old, context).filter(({ tokensSaved }) => tokensSaved > 0);
    return { length: folds.length, first: (count) => foldEdits(outline, folds.slice(0, count), context, TO_FIT) };
  },
});

const ageing: Step = {
  pass: prune,
  cuts(outline, context) {
    const mayFold = context.policy.fold !== false && mayUse(fold, context);
    return tierCuts(outline, seenResults(outline, context, NEWEST), context, { newest: NEWEST, mayFold });
  },
};

/** From the least loss to the most. */
export const STEPS: readonly Step[] = [
  oneByOne(evict, evict.run),
  oneByOne(reloadedSkills, reloadedSkills.run),
  ageing,
  pruning(NEWEST),
  movingInputs(NEWEST),
  droppingReasoning,
  folding(NEWEST),
  pruning(0),
  movingInputs(0),
];

/** Unless the user has set an eviction limit, a preview is better than no output at all. */
function previewUnseen(outline: Outline, context: PassContext): Proposal[] {
  if (!context.policy.evict.asNeeded) return [];
  const previews = evictOver(LAST_RESORT_CHARS, unseenResults(outline), outline, context);
  return previews.map((edit) => ({ ...edit, reason: TO_FIT }));
}

/** Stubs for skills and rule files, the largest first. */
function moveInstructions(outline: Outline, context: PassContext): Proposal[] {
  return [...essentialsOf(outline.messages, context.policy)]
    .flatMap(([result, essential]) => (essential === "instructions" && !result.uneditable ? [result] : []))
    .sort((a, b) => b.tokens - a.tokens)
    .flatMap((result) => stubEdit(result, context, { kind: "instructions" }) ?? [])
    .filter((edit) => savesTokens(outline, edit));
}

function moveNewestInputs(outline: Outline, context: PassContext): Proposal[] {
  const essentials = essentialsOf(outline.messages, context.policy);
  const newest = unseenResults(outline).map((result) => ({ result, isProtected: essentials.has(result) }));
  return moveInputsOf(newest, context, TO_FIT).filter((edit) => savesTokens(outline, edit));
}

/** What may go where dropping every old turn is not enough, from the least loss to the most. */
export const lastResorts = (outline: Outline, context: PassContext): Proposal[] => [
  ...creditedTo(inputs, mayUse(inputs, context) ? moveNewestInputs(outline, context) : []),
  ...creditedTo(evict, previewUnseen(outline, context)),
  ...creditedTo(evict, mayUse(window, context) ? excerptPastes(outline.messages, context) : []),
  ...creditedTo(prune, moveInstructions(outline, context)),
];
