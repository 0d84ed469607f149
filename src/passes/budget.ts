import { leastThat } from "../collections.js";
import { applyEdits, isReplacement, type Proposal } from "../transcript/edits.js";
import { type Outline, tokensOf } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { budgetFor, budgetText, hasBudget, sizeForBudget } from "../transcript/size-limits.js";
import { GAP_NOTE } from "../transcript/stubs.js";
import { lastResorts, mayUse, STEPS } from "./budget-steps.js";
import { turnCuts } from "./drop-turns.js";
import { evict } from "./evict.js";
import { creditedTo, type Pass, type PassContext } from "./pass.js";
import { excerptPastes } from "./pastes.js";
import { mended } from "./plan.js";
import { window } from "./window.js";

const sizeOf = (outline: Outline, edits: readonly Proposal[], context: PassContext): number =>
  sizeForBudget(mended(applyEdits(outline, edits), context), context.source, context.policy);

/** The deepest cut need not be the smallest: the note that fills a gap can outweigh the message that went. */
function smallestCut(
  cutting: (count: number) => Proposal[],
  sizeAfter: (edits: readonly Proposal[]) => number,
  deepest: number,
  noteTokens: number,
): number {
  let best = { count: deepest, size: Number.POSITIVE_INFINITY };
  for (let count = deepest; count >= 0; count--) {
    const edits = cutting(count);
    const size = sizeAfter(edits);
    if (size < best.size) best = { count, size };
    if (edits.length === 0 || size > best.size + noteTokens) break;
  }
  // Where little can go, even the deepest cut saves less than its note costs.
  return best.size < sizeAfter([]) ? best.count : 0;
}

/** Where the limit is out of reach, the edits give the smallest size that can be reached. */
function cutTo(limit: number, start: Outline, context: PassContext): Proposal[] {
  let outline = start;
  const sizeAfter = (edits: readonly Proposal[]): number => sizeOf(outline, edits, context);
  const fits = (edits: readonly Proposal[]): boolean => sizeAfter(edits) <= limit;

  let taken: Proposal[] = [];
  for (const { pass, cuts } of STEPS) {
    if (!mayUse(pass, context)) continue;
    const { length, first } = cuts(outline, context);
    const all = first(length);
    if (fits(all)) return taken.concat(creditedTo(pass, first(leastThat((count) => fits(first(count)), length))));
    // The notes that fill a fold's gaps can outweigh it.
    if (sizeAfter(all) > sizeAfter([])) continue;
    taken = taken.concat(creditedTo(pass, all));
    outline = applyEdits(outline, all);
  }

  if (!mayUse(window, context)) return taken;
  const { length, trial, final } = turnCuts(outline, context);
  const noteTokens = context.count(GAP_NOTE);
  const most = smallestCut(trial, sizeAfter, length, noteTokens);
  return taken.concat(creditedTo(window, most === 0 ? [] : final(leastThat((count) => fits(trial(count)), most))));
}

/** The last cut mostly frees more than was needed. That room goes to the newest stubs and inputs that fit in it. */
function putBack(edits: Proposal[], limit: number, start: Outline, context: PassContext): Proposal[] {
  const end = mended(applyEdits(start, edits), context);
  let room = limit - sizeForBudget(end, context.source, context.policy);
  const restored = new Set<Part>();
  // The oldest cut stays, or signed thinking after it would come back too.
  const shortened = new Set<Part>(edits.filter(isReplacement).map(({ part }) => part));
  const cut = end.messages.flatMap(({ parts }) => parts.filter((part) => shortened.has(part)));
  for (const part of cut.slice(1).reverse()) {
    const cost = tokensOf(start, part) - tokensOf(end, part);
    if (cost > room) continue;
    room -= cost;
    restored.add(part);
  }
  const fewer = edits.filter((edit) => !("part" in edit && restored.has(edit.part)));
  // A read that comes back brings with it the wording of results that refer to it.
  return restored.size === 0 || sizeOf(start, fewer, context) <= limit ? fewer : edits;
}

/** Makes the `first` edits, and then cuts what is still needed. */
function cutAfter(first: Proposal[], limit: number, start: Outline, context: PassContext): Proposal[] {
  const outline = applyEdits(start, first);
  return first.concat(putBack(cutTo(limit, outline, context), limit, outline, context));
}

/** A paste that the window would take is better shortened: its ends stay, and so may all that was said before it. */
function pastesTakenBy(edits: readonly Proposal[], outline: Outline, context: PassContext): Proposal[] {
  const taken = new Set(edits.flatMap((edit) => (edit.op === "remove" && edit.pass === window.name ? edit.parts : [])));
  return creditedTo(
    evict,
    excerptPastes(
      taken.size > 0 ? outline.messages.filter(({ parts }) => parts.some((part) => taken.has(part))) : [],
      context,
    ),
  );
}

export const budget: Pass = {
  name: "budget",
  isOn: hasBudget,
  describe: (policy) => `budget ${budgetText(policy)}`,
  run(outline, context) {
    const limit = budgetFor(context.source, context.policy);
    if (sizeOf(outline, [], context) <= limit) return [];
    const target = context.budgetTarget ?? limit;
    const edits = cutTo(target, outline, context);
    const size = sizeOf(outline, edits, context);
    if (size <= limit) {
      const pastes = pastesTakenBy(edits, outline, context);
      return pastes.length > 0 ? cutAfter(pastes, target, outline, context) : putBack(edits, target, outline, context);
    }

    const resorts = lastResorts(outline, context);
    if (resorts.length === 0) return edits;
    const cutWith = (count: number): Proposal[] => cutAfter(resorts.slice(0, count), target, outline, context);
    const deeper = cutWith(leastThat((count) => sizeOf(outline, cutWith(count), context) <= limit, resorts.length));
    return sizeOf(outline, deeper, context) < size ? deeper : edits;
  },
};
