import { clientScaleOf, MAX_OVERHEAD, usageOf } from "../transcript/client-scale.js";
import { type Outline, totalTokens } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

const PLAUSIBLE_SCALE = 2;

const mostPlausible = (outline: Outline): number => totalTokens(outline) * PLAUSIBLE_SCALE + MAX_OVERHEAD;

/** Without a scale, the recorded figure falls by our own count of what was cut. */
function usageAfter(source: Outline, outline: Outline): number {
  const cut = totalTokens(source) - totalTokens(outline);
  const client = clientScaleOf(source);
  if (client) return cut > 0 ? usageOf(outline, client) : source.recordedUsage;
  const left = Math.max(1, totalTokens(outline));
  // Such a figure is of a longer conversation, which something else has cut.
  if (source.recordedUsage > mostPlausible(source)) return left;
  return cut > 0 ? Math.min(Math.max(source.recordedUsage - cut, left), mostPlausible(outline)) : source.recordedUsage;
}

/** Clients judge fullness by the newest recorded figure, and summarise even a small file if it is high. */
export const usage: Pass = {
  name: "usage",
  runsLast: true,
  run(outline, { source }) {
    const [from, to] = [source.recordedUsage, usageAfter(source, outline)];
    return to < from ? [{ op: "set-usage", tokens: to, reason: { kind: "usage", from, to } }] : [];
  },
};
