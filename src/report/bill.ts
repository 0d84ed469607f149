import { SESSION_PROMPT_TOKENS } from "../engine/bill-replay.js";
import { formatCount, formatShare } from "./numbers.js";
import type { Stats } from "./types.js";

const BILL_NOTE = [
  "The bill is a replay of the same requests through the loop compactor, at the model's prompt cache prices.",
  "It cannot see extra steps that an agent might take after a cut, output tokens, or a cache that expires.",
  `An agent's session is taken to have ${formatCount(SESSION_PROMPT_TOKENS)} tokens of system prompt and tools.`,
].join(" ");

/** Shares cannot be added up, so they are worked out last. */
export function withBillShares(stats: Stats): Stats {
  if (!stats.presets.some(({ uncompactedBill }) => uncompactedBill > 0)) return stats;
  const presets = stats.presets.map((preset) => ({
    ...preset,
    billShare: Number((preset.loopBill / preset.uncompactedBill).toFixed(3)),
  }));
  return { ...stats, presets, billNote: BILL_NOTE };
}

export const billRows = ({ presets }: Stats): string[][] =>
  presets.flatMap(({ name, billShare, loopCuts }) =>
    billShare === undefined ? [] : [[name, formatShare(billShare, 1), formatCount(loopCuts)]],
  );
