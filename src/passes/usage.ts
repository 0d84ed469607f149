import { runsAnyPass } from "../policy/policy.js";
import { totalTokens } from "../transcript/outline.js";
import type { Pass } from "./pass.js";

// A true figure exceeds ctxwin's count by the system prompt, the tools and the tokenizer's difference.
const PLAUSIBLE_FACTOR = 2;
const PLAUSIBLE_OVERHEAD = 60_000;

/** Clients judge fullness by the newest recorded figure, and summarise even a small file if it is high. */
export const usage: Pass = (outline, { policy, source, forking }) => {
  if (outline.recordedUsage === 0 || (!forking && !runsAnyPass(policy))) return [];
  const tokens = Math.max(1, totalTokens(outline));
  const ceiling = tokens < totalTokens(source) ? tokens : tokens * PLAUSIBLE_FACTOR + PLAUSIBLE_OVERHEAD;
  if (outline.recordedUsage <= ceiling) return [];
  return [
    {
      op: "lower-usage",
      tokens,
      pass: "usage",
      reason: `recorded usage lowered from ${outline.recordedUsage} to ${tokens}`,
    },
  ];
};
