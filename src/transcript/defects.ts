import type { Path } from "../json/value.js";
import type { Row } from "./rows.js";

/** What repair can do with a record that is not valid JSON. */
export type Recovery =
  /** Little was wrong with it, and `json` is the corrected record. */
  | { kind: "correct"; json: string }
  /** The line holds these whole records. */
  | { kind: "split"; records: string[] }
  | { kind: "drop" }
  /** Dropping it would lose a whole conversation that may be sound. */
  | { kind: "none" };

/** The defects whose row is all that a fix needs. */
export type SimpleDefectKind =
  "unknown-message" | "chat-template" | "lone-surrogate" | "broken-chain" | "repeated-ordinal";

/** A fault that shows while a row is read, rather than in the order of messages. */
export type Defect = { row: Row; message: string } & (
  | { kind: SimpleDefectKind }
  | { kind: "invalid-json"; recovery: Recovery }
  /** `mayDrop` is false where the row may be a whole conversation in a shape that was not understood. */
  | { kind: "malformed-message"; mayDrop: boolean }
  /** `header` is the JSON to put first. `movedFrom` is its row, if the file has it further down. */
  | { kind: "missing-header"; header: string; movedFrom?: Row }
  /** `places` hold the entry's id and the references to it, which all get `newId`. */
  | { kind: "duplicate-entry-id"; newId: string; places: { row: Row; path: Path }[] }
);

/** The records, as JSON, that repair would save from a defect's row. */
export function recoveredRecords(defect: Defect): string[] {
  if (defect.kind !== "invalid-json") return [];
  const { recovery } = defect;
  return recovery.kind === "correct" ? [recovery.json] : recovery.kind === "split" ? recovery.records : [];
}
