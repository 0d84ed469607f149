import { plural, printable } from "../../text.js";
import { shownReason, shownSubject } from "../detail.js";
import { formatCount } from "../numbers.js";
import { fit, fitTarget, INDENT, type Screen, section, wrap } from "../terminal.js";
import type { ExplainedEdit, FileReport } from "../types.js";
import { displayPath } from "./findings.js";

const WHAT_CELLS = 20;
/** Enough for the common reasons. A longer one wraps before it squeezes the target below `TARGET_CELLS`. */
const REASON_CELLS = 22;
const TARGET_CELLS = 24;
const LEAST_TARGET_CELLS = 8;
/** The line, both counts, and the gaps between columns. */
const NUMBER_CELLS = 29;

/** What `--explain` adds to the report. */
export function editLines({ path, edits = [] }: FileReport, dryRun: boolean, screen: Screen): string[] {
  // A session can lose thousands of log records, which would bury what the model loses.
  const shown = edits.filter(({ subject, pass }) => subject !== "record" && pass !== "usage");
  const widest = (textOf: (edit: ExplainedEdit) => string): number =>
    shown.reduce((most, edit) => Math.max(most, textOf(edit).length), 0);
  const room = screen.columns - NUMBER_CELLS - Math.min(WHAT_CELLS, widest(shownSubject));
  const reasonCells = Math.min(widest(shownReason), Math.max(REASON_CELLS, room - TARGET_CELLS));
  const rows = shown.flatMap((edit) => {
    const [reason = "", ...rest] = wrap(shownReason(edit), { ...screen, columns: reasonCells });
    const first = [
      String(edit.line ?? ""),
      fit(printable(shownSubject(edit)), WHAT_CELLS),
      fitTarget(edit.target ?? "", Math.max(LEAST_TARGET_CELLS, room - reasonCells)),
      formatCount(edit.tokens),
      formatCount(edit.tokensSaved),
      reason,
    ];
    return [first, ...rest.map((line) => ["", "", "", "", "", line])];
  });
  const hidden = edits.length - shown.length;
  const more = `${INDENT}and ${plural(hidden, "edit")} to records that the model is not sent; --json lists all`;
  return edits.length === 0
    ? []
    : [
        screen.style.bold(`${dryRun ? "Edits that a real run would make" : "Edits made"} to ${displayPath(path)}`),
        ...section(["Line", "What", "About", "Tokens", "Saved", "Reason"], rows, "rllrrl", screen),
        ...(hidden > 0 ? [screen.style.dim(more)] : []),
        "",
      ];
}
