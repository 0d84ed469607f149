import type { MeasureOptions } from "../formats/shared/token-counter.js";
import type { RecordView } from "../json/change.js";
import { planningFor } from "../passes/index.js";
import type { PassContext } from "../passes/pass.js";
import type { Row } from "../transcript/outline.js";

/** All that the engine is told of its surroundings. The caller does any reading and writing. */
export interface EngineContext extends Omit<PassContext, "source"> {
  /** Without this, pointers are not checked. */
  spillExists?(pointer: string): boolean;
}

/** How to read a conversation for the engine. Without `view`, the outline serves only for `check`, and is quicker to make. */
export function measuringFor(
  { policy, count }: Pick<EngineContext, "policy" | "count">,
  view?: (row: Row) => RecordView,
): MeasureOptions {
  return { count, model: policy.model, planning: view && planningFor(policy, view) };
}
