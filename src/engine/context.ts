import type { MeasureOptions } from "../formats/shared/token-counter.js";
import { planningFor } from "../passes/index.js";
import type { PassContext } from "../passes/pass.js";
import type { ChatTemplate } from "../policy/chat-template.js";

/** What the engine needs from its caller, who does all reading and writing. */
export interface EngineContext extends Omit<PassContext, "source"> {
  /** Without this, pointers are not checked. */
  spillExists?(pointer: string): boolean;
  /** The model's chat template, where the tokenizer has one. */
  template?: ChatTemplate;
}

/** An outline that is only to be checked needs fewer facts than one to plan edits on, and is quicker to make. */
export type Purpose = "check" | "plan";

/** How to read a conversation for the engine. */
export function measuringFor(
  { policy, count }: EngineContext,
  view: MeasureOptions["view"],
  purpose: Purpose,
): MeasureOptions {
  return { count, model: policy.model, view, planning: purpose === "plan" ? planningFor(policy) : undefined };
}
