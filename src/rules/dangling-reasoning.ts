import { lastPart, type Message } from "../transcript/outline.js";
import { danglingReasoning, isSubstantial, replyRuns } from "../transcript/turns.js";
import { problemToDrop, type Rule } from "./rule.js";

export const danglingReasoningRule: Rule = {
  name: "dangling-reasoning",
  severity: "warning",
  check: ({ messages }) =>
    replyRuns(messages)
      .filter((run) => !isSubstantial(lastPart(run.at(-1) as Message)))
      .flatMap((run) => danglingReasoning(run.flatMap(({ parts }) => parts)))
      .map((part) => problemToDrop(part, "reasoning is not followed by a reply or a call")),
};
