import { partsOf } from "../transcript/outline.js";
import { callLabel, problemAt, type Rule } from "./rule.js";

export const invalidArguments: Rule = {
  name: "invalid-arguments",
  severity: "warning",
  check: ({ messages }) =>
    partsOf(messages, "call")
      .filter((call) => call.invalidArguments)
      .map((call) => problemAt(call, `the arguments of ${callLabel(call)} are not valid JSON`)),
};
