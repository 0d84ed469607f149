import { type CallPart, placeOf } from "../transcript/outline.js";
import { answer } from "./placement.js";
import { callLabel, problemAt, type Rule } from "./rule.js";

export const misplacedResult: Rule = {
  name: "misplaced-result",
  severity: "error",
  check: (_, { placement }) =>
    placement().misplaced.map((result) => {
      const call = result.call as CallPart;
      return problemAt(
        result,
        `the result of ${callLabel(call)} does not directly follow its call, in ${placeOf(call.row)}`,
        {
          actions: answer(placement(), call, result.tokens, result),
          summary: "moved it behind its call",
        },
      );
    }),
};
