import { printable } from "../text.js";
import { github } from "./github.js";
import { pretty } from "./pretty/index.js";
import { sarifLog } from "./sarif.js";
import type { Screen } from "./terminal.js";
import type { Report } from "./types.js";

/** Gives the lines to print. */
export type Reporter = (report: Report, screen: Screen) => string[];

export const REPORTERS = { pretty, json, github, sarif } satisfies Record<string, Reporter>;
export type ReporterName = keyof typeof REPORTERS;

/** Safe to show in a terminal or a CI log. What is escaped can only lie in a string, so the values stay the same. */
export function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).replaceAll("::", ":\\u003a").split("\n").map(printable).join("\n");
}

export function json(report: Report): string[] {
  return [
    jsonText({
      ...report,
      settings: undefined,
      files: report.files.map(({ detail: _, changes: __, ...file }) => file),
    }),
  ];
}

function sarif(report: Report, { root }: Screen): string[] {
  return [jsonText(sarifLog(report, root))];
}
