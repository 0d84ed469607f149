import { callLabel, problemAt, type Rule } from "./rule.js";
import { markInterrupted } from "./unanswered-call.js";

export const pendingCall: Rule = {
  name: "pending-call",
  severity: "off",
  check: (_, context) =>
    context
      .placement()
      .pending.map((call) =>
        problemAt(call, `the transcript ends before ${callLabel(call)} has a result`, markInterrupted(call, context)),
      ),
};
