import { type Action, newPart } from "../transcript/edits.js";
import { isSystemOrContext, lastPart, type Outline } from "../transcript/outline.js";
import type { CallPart, Part, ResultPart } from "../transcript/parts.js";

// Where results stand relative to their calls, which several rules ask.

/** One reply, and the results that directly follow it. */
interface Step {
  /** The part after which a further result belongs. */
  tail: Part;
  /** Results can still follow. */
  open: boolean;
  /** Something other than the reply has been seen. */
  followed: boolean;
  /** The conversation has moved on. */
  passed: boolean;
}

export interface Placement {
  steps: ReadonlyMap<CallPart, Step>;
  /** Results that do not directly follow their call, further results for an answered call included. */
  misplaced: Set<ResultPart>;
  /** Calls without a result that the conversation has moved on from, and those that it ends on. */
  unanswered: CallPart[];
  pending: CallPart[];
}

export function placeResults({ messages, traits: { adjacency } }: Outline): Placement {
  const steps = new Map<CallPart, Step>();
  const misplaced = new Set<ResultPart>();
  const demandsNext = adjacency === "strict" || adjacency === "merged";
  let step: Step | undefined;

  for (const message of messages) {
    const hasCalls = message.parts.some((part) => part.kind === "call");
    if (message.role === "assistant" || hasCalls) {
      if (step?.open && !step.followed && adjacency !== "strict") step.tail = lastPart(message);
      else {
        if (step) step.passed = true;
        step = { tail: lastPart(message), open: true, followed: false, passed: false };
      }
    } else if (step) {
      step.followed ||= !isSystemOrContext(message);
      step.passed ||= message.role === "user";
      if (message.role !== "tool" && demandsNext) step.open = false;
    }

    for (const part of message.parts) {
      if (part.kind === "call" && step) steps.set(part, step);
      if (message.role !== "tool" || !step) continue;
      if (part.kind !== "result") step.open &&= adjacency !== "merged";
      else if (part.call && step.open && steps.get(part.call) === step) {
        if (part.call.result === part && !step.passed) step.tail = part;
      } else if (part.call && !part.call.server && part.call.stays !== "always" && adjacency !== "none") {
        misplaced.add(part);
      }
    }
  }

  const open = [...steps.keys()].filter((call) => !call.result && !call.server);
  return {
    steps,
    misplaced,
    unanswered: open.filter((call) => steps.get(call)?.passed),
    pending: open.filter((call) => !steps.get(call)?.passed),
  };
}

/** Puts a result right behind `call`: the existing `from`, or else one that says it was interrupted. */
export function answer({ steps }: Placement, call: CallPart, tokens: number, from?: ResultPart): Action[] {
  const anchor = steps.get(call)?.tail ?? call;
  const message = { role: "tool", parts: [{ ...newPart(anchor, tokens), sources: from?.sources }] } as const;
  const insertion: Action = { op: "insert", anchor, side: "after", message, answer: { call, from } };
  return from ? [{ op: "remove", parts: [from] }, insertion] : [insertion];
}
