import { partsOf } from "../transcript/outline.js";
import { callLabel, problemAt, type Rule } from "./rule.js";

export const duplicateResult: Rule = {
  name: "duplicate-result",
  severity: "error",
  check: ({ messages }) =>
    partsOf(messages, "result")
      .filter((result) => result.call && result.call.result !== result && !result.partial)
      .map((result) =>
        problemAt(result, `${callLabel(result)} already has a result, on line ${result.call?.result?.row.line}`, {
          actions: [{ op: "remove", parts: [result] }],
          summary: "kept the first",
        }),
      ),
};
