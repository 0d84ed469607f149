import { headOf } from "../text.js";
import { withoutPasswords } from "./passwords.js";

// The lines of a file that say what is in it and where.

const MAX_CHARS = 2000;
const LINE_CHARS = 160;
/** Read tools number the lines that they show. */
const NUMBERED = /^\s*(?:L?(\d+)(?:→|\t|: ?| ?\| ?))(.*)/;
const MODIFIERS =
  /(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|unsafe|data) )*/;
const KEYWORDS =
  /(?:function\*?|class|interface|type|enum|struct|trait|impl|fn|func|fun|def|defp|defmodule|defmacro|module|namespace)[ <]/;
const DECLARATION = new RegExp(
  [
    `^\\s*${MODIFIERS.source}${KEYWORDS.source}[\\w($]`,
    // Variables count only at the top level.
    `^${MODIFIERS.source}(?:const|let|var|val) `,
    /^\s*(?:public|private|protected) [^=;]*\(/.source,
  ].join("|"),
);
const HEADING = /^#{1,6} \S/;
const MARKDOWN_FILE = /\.(?:mdx?|markdown)$/i;

/** Each with its number in the file, or else in `text`. Empty where there are none. */
export function declarationsIn(text: string, path: string): string {
  const wanted = MARKDOWN_FILE.test(path) ? HEADING : DECLARATION;
  let found = "";
  for (const [index, shown] of text.split("\n").entries()) {
    const [, number = index + 1, line = shown] = NUMBERED.exec(shown) ?? [];
    if (!wanted.test(line)) continue;
    const entry = `${number}: ${headOf(withoutPasswords(line.trim()), LINE_CHARS)}\n`;
    if (found.length + entry.length > MAX_CHARS) break;
    found += entry;
  }
  return found.trimEnd();
}
