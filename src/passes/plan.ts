import { sumOf } from "../collections.js";
import { applyEdits, type Edit, isReplacement } from "../transcript/edits.js";
import { bindsThinking, withOpenTurnPinned } from "../transcript/open-turn.js";
import { firstPart, type Outline } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { cachePoints } from "./cache-points.js";
import { citations } from "./citations.js";
import { fillGaps } from "./fill-gaps.js";
import { creditedTo, type Pass, type PassContext } from "./pass.js";
import { invalidatedReasoning } from "./reasoning.js";
import { unchangedReads } from "./unchanged-reads.js";

export interface Plan {
  /** Only those that take effect: no part is edited twice. */
  edits: readonly Edit[];
  outline: Outline;
}

/** The passes that follow every plan, to keep the conversation valid after its edits. */
const FOLLOW_UP_PASSES: readonly Pass[] = [unchangedReads, invalidatedReasoning, cachePoints, citations, fillGaps];

function runInOrder(passes: readonly Pass[], start: Outline, context: PassContext): Plan {
  let [outline, edits] = [start, [] as Edit[]];
  for (const pass of passes.filter(({ isOn }) => isOn?.(context.policy) ?? true)) {
    const added = creditedTo(pass, pass.run(outline, context));
    edits = edits.concat(added);
    outline = applyEdits(outline, added);
  }
  return { edits, outline };
}

/** The outline after the follow-up passes, so that a pass can measure what would really be written. */
export const mended = (edited: Outline, context: PassContext): Outline =>
  runInOrder(FOLLOW_UP_PASSES, edited, context).outline;

/** Leaves out edits that a later one overrode, such as the stub of a result that the window then took. */
function settle({ edits, outline }: Plan): Edit[] {
  const removed = new Set<Part>(edits.flatMap((edit) => (edit.op === "remove" ? edit.parts : [])));
  const inserted = new Set<Part>(edits.flatMap((edit) => (edit.op === "insert" ? edit.message.parts : [])));
  return edits.filter((edit) => {
    if (isReplacement(edit)) return outline.replaced.get(edit.part) === edit && !removed.has(edit.part);
    if (edit.op === "insert") return !removed.has(firstPart(edit.message));
    return edit.op !== "remove" || !edit.parts.every((part) => inserted.has(part));
  });
}

/** Runs passes and then the follow-up passes. Every plan is made here, so that none skips those. */
export function runPasses(passes: readonly Pass[], given: PassContext): Plan {
  const keepsThinking = bindsThinking(given.source.endpoint) === false || given.policy.reasoning === "keep";
  const context = keepsThinking ? { ...given, source: withOpenTurnPinned(given.source) } : given;
  const order = [
    ...passes.filter(({ runsLast }) => !runsLast),
    ...FOLLOW_UP_PASSES,
    ...passes.filter(({ runsLast }) => runsLast),
  ];
  const plan = runInOrder(order, context.source, context);
  return { edits: settle(plan), outline: plan.outline };
}

export function tokensSavedBy(edit: Edit): number {
  if (isReplacement(edit)) return edit.part.tokens - edit.tokens - (edit.part.framing ?? 0);
  if (edit.op === "remove") return sumOf(edit.parts, (part) => part.tokens);
  return edit.op === "insert" ? -firstPart(edit.message).tokens : 0;
}
