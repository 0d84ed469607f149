import { type Format, Malformed, Unread } from "../formats/shared/format.js";
import { PartReader } from "../formats/shared/part-reader.js";
import { asObject } from "../json/value.js";
import type { Role } from "../transcript/outline.js";
import type { Row } from "../transcript/rows.js";

/** The roles in one stored message, which may hold several replies and their results. */
function rolesIn(message: unknown, format: Format): Role[] {
  const reader = format.reader(new PartReader({ count: () => 0 }));
  const row: Row = { line: 1, start: 0, end: 1, order: 0, use: "state" };
  try {
    reader.add(row, asObject(message));
    return reader.finish().messages.map(({ role }) => role);
  } catch (error) {
    // The fault is reported later, when the step that holds this message is read.
    if (error instanceof Malformed || error instanceof Unread) return [];
    throw error;
  }
}

/** The lengths, from `least` on, that the history had when a request was sent: before each reply, and now. */
export function requestEnds(history: readonly unknown[], least: number, format: Format): number[] {
  const first = Math.max(0, least - 1);
  const roles = history.slice(first).map((message) => rolesIn(message, format));
  const beforeReplies = roles.flatMap(([role], at) =>
    at > 0 && role === "assistant" && roles[at - 1]?.at(-1) !== "assistant" ? [first + at] : [],
  );
  return [...beforeReplies, history.length];
}
