import { sumOf } from "../collections.js";
import { evictOver, maxCharsOf } from "../passes/evict.js";
import type { PassContext } from "../passes/pass.js";
import { type Plan, tokensSavedBy } from "../passes/plan.js";
import { type CachePrices, factsOf } from "../tables/models.js";
import { isReplacement } from "../transcript/edits.js";
import { type Message, partsOf } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { afterCut, afterRequest, NO_TIMING, payback } from "./cut-timing.js";

// What a conversation's input would have cost in a loop. Planning at every cut would take quadratic time, so one plan
// for the whole conversation says what each part saves, and only the timing of the cuts is replayed.

/** A session file lacks the agent's system prompt and tools. A cut saves nothing on them, so they lessen its gain. */
export const SESSION_PROMPT_TOKENS = 20_000;

/** Costs are in ordinary input tokens, and add up over conversations. */
export interface ReplayedBill {
  uncompactedBill: number;
  loopBill: number;
  loopCuts: number;
}

export const NO_BILL: ReplayedBill = { uncompactedBill: 0, loopBill: 0, loopCuts: 0 };

/** What one request adds to the one before. */
interface Addition {
  tokens: number;
  /** The tokens that eviction saves before the request is first sent. */
  evicted: number;
  /**
   * For each result, the tokens that a cut saves once it is old. Savings on other parts are added to the last entry.
   */
  savings: number[];
  /** The tokens of signed thinking, which any cut invalidates and so removes. */
  invalidated: number;
}

/** A request is sent before each reply. */
function partsByRequest(messages: readonly Message[]): Part[][] {
  const requests: Part[][] = [];
  let added: Part[] = [];
  for (const [index, { role, parts }] of messages.entries()) {
    if (role === "assistant" && index > 0 && messages[index - 1]?.role !== "assistant") {
      requests.push(added);
      added = [];
    }
    for (const part of parts) added.push(part);
  }
  return requests;
}

function additionsOf(plan: Plan, context: PassContext): Addition[] {
  const { source, policy } = context;
  const evicted = new Map<Part, number>();
  for (const edit of evictOver(maxCharsOf(policy), partsOf(source.messages, "result"), source, context))
    if (isReplacement(edit)) evicted.set(edit.part, tokensSavedBy({ ...edit, pass: "evict" }));

  const saved = new Map<Part, number>();
  const invalidated = new Set<Part>();
  for (const edit of plan.edits) {
    if (isReplacement(edit)) saved.set(edit.part, Math.max(0, tokensSavedBy(edit) - (evicted.get(edit.part) ?? 0)));
    for (const part of edit.op === "remove" ? edit.parts : []) {
      if (edit.reason.kind === "invalidated") invalidated.add(part);
      else saved.set(part, part.tokens - (evicted.get(part) ?? 0));
    }
  }

  const savedOn = (part: Part): number => saved.get(part) ?? 0;
  return partsByRequest(source.messages).map((parts) => {
    const savings = parts.filter(({ kind }) => kind === "result").map(savedOn);
    const beside = sumOf(parts, (part) => (part.kind === "result" ? 0 : savedOn(part)));
    if (beside > 0) savings.push((savings.pop() ?? 0) + beside);
    return {
      tokens: sumOf(parts, ({ tokens }) => tokens),
      evicted: sumOf(parts, (part) => evicted.get(part) ?? 0),
      savings,
      invalidated: sumOf(parts, (part) => (invalidated.has(part) ? part.tokens : 0)),
    };
  });
}

const costOf = (cached: number, tokens: number, { read, write }: CachePrices): number =>
  cached * read + (tokens - cached) * write;

/** `plan` is the policy's plan for the whole of `context.source`. */
export function replayBill(plan: Plan, context: PassContext, isSession: boolean | undefined): ReplayedBill {
  const { source, policy } = context;
  const prices = factsOf(source.endpoint.model).cachePrices;
  const fixed = Math.max(source.fixedTokens, isSession ? SESSION_PROMPT_TOKENS : 0);
  const bill = { ...NO_BILL };
  let timing = NO_TIMING;
  // Tokens of the messages: of all so far, of those that the loop sends, and of the signed thinking among these.
  let [whole, sent, signed] = [0, 0, 0];

  for (const [index, added] of additionsOf(plan, context).entries()) {
    const fixedCost = fixed * (index === 0 ? prices.write : prices.read);
    bill.uncompactedBill += fixedCost + costOf(whole, whole + added.tokens, prices);
    whole += added.tokens;

    let cached = sent;
    sent += added.tokens - added.evicted;
    signed += added.invalidated;
    timing = afterRequest(timing, added.savings, policy, prices);
    if (payback(timing, sent, policy, prices) >= 1) {
      sent -= timing.saving + signed;
      [cached, signed, timing] = [0, 0, afterCut(timing)];
      bill.loopCuts++;
    }
    bill.loopBill += fixedCost + costOf(cached, sent, prices);
  }
  // Rounded, so that the total over conversations does not depend on the order in which threads finish.
  return { ...bill, uncompactedBill: Math.round(bill.uncompactedBill), loopBill: Math.round(bill.loopBill) };
}
