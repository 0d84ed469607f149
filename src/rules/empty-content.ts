import { NO_OUTPUT } from "../transcript/stubs.js";
import { callLabel, type Problem, problemAt, problemToDrop, type Rule } from "./rule.js";

export const emptyContent: Rule = {
  name: "empty-content",
  severity: "warning",
  check({ messages, traits }, { count }) {
    const allowsWhitespace = traits.fixesOnLoad?.includes("whitespace-reply");
    const problems: Problem[] = [];
    for (const { parts, role } of messages) {
      for (const part of parts) {
        if (part.kind === "text" && part.blank) {
          if (allowsWhitespace && role === "assistant" && part.tokens > 0) continue;
          const message = parts.length === 1 ? `the ${role} message is empty` : "a text block is blank";
          problems.push(problemToDrop(part, message));
        } else if (part.kind === "result" && part.blankError) {
          const fill = { op: "stub", part, text: NO_OUTPUT, tokens: count(NO_OUTPUT) } as const;
          problems.push(
            problemAt(part, `the error result of ${callLabel(part)} is empty`, {
              actions: [fill],
              summary: "filled it",
            }),
          );
        }
      }
    }
    return problems;
  },
};
