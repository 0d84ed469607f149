import { clientScaleOf, MAX_OVERHEAD, usageOf } from "../transcript/client-scale.js";
import { type Outline, totalTokens } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

const PLAUSIBLE_SCALE = 2;

const mostPlausible = (outline: Outline): number => totalTokens(outline) * PLAUSIBLE_SCALE + MAX_OVERHEAD;

/** The count to record after the edits. Without a measured scale, it falls by our own count of what was cut. */
function usageAfter(source: Outline, outline: Outline): number {
  const cut = totalTokens(source) - totalTokens(outline);
  const client = clientScaleOf(source);
  if (client) return cut > 0 ? usageOf(outline, client) : source.recordedUsage;
  const left = Math.max(1, totalTokens(outline));
  // A count this high was recorded before another tool shortened the conversation, so ours replaces it.
  if (source.recordedUsage > mostPlausible(source)) return left;
  return cut > 0 ? Math.min(Math.max(source.recordedUsage - cut, left), mostPlausible(outline)) : source.recordedUsage;
}

/**
 * Lowers the token count that the session records. Clients trust it on resume, and would summarise even a small file.
 */
export const usage: Pass = {
  name: "usage",
  runsLast: true,
  run(outline, { source }) {
    const [from, to] = [source.recordedUsage, usageAfter(source, outline)];
    return to < from ? [{ op: "set-usage", tokens: to, reason: { kind: "usage", from, to } }] : [];
  },
};
