// Finds where values begin and end. `text` is JSON's bytes read as latin1, so offsets are byte offsets.

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

// Brackets and braces differ in one bit.
const opens = (code: number): boolean => (code | 0x20) === 0x7b;
const closes = (code: number): boolean => (code | 0x20) === 0x7d;

export interface Span {
  start: number;
  end: number;
}

/** An array element or object member. `from` is where its key begins. */
export interface Member extends Span {
  key: string | number;
  from: number;
}

export function skipSpace(text: string, from: number): number {
  let at = from;
  while (text.charCodeAt(at) <= SPACE) at++;
  return at;
}

function isEscaped(text: string, at: number): boolean {
  let before = at - 1;
  while (text.charCodeAt(before) === BACKSLASH) before--;
  return (at - before) % 2 === 0;
}

export function stringEnd(text: string, start: number): number {
  let at = text.indexOf('"', start + 1);
  while (at >= 0 && isEscaped(text, at)) at = text.indexOf('"', at + 1);
  return at < 0 ? text.length : at + 1;
}

/** Where the object or array at `start` ends, or -1 if it nests deeper than `maxDepth`. */
export function containerEnd(text: string, start: number, maxDepth: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = stringEnd(text, at) - 1;
    else if (opens(code) && ++depth > maxDepth) return -1;
    else if (closes(code) && --depth === 0) return at + 1;
  }
  return text.length;
}

export function valueEnd(text: string, start: number): number {
  let code = text.charCodeAt(start);
  if (code === QUOTE) return stringEnd(text, start);
  if (opens(code)) return containerEnd(text, start, text.length);
  let at = start;
  while (code > SPACE && code !== COMMA && !closes(code)) code = text.charCodeAt(++at);
  return at;
}

/** Where the object or array that ends at `end` begins, found by reading backwards; -1 if there is none. */
export function containerStart(text: string, end: number): number {
  let depth = 0;
  let inString = false;
  for (let at = end - 1; at >= 0; at--) {
    const code = text.charCodeAt(at);
    if (code === QUOTE && !isEscaped(text, at)) inString = !inString;
    else if (!inString && closes(code)) depth++;
    else if (!inString && opens(code) && --depth === 0) return at;
  }
  return -1;
}

function decodeKey(quoted: string): string {
  return /[\\\x80-\xff]/.test(quoted) ? JSON.parse(Buffer.from(quoted, "latin1").toString()) : quoted.slice(1, -1);
}

/** The members of the valid JSON value at `start`; none for a scalar. */
export function membersAt(text: string, start: number, endOf = valueEnd): Member[] {
  const members: Member[] = [];
  if (!opens(text.charCodeAt(start))) return members;
  const keyed = text[start] === "{";
  let from = skipSpace(text, start + 1);
  while (from < text.length && !closes(text.charCodeAt(from))) {
    const keyEnd = keyed ? stringEnd(text, from) : from;
    const valueStart = keyed ? skipSpace(text, skipSpace(text, keyEnd) + 1) : from;
    const end = endOf(text, valueStart);
    members.push({ key: keyed ? decodeKey(text.slice(from, keyEnd)) : members.length, from, start: valueStart, end });
    from = skipSpace(text, end);
    if (text.charCodeAt(from) !== COMMA) break;
    from = skipSpace(text, from + 1);
  }
  return members;
}

// Matches every escape in turn, so that an escaped backslash followed by `ud800` is not taken for a surrogate.
const ESCAPE = /\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)/gi;

/** JSON text with each escaped half of a broken surrogate pair replaced by U+FFFD. */
export function mendSurrogates(json: string): string {
  return json.replace(ESCAPE, (sequence, lone?: string) => (lone ? "\\ufffd" : sequence));
}

/** For the output of JSON.stringify, which writes lone surrogates, and only those, as `\ud…`. */
export function hasLoneSurrogate(json: string): boolean {
  return json.includes("\\ud") && mendSurrogates(json) !== json;
}
