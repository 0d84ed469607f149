import { headOf } from "../text.js";
import { withoutPasswords } from "./passwords.js";

// Finds a file's declarations or headings, which serve as its table of contents.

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

/** The matching lines, each with its line number in the file if a read tool gave one, or else in `text`. */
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
