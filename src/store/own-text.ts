import { linesOf } from "../io/lines.js";
import type { Source } from "../io/source.js";
import { detached } from "../text.js";
import { holdsOwnText, isOwnText } from "../transcript/stubs.js";

// The stubs and notes in a file, found in its bytes, so that its format does not matter.

const BRACKETED = /\[[^[\]"]{1,300}/g;

/** The start of each stub or note. */
export function* ownTextsIn(source: Source): Generator<string, undefined> {
  for (const { bytes } of linesOf(source)) {
    if (!holdsOwnText(bytes)) continue;
    for (const [text] of bytes.toString("latin1").matchAll(BRACKETED)) if (isOwnText(text)) yield detached(text);
  }
}

export const hasOwnText = (source: Source): boolean => !ownTextsIn(source).next().done;
