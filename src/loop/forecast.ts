import { sumOf } from "../collections.js";
import type { Policy } from "../policy/policy.js";
import { toolMatcher } from "../tables/tools.js";
import { type Outline, partsOf, totalTokens } from "../transcript/outline.js";
import type { Part, ResultPart } from "../transcript/parts.js";

// A quick guess at what the passes would save, so that the loop plans a cut only when one may be due. The plan then
// corrects it. A guess that is too high costs a plan, and one that is too low delays a cut.

const STUB_TOKENS = 30;

function savingOn(result: ResultPart, { prune, fold, pruneInputs }: Policy): number {
  const { call, tokens } = result;
  const rule = prune.tools.find(({ pattern }) => toolMatcher([pattern])(result.tool));
  const isPruned =
    rule !== undefined || (prune.keepLast !== undefined && (result.chars >= prune.minChars || result.images > 0));
  if (fold || (isPruned && (rule ?? prune).mode === "remove")) return tokens + (call?.tokens ?? 0);
  const beyondStub = (part: Part): number => Math.max(0, part.tokens - STUB_TOKENS);
  const isStub = result.stub !== undefined && !result.stub.hasPreview;
  return (isPruned && !isStub ? beyondStub(result) : 0) + (pruneInputs && call?.movable ? beyondStub(call) : 0);
}

/** For each result among one step's messages. What is saved beside the results counts with the last of them. */
export function forecastSavings(step: Outline, policy: Policy): number[] {
  const results = partsOf(step.messages, "result");
  const isWindowed = policy.window.maxMessages !== undefined;
  const savings = results.map((result) => (isWindowed ? 0 : savingOn(result, policy)));
  const reasoning =
    policy.reasoning === "drop" ? sumOf(partsOf(step.messages, "reasoning"), ({ tokens }) => tokens) : 0;
  const beside = isWindowed ? totalTokens(step) : reasoning;
  return beside > 0 ? [...savings.slice(0, -1), (savings.at(-1) ?? 0) + beside] : savings;
}
