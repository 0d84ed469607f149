import { label } from "../text.js";
import { pointersOf } from "../transcript/outline.js";
import type { Problem, Rule } from "./rule.js";

export const missingSpill: Rule = {
  name: "missing-spill",
  severity: "warning",
  check({ messages }, { spillExists }) {
    const problems: Problem[] = [];
    for (const message of messages) {
      for (const part of message.parts) {
        for (const pointer of pointersOf(part)) {
          if (!spillExists(pointer))
            problems.push({ row: part.row, message: `${label(pointer, 200)} is not in the store` });
        }
      }
    }
    return problems;
  },
};
