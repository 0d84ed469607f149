import type { Edit } from "../transcript/edits.js";
import { countedText, inputJson } from "../transcript/inputs.js";
import { type CallPart, contentPath, partsWithPointers, pointersOf, type ResultPart } from "../transcript/outline.js";
import { movePointers } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";

function movesOf(part: CallPart | ResultPart, { repoint = (pointer) => pointer }: PassContext): Map<string, string> {
  return new Map(pointersOf(part).flatMap((old) => (repoint(old) === old ? [] : [[old, repoint(old)]])));
}

export function withNewPointers(text: string, part: CallPart | ResultPart, context: PassContext): string {
  return movePointers(text, movesOf(part, context));
}

function sentText(part: CallPart | ResultPart, { view }: PassContext): string {
  if (part.kind === "call") return countedText(part, inputJson(view(part.row), part));
  return part.slot.payload(view(part.row).get(contentPath(part))).text;
}

/** Keeps an earlier run's relative pointers working when the output goes to another folder. */
export const repoint: Pass = ({ messages }, context) =>
  partsWithPointers(messages).flatMap((part): Edit[] => {
    const moves = movesOf(part, context);
    if (moves.size === 0) return [];
    const tokens = context.count(movePointers(sentText(part, context), moves));
    return [{ op: "repoint", part, moves, tokens, pass: "repoint", reason: "the output is in another folder" }];
  });
