import { describePolicy } from "../passes/index.js";
import type { Policy } from "../policy/policy.js";
import { tokenizerName } from "../policy/tokenizer.js";
import { hasBudget } from "../transcript/size-limits.js";
import { unmatchedToolWarnings } from "./advice.js";
import { withBillShares } from "./bill.js";
import { describeSettings } from "./settings.js";
import { withSpread } from "./spread.js";
import { totalOf } from "./total.js";
import { type CommandName, type FileReport, REPORT_VERSION, type Report, type Total } from "./types.js";

const distinct = (texts: readonly string[]): string[] => [...new Set(texts)];

function warningsAbout(policy: Policy, total: Total): string[] {
  const warnings = total.ok > 0 ? unmatchedToolWarnings(policy, total.tools) : [];
  if (policy.window.keepFirst > 0 && policy.window.maxMessages === undefined && !hasBudget(policy)) {
    warnings.push("--keep-first has no effect without --max-messages or --budget.");
  }
  return warnings;
}

/** There are several `policies` where the config's overrides tell the files apart. */
export function buildReport(
  command: CommandName,
  files: FileReport[],
  policies: readonly Policy[],
  dryRun = false,
): Report {
  const total = totalOf(files);
  // The budget of `stats` is the flag's, and so the same in every policy.
  const finished = <Figures extends FileReport | Total>(figures: Figures): Figures =>
    figures.stats ? { ...figures, stats: withBillShares(withSpread(figures.stats, policies[0]?.budget)) } : figures;
  const described = command === "compact" ? distinct(policies.map(describePolicy)) : [];
  const settings = command === "compact" ? distinct(policies.map(describeSettings)) : [];
  return {
    version: REPORT_VERSION,
    command,
    policy: described.length > 1 ? `by path: ${described.join("; ")}` : described[0],
    settings: settings.length > 1 ? "differ by path, as the config says" : settings[0],
    tokenizer: distinct(policies.map(({ tokenizer }) => tokenizerName(tokenizer))).join(", "),
    dryRun,
    files: files.map(finished),
    total: finished(total),
    warnings: distinct(policies.flatMap((policy) => warningsAbout(policy, total))),
  };
}
