import { type Edit, insertNote } from "../transcript/edits.js";
import { firstPart, isStanding, lastPart, type Message, type Row } from "../transcript/outline.js";
import { GAP_NOTE } from "../transcript/stubs.js";
import type { Pass } from "./pass.js";

const sideOf = (message: Message): "user" | "assistant" => (message.role === "assistant" ? "assistant" : "user");
const spoken = (messages: readonly Message[]): Message[] => messages.filter((message) => !isStanding(message));

/** Where roles must alternate, a note from the other side fills each gap that the edits opened. */
export const bridge: Pass = (outline, { source, count }) => {
  const { alternates } = outline.traits;
  if (!alternates || outline.messages === source.messages) return [];
  const successors = new Map<Row, Row>();
  spoken(source.messages).forEach((message, index, all) => {
    const next = all[index + 1];
    if (next) successors.set(firstPart(message).row, firstPart(next).row);
  });
  const stored = new Set(source.messages.flatMap((message) => message.parts));

  return spoken(outline.messages).flatMap((message, index, all): Edit[] => {
    const next = all[index + 1];
    const side = sideOf(message);
    if (!next || sideOf(next) !== side || !alternates.includes(side)) return [];
    const [from, to] = [firstPart(message), firstPart(next)];
    const wereNeighbours = stored.has(from) && stored.has(to) && successors.get(from.row) === to.row;
    // Results that repair adds are written into one message with their neighbours.
    if (wereNeighbours || next.role === "tool") return [];
    const note = {
      text: GAP_NOTE,
      tokens: count(GAP_NOTE),
      role: side === "user" ? "assistant" : "user",
      side: "after",
    } as const;
    return [{ ...insertNote(lastPart(message), note), pass: "bridge", reason: "roles must alternate" }];
  });
};
