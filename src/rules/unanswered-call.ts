import type { CallPart } from "../transcript/outline.js";
import { INTERRUPTED } from "../transcript/stubs.js";
import { answer } from "./placement.js";
import { callLabel, type Problem, problemAt, type Rule, type RuleContext } from "./rule.js";

export function markInterrupted(call: CallPart, { placement, count }: RuleContext): Problem["fix"] {
  return { actions: answer(placement(), call, count(INTERRUPTED)), summary: 'added an "interrupted" result' };
}

export const unansweredCall: Rule = {
  name: "unanswered-call",
  severity: ({ heals }) => (heals?.includes("unanswered-call") ? "warning" : "error"),
  check: (_, context) =>
    context
      .placement()
      .unanswered.map((call) => problemAt(call, `${callLabel(call)} has no result`, markInterrupted(call, context))),
};
