import type { Policy } from "../policy/policy.js";
import { counted, formatCount } from "./numbers.js";

const newest = (count: number, of = ""): string =>
  count === 0 ? `keep no old ${of}results` : `keep the newest ${counted(count, `${of}result`)}`;

/** The settings that decide most of what is cut, in a user's words. The JSON report's `policy` lists them all. */
export function describeSettings({ preset, prune, window, budget, budgetPercent, trigger }: Policy): string {
  const phrases = [
    preset && `${preset} preset`,
    prune.keepLast !== undefined && newest(prune.keepLast),
    ...prune.tools.map(({ pattern, keepLast }) => newest(keepLast, `${pattern} `)),
    window.maxMessages !== undefined && `keep the last ${counted(window.maxMessages, "message")}`,
    budget !== undefined && `budget of ${counted(budget, "token")}`,
    budgetPercent !== undefined && `budget of ${budgetPercent}% of the tokens`,
    trigger && `cut only from ${formatCount(trigger)} tokens up`,
  ];
  return phrases.filter(Boolean).join(", ");
}
