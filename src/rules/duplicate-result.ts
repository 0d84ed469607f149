import { partsOf, placeOf } from "../transcript/outline.js";
import { callLabel, problemAt, type Rule } from "./rule.js";

export const duplicateResult: Rule = {
  name: "duplicate-result",
  severity: "error",
  check: ({ messages }) =>
    partsOf(messages, "result")
      .filter((result) => result.call && result.call.result !== result && !result.partial)
      .map((result) =>
        problemAt(
          result,
          `${callLabel(result)} already has a result, in ${placeOf((result.call?.result ?? result).row)}`,
          {
            actions: [{ op: "remove", parts: [result] }],
            summary: "kept the first",
          },
        ),
      ),
};
