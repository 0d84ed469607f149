import { sumOf } from "../collections.js";
import type { Edit } from "../transcript/edits.js";
import { type CallPart, pointersOf, type ResultPart } from "../transcript/outline.js";
import type { Pass, PassContext } from "./pass.js";

export function withNewPointers(text: string, part: CallPart | ResultPart, { repoint }: PassContext): string {
  return pointersOf(part).reduce((result, pointer) => result.replaceAll(pointer, () => repoint(pointer)), text);
}

/** Keeps an earlier run's relative pointers working when the output goes to another folder. */
export const repoint: Pass = (outline, context) => {
  const edits: Edit[] = [];
  for (const message of outline.messages) {
    for (const part of message.parts) {
      if ((part.kind !== "call" && part.kind !== "result") || pointersOf(part).length === 0) continue;
      const moves = new Map(
        pointersOf(part)
          .map((old) => [old, context.repoint(old)] as const)
          .filter(([old, now]) => old !== now),
      );
      if (moves.size === 0) continue;
      const line = part.kind === "result" ? part.stub?.line : undefined;
      const growth = line
        ? context.count(withNewPointers(line, part, context)) - context.count(line)
        : sumOf(moves, ([old, now]) => context.count(now) - context.count(old));
      edits.push({
        op: "repoint",
        part,
        moves,
        tokens: part.tokens + growth,
        pass: "repoint",
        reason: "the output is in another folder",
      });
    }
  }
  return edits;
};
