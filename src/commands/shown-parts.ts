import { hash } from "node:crypto";
import type { Source } from "../io/source.js";
import { viewFrom } from "../json/change.js";
import { asObject, textOf } from "../json/value.js";
import type { FileReader } from "../layouts/file-reader.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import { exactPayload, imageFilesOf, inputText } from "../transcript/contents.js";
import { isSystemOrContext, type Message } from "../transcript/outline.js";
import { type Part, pathOf } from "../transcript/parts.js";
import { pathTo, type ViewOf } from "../transcript/rows.js";
import { isFoldNote } from "../transcript/stubs.js";

// Lists a transcript's parts for `show`, and compares two versions of it to find what was cut.

const PROSE_KEYS = ["text", "thinking", "reasoningText", "reasoningContent", "summary", "content"];

export interface ShownPart {
  part: Part;
  kind: "result" | "input" | "prompt" | "reply" | "reasoning" | "image" | "note";
  /** A key that matches the part across versions: a call's tool and id, or else a hash of the text. */
  identity: string;
  digest: string;
  /** Where it is, or was, in the file that the user named. */
  line: number;
  /** Reads its text. The source must still be open. */
  text(): string;
}

function proseOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(proseOf).join("\n");
  const inner = PROSE_KEYS.map((key) => asObject(value)[key]).find((member) => member !== undefined && member !== null);
  return inner === undefined ? textOf(value ?? "") : proseOf(inner);
}

function textIn(part: Part, viewOf: ViewOf): string {
  const view = viewOf(part.row);
  if (part.kind === "call") return inputText(part, view);
  if (part.kind === "media") return "(image or document)";
  if (part.kind !== "result") return proseOf(view.get(pathOf(part)));
  return [exactPayload(part, view).text, ...imageFilesOf(part).map((file) => `(image: ${file})`)].join("\n");
}

function kindOf({ kind }: Part, { role, note }: Message): ShownPart["kind"] {
  if (kind !== "text") return kind === "call" ? "input" : kind === "media" ? "image" : kind;
  return note !== undefined ? "note" : role === "assistant" ? "reply" : "prompt";
}

export async function shownPartsOf(reader: FileReader, source: Source): Promise<ShownPart[]> {
  const records = new RecordViewer(source.cursor());
  const viewOf: ViewOf = (row) => viewFrom(records.view(row), pathTo(row));
  const shownParts: ShownPart[] = [];
  for await (const { outline } of reader.conversations(source)) {
    for (const message of outline.messages.filter((each) => !isSystemOrContext(each))) {
      for (const part of message.parts) {
        if (part.kind === "text" && part.blank) continue;
        const text = (): string => textIn(part, viewOf);
        const [kind, digest] = [kindOf(part, message), hash("sha256", text())];
        const identity = `${kind} ${"tool" in part ? `${part.tool} ${part.id}` : digest}`;
        shownParts.push({ part, kind, identity, digest, line: part.row.line, text });
      }
    }
  }
  return shownParts;
}

/**
 * The parts of `before` that were removed or changed in `after`. Every part also gets the line of its counterpart, or
 * else of what followed it. Matching runs backwards, since among identical parts a cut takes the oldest.
 */
export function cutBetween(before: readonly ShownPart[], after: readonly ShownPart[]): ShownPart[] {
  const known = new Set(before.map(({ identity }) => identity));
  const cut: ShownPart[] = [];
  let at = after.length - 1;
  let line = after.at(-1)?.line ?? 1;
  let foldLine: number | undefined;
  for (const shownPart of before.toReversed()) {
    // What the run added has no counterpart.
    for (let next = after[at]; next && next.identity !== shownPart.identity; next = after[--at]) {
      if (next.kind !== "note" && known.has(next.identity)) break;
      if (next.part.kind === "text" && isFoldNote(next.part.stub?.text ?? "")) foldLine = next.line;
    }
    const match = after[at]?.identity === shownPart.identity ? after[at--] : undefined;
    line = match?.line ?? line;
    shownPart.line = !match && "tool" in shownPart.part ? (foldLine ?? line) : line;
    if (match?.digest !== shownPart.digest) cut.push(shownPart);
  }
  return cut.reverse();
}
