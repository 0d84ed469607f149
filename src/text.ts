export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function countLines(text: string): number {
  let lines = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

// The start of a text. It never ends inside a surrogate pair, because providers reject half of one.
export function headOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** Copies a substring. V8 would otherwise keep the whole original string in memory for as long as the substring. */
export const detached = (slice: string): string => Buffer.from(slice, "utf16le").toString("utf16le");

export function tailOf(text: string, length: number): string {
  return text.slice(Math.max(0, text.length - length)).replace(/^[\udc00-\udfff]/, "");
}

const UNSAFE = new RegExp(
  [
    // Controls, and halves of surrogate pairs.
    /[^ -~\u00a0-\ud7ff\ue000-\u{10ffff}]/u,
    // Line separators, and characters that reverse or hide text. Joiners are allowed, since scripts and emoji need
    // them.
    /[\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/u,
    // CI runners obey "##[error]" and "##vso[…]" anywhere in a line, and "::error::" after white space.
    /#(?=#\w*\[)|(?<!\w):(?=:[a-zA-Z])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Escapes the characters that a terminal or a CI runner would obey as commands. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) => char.split("").map(escaped).join(""));
}

/** A name or id from a transcript, made short and safe enough to quote in a message. */
export function label(text: string, length = 80): string {
  return printable(text.length > length ? `${headOf(text, length)}…` : text);
}

/**
 * A name or id for a finding. It is cut at the first unusual character, since models sometimes put arguments in a name.
 */
export function identifier(text: string): string {
  const name = /^[\w.:/|@#+-]*/.exec(text)?.[0] ?? "";
  return label(name === text ? name : `${name}…`);
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function shellWord(text: string): string {
  if (/^[\w./:@%+-][\w./:@%+=-]*$/.test(text)) return text;
  // Inside single quotes, fish takes a backslash before a quote or another backslash for an escape.
  return `'${text.replace(/'|\\(?=['\\]|$)/g, (char) => `'\\${char}'`)}'`;
}

export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;

/** Cuts a hash to the form of a random UUID. */
export function asUuid(hex: string): string {
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
