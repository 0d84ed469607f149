import { pushTo } from "../collections.js";
import type { Path } from "../json/value.js";
import { WHOLE_MESSAGE } from "./locators.js";
import type { Message, Outline } from "./outline.js";
import type { CallPart, Medium, Part, PointingPart, ResultPart, TextPart } from "./parts.js";
import type { Row } from "./rows.js";
import type { CountTokens } from "./tokens.js";

/** Content that goes to the store, and the names by which the edit's text points at it. */
export type Spill = { files: readonly string[] } & (
  | { kind: "medium"; part: Part; path: Path }
  | { kind: "result"; part: ResultPart }
  | { kind: "prose"; part: TextPart }
  | { kind: "values"; part: CallPart; paths: readonly Path[] }
  | { kind: "rounds"; calls: readonly CallPart[] }
  | { kind: "turns"; messages: readonly Message[] }
);

/** Why an edit is made. Reporters put it into words. */
export type Reason =
  | { kind: "stale"; keepLast: number; ofTool: boolean }
  | { kind: "oversized"; chars: number }
  | { kind: "window"; messages: number }
  | { kind: "usage"; from: number; to: number }
  | { kind: "fix"; rule: string }
  | { kind: "budget" | "old-inputs" | "old-reasoning" | "invalidated" | "leftover" | "summary" | "old-summary" }
  | { kind: "folded" | "fold-note" | "turns-note" | "instructions" | "read-gone" | "skill-reloaded" }
  | {
      kind:
        | "alternation"
        | "system-order"
        | "citation"
        | "cache-point"
        | "moved-output"
        | "unsent"
        | "history"
        | "display-copy";
    };

/** Replaces a result with a stub. */
export interface StubEdit {
  op: "stub";
  part: ResultPart;
  text: string;
  tokens: number;
  /** Its images stay beside the text, since the model has yet to see them. */
  keepsMedia?: boolean;
}

/** Replaces a call's large argument values with one pointer. */
interface InputsEdit {
  op: "inputs";
  part: CallPart;
  paths: readonly Path[];
  text: string;
  tokens: number;
}

/** An earlier run's pointers get a new directory. */
interface RepointEdit {
  op: "repoint";
  part: PointingPart;
  moves: ReadonlyMap<string, string>;
  tokens: number;
}

/** Replaces a very long prompt with its start, a pointer, and its end. */
interface ExcerptEdit {
  op: "excerpt";
  part: TextPart;
  text: string;
  tokens: number;
}

export type Replacement = StubEdit | InputsEdit | RepointEdit | ExcerptEdit;

/** A result for `call`: the existing `from`, moved, or else one that says it was interrupted. */
export interface Answer {
  call: CallPart;
  from?: ResultPart;
}

/** A new message beside `anchor`: a note, or an answer. */
export interface InsertEdit {
  op: "insert";
  anchor: Part;
  side: "before" | "after";
  message: Message;
  answer?: Answer;
}

export type Action =
  | Replacement
  | InsertEdit
  | { op: "remove"; parts: readonly Part[] }
  | { op: "rename"; part: CallPart; id: string }
  | { op: "drop" | "strip-copy" | "mend-text" | "relink"; row: Row }
  /** Without a value, the key is deleted. */
  | { op: "set"; row: Row; path: Path; value?: unknown }
  | { op: "retool"; part: CallPart; name: string }
  | { op: "wrap-input"; part: CallPart }
  | { op: "relabel"; part: Part; medium: Medium }
  | { op: "move-medium"; part: Part; medium: Medium; text: string; spill?: Spill }
  | { op: "mend-json"; row: Row; json: string }
  | { op: "prepend"; row: Row; records: readonly string[] }
  | { op: "set-usage"; tokens: number };

/** An edit as a pass returns it. `pass` is set only where the report should credit a different pass. */
export type Proposal = Action & { reason: Reason; spill?: Spill; pass?: string };
export type Edit = Proposal & { pass: string };

export function isReplacement<Given extends Action>(edit: Given): edit is Given & Replacement {
  return edit.op === "stub" || edit.op === "inputs" || edit.op === "repoint" || edit.op === "excerpt";
}

/** The one part of an inserted message. It has no row yet, so it uses that of its neighbour `anchor`. */
export function newPart(anchor: Part, tokens: number): Part {
  return { kind: "text", row: anchor.row, base: anchor.base, locator: WHOLE_MESSAGE, index: -1, tokens, blank: false };
}

export function insertNote(
  note: string,
  role: "user" | "assistant",
  side: InsertEdit["side"],
  anchor: Part,
  count: CountTokens,
): InsertEdit {
  return { op: "insert", anchor, side, message: { role, parts: [newPart(anchor, count(note))], note } };
}

/** The outline as the next pass sees it. */
export function applyEdits(outline: Outline, edits: readonly Action[]): Outline {
  if (edits.length === 0) return outline;
  const replaced = new Map(outline.replaced);
  const touched = new Set(outline.touched);
  const movedMedia = new Set(outline.movedMedia);
  const removed = new Set<Part>();
  const inserts = new Map<Part, InsertEdit[]>();
  for (const edit of edits) {
    if (isReplacement(edit)) replaced.set(edit.part, edit);
    else if (edit.op === "insert") pushTo(inserts, edit.anchor, edit);
    else if (edit.op === "remove") for (const part of edit.parts) removed.add(part);
    else if ("part" in edit) touched.add(edit.part);
    if (edit.op === "move-medium") movedMedia.add(edit.medium);
  }
  if (removed.size === 0 && inserts.size === 0) return { ...outline, replaced, touched, movedMedia };

  const messages: Message[] = [];
  for (const message of outline.messages) {
    const added = inserts.size > 0 ? message.parts.flatMap((part) => inserts.get(part) ?? []) : [];
    const beside = added.filter((insert) => !insert.message.parts.some((part) => removed.has(part)));
    for (const insert of beside) if (insert.side === "before") messages.push(insert.message);
    if (message.parts.some((part) => removed.has(part))) {
      const parts = message.parts.filter((part) => !removed.has(part));
      // A message that loses its results but keeps its text reads as a prompt from then on.
      const role = message.role === "tool" && parts.every((part) => part.kind !== "result") ? "user" : message.role;
      if (parts.length > 0) messages.push({ ...message, role, parts });
    } else messages.push(message);
    for (const insert of beside) if (insert.side === "after") messages.push(insert.message);
  }
  return { ...outline, messages, replaced, touched, movedMedia };
}
