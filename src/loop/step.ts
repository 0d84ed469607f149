import { check } from "../engine/check.js";
import { type Compaction, compact } from "../engine/compact.js";
import type { EngineContext } from "../engine/context.js";
import {
  afterCut,
  afterRequest,
  corrected,
  isTooSmall,
  NO_TIMING,
  payback,
  type Timing,
} from "../engine/cut-timing.js";
import { CtxwinError } from "../errors.js";
import { repairLoneSurrogates } from "../library/compact.js";
import { type ListOptions, MessageList } from "../library/message-list.js";
import { joinedBytes, jsonBytes } from "../library/report.js";
import { evict } from "../passes/evict.js";
import type { Plan } from "../passes/plan.js";
import { runPasses } from "../passes/plan.js";
import { type Counts, Tally } from "../report/tally.js";
import { type Finding, isError } from "../rules/check.js";
import { type CachePrices, factsOf } from "../tables/models.js";
import { partsOf, totalTokens } from "../transcript/outline.js";
import { forecastSavings } from "./forecast.js";

/** A cut that a budget forces goes down to a share of it in this range. Below it, the agent would lose too much. */
const BUDGET_SHARE = { least: 0.25, most: 0.6 };
/** Within that range, it leaves room for this many steps. They vary in size, and fifteen are to fit on average. */
const STEPS_OF_ROOM = 17;
/** The size of a step is judged by this many recent ones. Older ones may be stubs, if the caller keeps the output. */
const RECENT_STEPS = 11;
/** A plan that comes this close to paying is used, since planning again a request later would gain nothing. */
const CLOSE_TO_PAYING = 0.85;

/** Whether a step cut what had been sent before, which breaks the prompt cache, and why. */
export type Cut =
  /** `pays`: the cut saves more than it costs. `budget`: the request would have been over the budget. */
  | { happened: true; reason: "pays" | "budget" }
  /** `small`: the conversation is below the trigger. `not-yet`: a cut would cost more than it has saved. */
  | { happened: false; reason: "small" | "not-yet" };

/** One request of the loop. It is never changed, so histories that start alike can share their steps. */
export interface Step {
  previous: Step | undefined;
  /** The length of the history at this request. */
  end: number;
  /** After a cut, the whole request. Otherwise, what it adds to the one before. */
  messages: readonly unknown[];
  cut: Cut;
  tokens: number;
  /** The tokens that this step added, before any cut. */
  growth: number;
  timing: Timing;
  /** The figures of the history up to here, and of all edits to it. */
  counts: Counts;
  /** The names of the spills that this step stored. */
  spills: readonly string[];
  /** What is known to be wrong. */
  errors: readonly Finding[];
  /** Its messages have a fault, or a call without a result. Only the whole history can tell whether that is an error. */
  needsCheck: boolean;
}

export interface StepSettings {
  context: EngineContext;
  reading: ListOptions;
  prices?: Partial<CachePrices>;
}

/** The messages to send at this step. */
export function requestAt(last: Step | undefined): unknown[] {
  const pieces: (readonly unknown[])[] = [];
  for (let step = last; step; step = step.cut.happened ? undefined : step.previous) pieces.push(step.messages);
  return pieces.reverse().flat();
}

/** Adds a reply and what follows it to the request, and cuts if that is due. */
export async function nextStep(
  previous: Step | undefined,
  added: readonly unknown[],
  settings: StepSettings,
): Promise<Step> {
  const { policy } = settings.context;
  const list = new MessageList(added, settings.context, settings.reading);
  const prices = { ...factsOf(list.transcript.outline.endpoint.model).cachePrices, ...settings.prices };
  const step = await appended(previous, list, prices);
  if (step.tokens > (policy.budget ?? Number.POSITIVE_INFINITY)) return cutToBudget(step, settings);
  return payback(step.timing, step.tokens, policy, prices) >= 1 ? cutIfItPays(step, settings, prices) : step;
}

async function appended(previous: Step | undefined, list: MessageList<unknown>, prices: CachePrices): Promise<Step> {
  const { context, messages: added } = list;
  const tally = new Tally();
  if (previous) tally.merge(previous.counts);
  tally.before.bytes = joinedBytes(tally.before.bytes, jsonBytes(added));
  const mended = await repairLoneSurrogates(list);
  tally.addInput(list.transcript);
  const offset = previous?.end ?? 0;
  if (mended) tally.addRepair({ ...mended, fixes: mended.fixes.map((fix) => ({ ...fix, line: offset + fix.line })) });

  const source = list.transcript.outline;
  if (source.defects.some(({ kind }) => kind === "broken-chain"))
    throw new CtxwinError("these are the records of a session file. In a loop, pass the messages that they hold.");
  const needsCheck =
    check(source, context).some(isError) ||
    partsOf(source.messages, "call").some((call) => !call.result && !call.server);

  // A result that has never been sent can be evicted without breaking the cache.
  const plan = runPasses([{ ...evict, isOn: (policy) => policy.evict.tokenLimit !== null }], { source, ...context });
  tally.addOutput(source, plan);
  if (plan.edits.length > 0) await list.apply(new Map([[list.transcript, plan]]));

  const growth = totalTokens(list.transcript.outline);
  const tokens = (previous?.tokens ?? 0) + growth;
  const savings = forecastSavings(list.transcript.outline, context.policy);
  return {
    previous,
    end: offset + added.length,
    messages: list.messages,
    cut: { happened: false, reason: isTooSmall(tokens, context.policy) ? "small" : "not-yet" },
    tokens,
    growth,
    timing: afterRequest(previous?.timing ?? NO_TIMING, savings, context.policy, prices),
    counts: tally,
    spills: [...list.spills],
    errors: [],
    needsCheck,
  };
}

/** Plans a cut now. `trigger` and `step` are turned off, since the loop has already decided that one is due. */
function planOn(list: MessageList<unknown>, budget?: number, budgetTarget?: number): Compaction {
  const { context } = list;
  // The client's recorded counts are ignored, since they are those of requests that were already cut.
  const policy = { ...context.policy, budget, inClientTokens: false, trigger: undefined, step: 1 };
  return compact(list.transcript.outline, { ...context, policy, budgetTarget });
}

/** The size that a forced cut aims for, so that the next one is many requests away. */
function targetBelow(budget: number, last: Step): number {
  const sizes: number[] = [];
  for (let step = last; step.previous && sizes.length < RECENT_STEPS; step = step.previous) sizes.push(step.growth);
  const median = sizes.sort((a, b) => a - b)[Math.floor(sizes.length / 2)] ?? 0;
  const target = Math.max(budget - STEPS_OF_ROOM * median, budget * BUDGET_SHARE.least);
  return Math.floor(Math.min(target, budget * BUDGET_SHARE.most));
}

async function cutIfItPays(step: Step, { context, reading }: StepSettings, prices: CachePrices): Promise<Step> {
  const list = new MessageList(requestAt(step), context, reading);
  const compaction = planOn(list);
  if (compaction.kind === "refused") return { ...step, timing: afterCut(step.timing), needsCheck: true };
  const tokens = totalTokens(list.transcript.outline);
  const timing = corrected(step.timing, tokens - totalTokens(compaction.plan.outline));
  if (payback(timing, tokens, context.policy, prices) < CLOSE_TO_PAYING) return { ...step, tokens, timing };
  return withCut(step, list, compaction.plan, "pays");
}

async function cutToBudget(step: Step, { context, reading }: StepSettings): Promise<Step> {
  const list = new MessageList(requestAt(step), context, reading);
  const [tokens, budget = 0] = [totalTokens(list.transcript.outline), context.policy.budget];
  if (tokens <= budget) return { ...step, tokens };
  const compaction = planOn(list, budget, targetBelow(budget, step));
  if (compaction.kind === "planned") return withCut(step, list, compaction.plan, "budget");
  return { ...step, errors: compaction.findings.filter(isError), needsCheck: true };
}

async function withCut(step: Step, list: MessageList<unknown>, plan: Plan, reason: "pays" | "budget"): Promise<Step> {
  const { messages } = await list.editAndStore(plan);
  const tally = new Tally();
  tally.merge(step.counts);
  tally.addOutput(list.transcript.outline, plan);
  tally.after.messages = plan.outline.messages.length;
  return {
    ...step,
    messages,
    cut: { happened: true, reason },
    tokens: totalTokens(plan.outline),
    timing: afterCut(step.timing),
    counts: tally,
    spills: [...step.spills, ...list.spills],
  };
}
