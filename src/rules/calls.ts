import { headOf, identifier } from "../text.js";
import type { Action } from "../transcript/edits.js";
import { partsOf } from "../transcript/outline.js";
import type { CallPart } from "../transcript/parts.js";
import { placeOf } from "../transcript/rows.js";
import { INTERRUPTED } from "../transcript/stubs.js";
import { answer } from "./placement.js";
import { callLabel, errorIfProviderNamed, type Problem, problemAt, type Rule, type RuleContext } from "./rule.js";

function markInterrupted(call: CallPart, { placement, count }: RuleContext): Problem["fix"] {
  return { actions: answer(placement(), call, count(INTERRUPTED)), summary: 'added an "interrupted" result' };
}

export const unansweredCall: Rule = {
  name: "unanswered-call",
  severity: ({ fixesOnLoad }) => (fixesOnLoad?.includes("unanswered-call") ? "warning" : "error"),
  check: (_, context) =>
    context
      .placement()
      .unanswered.map((call) => problemAt(call, `${callLabel(call)} has no result`, markInterrupted(call, context))),
};

export const pendingCall: Rule = {
  name: "pending-call",
  severity: "off",
  // Training data gets no fix: trainers accept a row that ends on a call, but skip one that ends on a result.
  check: ({ traits }, context) =>
    context
      .placement()
      .pending.filter(({ tool }) => !context.isTerminal(tool))
      .map((call) =>
        problemAt(
          call,
          `the transcript ends before ${callLabel(call)} has a result`,
          traits.isTrainingData ? undefined : markInterrupted(call, context),
        ),
      ),
};

export const invalidArguments: Rule = {
  name: "invalid-arguments",
  severity: errorIfProviderNamed,
  check: ({ messages }, { limits }) =>
    partsOf(messages, "call")
      .filter(
        (call) =>
          call.invalidArguments ||
          (call.looseInput && !call.server && (call.locator.encoding === "json" || limits?.objectInputs)),
      )
      .map((call) => {
        const fault = `the arguments of ${callLabel(call)} are not ${call.invalidArguments ? "valid JSON" : "an object"}`;
        const actions: Action[] = [{ op: "wrap-input", part: call }];
        return problemAt(
          call,
          fault,
          call.locator.encoding === "text" ? undefined : { actions, summary: "kept their text in an object" },
        );
      }),
};

/** Every provider that takes underscores takes an id this long. */
const SAFE_ID_CHARS = 40;

/** Adds a number to an id. A long id is cut to make room, since it may already be at its provider's limit. */
export function numbered(id: string, number: number): string {
  return `${headOf(id, Math.max(id.length, SAFE_ID_CHARS) - `_${number}`.length)}_${number}`;
}

export const reusedCallId: Rule = {
  name: "reused-call-id",
  severity: ({ uniqueIds }) => (uniqueIds ? "error" : "warning"),
  check({ messages }) {
    const calls = partsOf(messages, "call");
    const firstUses = new Map<string | undefined, CallPart>();
    for (const call of calls) if (!firstUses.has(call.id)) firstUses.set(call.id, call);
    if (firstUses.size === calls.length) return [];
    const suffixes = new Map<string, number>();

    return calls.flatMap((call): Problem[] => {
      const first = firstUses.get(call.id);
      if (call.id === undefined || first === call) return [];
      let suffix = (suffixes.get(call.id) ?? 1) + 1;
      while (firstUses.has(numbered(call.id, suffix))) suffix++;
      suffixes.set(call.id, suffix);
      const id = numbered(call.id, suffix);
      firstUses.set(id, call);
      const fix: Problem["fix"] = {
        actions: [{ op: "rename", part: call, id }],
        summary: `renamed the pair to ${identifier(id)}`,
      };
      return [
        problemAt(call, `call id ${identifier(call.id)} was already used in ${placeOf((first as CallPart).row)}`, fix),
      ];
    });
  },
};
