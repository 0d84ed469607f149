import { countLines } from "../text.js";
import { proseAt } from "../transcript/contents.js";
import type { Proposal } from "../transcript/edits.js";
import { isPrompt, type Message } from "../transcript/outline.js";
import type { Part } from "../transcript/parts.js";
import { spillName } from "../transcript/spill-names.js";
import { excerptText, PASTE_CHARS } from "../transcript/stubs.js";
import { type PassContext, TO_FIT } from "./pass.js";

function excerptOf(part: Part, { prefix, count }: PassContext): Proposal[] {
  const whole = part.kind === "text" && part.reread && proseAt(part, part.reread(part.row))?.text;
  if (part.kind !== "text" || part.stub || !whole || whole.length <= PASTE_CHARS) return [];
  const file = spillName(whole, "txt");
  const text = excerptText(whole, countLines(whole), prefix + file);
  const spill = { kind: "prose", part, files: [file] } as const;
  return [{ op: "excerpt", part, text, tokens: count(text), spill, reason: TO_FIT }];
}

/** Cuts long prompts down to excerpts, largest first. A person's words are never discarded, so this needs a store. */
export function excerptPastes(messages: readonly Message[], context: PassContext): Proposal[] {
  if (context.prefix === null) return [];
  const parts = messages.filter((message) => isPrompt(message) && !message.pinned).flatMap(({ parts }) => parts);
  return parts.sort((a, b) => b.tokens - a.tokens).flatMap((part) => excerptOf(part, context));
}
