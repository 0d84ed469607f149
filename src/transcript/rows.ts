import type { Span } from "../json/scan.js";
import { type Path, ROOT } from "../json/value.js";
import type { CopyLocator } from "./locators.js";

/**
 * Why a row is in the file: it is `sent` to the model; it is `state` that the client reads; it is `unneeded`
 * (progress, logs, display copies); or it is `history`, real conversation that is no longer sent.
 * An `unread` row is not JSON.
 */
type RowUse = "sent" | "state" | "unneeded" | "history" | "unread";

/**
 * A record of the file, or one stored message inside a record. The span is the whole record's. Formats and
 * their paths start from the row, and so do not know the layout around it.
 */
export interface Row extends Span {
  line: number;
  /** Its position among the conversation's rows. */
  order: number;
  /** The list in the record that holds it, and its position there. Absent where the row is the record. */
  item?: { list: Path; index: number };
  /** From the record or item to the message, where an envelope is around it. */
  inner?: Path;
  /** Set where this row only updates an earlier one. New messages are then inserted beside that earlier row. */
  amends?: Row;
  /** Set where it is in a list inside a session's record. Messages cannot be added to or removed from such a list. */
  nested?: boolean;
  use: RowUse;
  /** On a reply: the size of the context with it, as the client recorded that. */
  usage?: number;
  /** Written by a plugin inside the agent, which may keep its spills anywhere. */
  byPlugin?: boolean;
  /** Second copies of a result, which only the client's display reads. */
  copies?: readonly CopyLocator[];
  /** The client also reads state from the copy when it resumes, so it goes only with its result. */
  copyHoldsState?: boolean;
}

/**
 * Gives a `RecordView`. That type is not named here, because it refers to `Buffer` and the published types must not.
 */
export type ViewOf = (row: Row) => { get(path: Path): unknown; raw(path: Path): string | undefined };

/** A row's place in words. In a dataset all messages share one line, so there it gives the message's number. */
export function placeOf({ item, line }: Row): string {
  return item ? `message ${item.index + 1}` : `line ${line}`;
}

/** From the record to the row. */
export const pathTo = ({ item, inner = ROOT }: Row): Path => (item ? [...item.list, item.index, ...inner] : inner);
