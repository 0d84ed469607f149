import type { Proposal } from "../transcript/edits.js";
import { partsWithPointers } from "../transcript/outline.js";
import { type PointingPart, pointersOf } from "../transcript/parts.js";
import { movePointers } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";

export function movesOf(part: PointingPart, { repoint = (pointer) => pointer }: PassContext): Map<string, string> {
  return new Map(pointersOf(part).flatMap((old) => (repoint(old) === old ? [] : [[old, repoint(old)]])));
}

/** Keeps an earlier run's relative pointers working when the output goes to another folder. */
export const repoint: Pass = {
  name: "repoint",
  run: ({ messages }, context) =>
    partsWithPointers(messages).flatMap((part): Proposal[] => {
      const moves = movesOf(part, context);
      if (moves.size === 0) return [];
      const tokens =
        context.count(movePointers(part.stub?.text ?? "", moves)) +
        (part.kind === "result" ? (part.mediaTokens ?? 0) : 0);
      return [{ op: "repoint", part, moves, tokens, reason: { kind: "moved-output" } }];
    }),
};
