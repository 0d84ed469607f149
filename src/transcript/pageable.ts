import { stringEnd } from "../json/scan.js";
import { tryParse } from "../json/value.js";

/** Agents' read tools page by line, and cut longer lines short. */
export const LONG_LINE_CHARS = 2000;
const MAX_INDENT = 20;
/** Leaves room for the indent and a key. */
const LONG_STRING_CHARS = 1500;
/** One wrapped line. It ends at a space if there is one near the limit. */
const LINE_PIECE = /.{1,1500}$|.{1000,1499} |.{1,1500}/gmu;

/** A long string is unescaped, so that its own lines show, and wrapped where those are still too long. */
function stringLines(literal: string): string {
  if (literal.length <= LONG_STRING_CHARS) return literal;
  const lines = (JSON.parse(literal) as string).toWellFormed().split("\n");
  const wrapped = lines.map((line) =>
    line.length > LONG_STRING_CHARS ? line.replace(LINE_PIECE, "$&\n").slice(0, -1) : line,
  );
  return `"${wrapped.join("\n")}"`;
}

/** Works on the text, since parsing would round big integers and drop repeated keys. */
function indented(json: string): string {
  const pieces: string[] = [];
  const token = /[{[]\s*[}\]]|[^\s"{}[\],:]+|\S/g;
  let depth = 0;
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [text] = match;
    if (text === "{" || text === "[") depth++;
    if (text === "}" || text === "]") depth--;
    if (text === '"') {
      token.lastIndex = stringEnd(json, match.index);
      pieces.push(stringLines(json.slice(match.index, token.lastIndex)));
    } else if (text === "{" || text === "[" || text === ",") pieces.push(text, newLine());
    else if (text === "}" || text === "]") pieces.push(newLine(), text);
    else pieces.push(text === ":" ? ": " : text);
  }
  return `${pieces.join("")}\n`;
}

/** A result as its spill file holds it: one long line of JSON is laid out on many, and anything else is unchanged. */
export function pageable(text: string): string {
  const isCandidate = text.length > LONG_LINE_CHARS && /^\s*["{[]/.test(text) && !text.trim().includes("\n");
  return isCandidate && tryParse(text) !== undefined ? indented(text) : text;
}
