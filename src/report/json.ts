import type { Report } from "./types.js";

export function jsonText(value: unknown): string {
  // JSON.stringify leaves these controls as they are, and terminals act on them.
  const escaped = (char: string): string => `\\u00${char.charCodeAt(0).toString(16)}`;
  return JSON.stringify(value, null, 2).replace(/[\u007f-\u009f]/g, escaped);
}

export function json(report: Report): string[] {
  return [jsonText({ ...report, files: report.files.map(({ detail: _, ...file }) => file) })];
}
