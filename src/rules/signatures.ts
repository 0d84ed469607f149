import { isPrompt, partsOf } from "../transcript/outline.js";
import { pathOf } from "../transcript/parts.js";
import { callLabel, problemAt, problemToDrop, providerRule, type Rule } from "./rule.js";

export const unsignedThinking: Rule = providerRule("unsigned-thinking", ({ messages }, { signedThinking, title }) =>
  (signedThinking ? partsOf(messages, "reasoning") : [])
    .filter(({ unsigned }) => unsigned)
    .map((part) => problemToDrop(part, `a thinking block has no signature, which ${title} demands`)),
);

export const foreignReasoning: Rule = providerRule("foreign-reasoning", ({ messages }, { ownReasoning, title }) =>
  (ownReasoning ? partsOf(messages, "reasoning") : [])
    .filter(({ foreign }) => foreign)
    .map((part) => problemToDrop(part, `this reasoning is another provider's, which ${title} refuses`)),
);

export const unsignedCall: Rule = providerRule("unsigned-call", ({ messages, endpoint }, limits, { provider }) => {
  const { callSignature: value, title, qualify } = limits;
  // If the model is unknown and no call is signed, assume an older model that needs no signatures.
  const signs = provider ?? endpoint.model ?? partsOf(messages, "call").some(({ stays }) => stays === "with-siblings");
  if (!value || !signs) return [];
  return messages.slice(messages.findLastIndex(isPrompt) + 1).flatMap(({ parts }) => {
    const call = parts.find((part) => part.kind === "call");
    if (!call?.locator.signature || call.stays) return [];
    const fault = `${callLabel(call)} has no thought signature, which ${title} demands in the current turn${qualify("callSignature")}`;
    const path = [...pathOf(call), ...call.locator.signature];
    return problemAt(call, fault, {
      actions: [{ op: "set", row: call.row, path, value }],
      summary: "gave it the documented stand-in",
    });
  });
});
