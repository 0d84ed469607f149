import { isUtf8 } from "node:buffer";
import type { Line } from "../io/lines.js";
import { countLines, label } from "../text.js";
import type { Defect } from "../transcript/defects.js";
import type { Row } from "../transcript/rows.js";
import { mendJson, salvageRecords } from "./parse-record.js";

// Describes text that does not parse, and finds what repair can save of it.

export function rowOf({ number, start, end }: Omit<Line, "bytes">): Row {
  return { line: number, start, end, order: 0, use: "state" };
}

function mendable(line: Line): Defect | undefined {
  const mended = isUtf8(line.bytes) ? mendJson(line.bytes.toString().trim()) : undefined;
  const message = "not valid JSON: it holds NaN, Infinity, or a control character inside a string";
  return mended === undefined
    ? undefined
    : {
        kind: "invalid-json",
        row: { ...rowOf(line), use: "unread" },
        message,
        recovery: { kind: "correct", json: mended },
      };
}

export function invalidLine(
  line: Line,
  cause: string,
  fileBytes: number,
  isRecord: (value: unknown) => boolean,
): Defect {
  const mended = mendable(line);
  if (mended) return mended;
  const salvage = salvageRecords(line.bytes, isRecord);
  const torn = fileBytes - line.end <= 1 ? "the last line is torn, as when a write is cut short" : "not valid JSON";
  const fault = salvage.length > 0 ? "records are glued together on one line" : torn;
  return {
    kind: "invalid-json",
    row: { ...rowOf(line), use: "unread" },
    message: `${fault}: ${label(cause, 160)}`,
    recovery: salvage.length > 0 ? { kind: "split", records: salvage } : { kind: "drop" },
  };
}

/** The defect for a document or array member that does not parse. Repair never drops one, as it would a line. */
export function invalidValue(value: Line, cause: string, what: string): Defect {
  const position = Number(/position (\d+)/.exec(cause)?.[1] ?? 0);
  const line = value.number + countLines(`${value.bytes.toString().slice(0, position)}.`) - 1;
  const message = `${what}: ${label(cause.replace(/\s+/g, " "), 160)}`;
  return (
    mendable(value) ?? {
      kind: "invalid-json",
      row: { ...rowOf(value), line, use: "unread" },
      message,
      recovery: { kind: "none" },
    }
  );
}
