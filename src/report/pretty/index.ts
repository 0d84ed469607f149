import type { Screen } from "../terminal.js";
import type { Report } from "../types.js";
import { baselineLines } from "./baseline.js";
import { skippedLines, validationLines } from "./findings.js";
import { remarkLines, savingsLines } from "./savings.js";
import { statsLines } from "./stats.js";

export function pretty(report: Report, screen: Screen): string[] {
  // The errors on stderr say all there is to say.
  if (report.total.failed === report.total.files) return [];
  if (report.total.ok + report.total.invalid === 0)
    return [
      ...skippedLines(report, screen),
      `No transcript was ${report.command === "validate" ? "checked" : "read"}.`,
    ];
  if (report.command === "validate")
    return [...validationLines(report, screen), ...baselineLines(report), ...remarkLines(report, screen)];
  return report.command === "stats" ? statsLines(report, screen) : savingsLines(report, screen);
}
