import { plural, printable } from "../text.js";
import { statusCounts } from "./pretty/findings.js";
import type { Report } from "./types.js";

const escapeData = (text: string): string =>
  printable(text.replaceAll("%", "%25").replaceAll("\r", "%0D").replaceAll("\n", "%0A"));
const escapeProperty = (text: string): string => escapeData(text).replaceAll(":", "%3A").replaceAll(",", "%2C");

/** Workflow commands, which GitHub Actions shows as annotations on the lines. */
export function github(report: Report): string[] {
  const annotations = report.files.flatMap(({ path, status, error = "", findings }) => {
    const file = `file=${escapeProperty(path)}`;
    if (status === "failed") return [`::error ${file},title=ctxwin::${escapeData(error)}`];
    return findings.map(
      ({ severity, line, rule, message }) => `::${severity} ${file},line=${line},title=${rule}::${escapeData(message)}`,
    );
  });
  const { errors, warnings } = report.total;
  return [
    ...annotations,
    ...report.warnings.map((warning) => `::warning title=ctxwin::${escapeData(warning)}`),
    `${statusCounts(report)}, ${plural(errors, "error")}, ${plural(warnings, "warning")}`,
  ];
}
