import { plural } from "../text.js";
import { firstPart, type Message } from "../transcript/outline.js";
import type { Problem, Rule } from "./rule.js";

/**
 * Drops the messages after the last reply. There is no fix if one is a result, since its call would be left unanswered.
 */
function dropAfterLastReply(messages: readonly Message[]): Problem["fix"] {
  const rest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  if (rest.length === messages.length || rest.some(({ role, pinned }) => pinned || role === "tool")) return undefined;
  return {
    actions: [{ op: "remove", parts: rest.flatMap(({ parts }) => parts) }],
    summary: `dropped ${plural(rest.length, "message")} after the last reply`,
  };
}

/** For fine-tuning data, where OpenAI wants each row to end with the assistant. A live log often does not. */
export const badEnd: Rule = {
  name: "bad-end",
  severity: "off",
  check({ messages }) {
    const last = messages.at(-1);
    if (!last || last.role === "assistant") return [];
    const what = last.role === "tool" ? "a tool result" : `a ${last.role} message`;
    const message = `the conversation ends with ${what}, not with the assistant`;
    return [{ row: firstPart(last).row, message, fix: dropAfterLastReply(messages) }];
  },
};
