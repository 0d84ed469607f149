import { isAbsolute } from "node:path";
import { label } from "../text.js";
import { partsWithPointers } from "../transcript/outline.js";
import { pointersOf } from "../transcript/parts.js";
import type { Rule } from "./rule.js";

export const missingSpill: Rule = {
  name: "missing-spill",
  severity: "warning",
  check: ({ messages }, { spillExists }) =>
    partsWithPointers(messages).flatMap((part) =>
      pointersOf(part)
        // A plugin's relative pointer starts from where the agent ran, not from the session's file.
        .filter((pointer) => !part.row.byPlugin || isAbsolute(pointer))
        .filter((pointer) => !spillExists(pointer))
        .map((pointer) => ({ row: part.row, message: `${label(pointer, 200)} is not in the store` })),
    ),
};
