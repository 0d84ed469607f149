import { stripVTControlCharacters } from "node:util";
import type { ChalkInstance } from "chalk";
import fastStringWidth from "fast-string-width";
import { printable } from "../text.js";

/** How text is shown on the stream that a report goes to. */
export interface Screen {
  style: ChalkInstance;
  columns: number;
  /** Absent where the stream is no terminal. */
  rows?: number;
  /** The checkout's root, from which a CI service wants its paths. */
  root?: string;
}

export const INDENT = "  ";
const GAP = "  ";
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

// Measuring anything but ASCII compiles large Unicode patterns, which a small run would notice.
const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : fastStringWidth(text));

/** Lines of columns. `alignment` has an "l" or "r" for each column. */
export function table(rows: readonly (readonly string[])[], alignment: string): string[] {
  const widths = [...alignment].map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[column] ?? "")), 0),
  );
  const padded = (cell: string, column: number): string => {
    const padding = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return alignment[column] === "r" ? padding + cell : cell + padding;
  };
  return rows.map((row) => (INDENT + row.map(padded).join(GAP)).trimEnd());
}

/** A table under a dim heading row, and after a blank line. Nothing where there are no rows. */
export function section(
  heading: readonly string[],
  rows: readonly (readonly string[])[],
  alignment: string,
  { style }: Screen,
): string[] {
  const [head = "", ...body] = table([heading, ...rows], alignment);
  return rows.length === 0 ? [] : ["", style.dim(head), ...body];
}

const withoutColour = (line: string): string => (line.includes("\u001b") ? stripVTControlCharacters(line) : line);
const cellsOf = (line: string): number => widthOf(withoutColour(line));

/** Two blocks of lines next to each other, or one above the other where the screen is too narrow. */
export function sideBySide(left: readonly string[], right: readonly string[], { columns }: Screen): string[] {
  const width = Math.max(0, ...left.map(cellsOf)) + GAP.length;
  if (left.length === 0 || right.some((line) => width + cellsOf(line) > columns)) return [...left, ...right];
  return Array.from({ length: Math.max(left.length, right.length) }, (_, row) => {
    const start = left[row] ?? "";
    return (start + " ".repeat(width - cellsOf(start)) + (right[row] ?? "")).trimEnd();
  });
}

/** Breaks a sentence between words on a terminal. In a log it stays one line, for grep. */
export function wrap(text: string, { columns, rows }: Screen): string[] {
  if (rows === undefined) return [text];
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (cellsOf(`${last} ${word}`) > columns) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines;
}

export function bar(share: number, width: number): string {
  const eighths = share > 0 ? Math.max(1, Math.round(share * width * 8)) : 0;
  return "█".repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
}

/** Cuts text to a number of terminal cells. */
export function fit(text: string, cells: number): string {
  if (widthOf(text) <= cells) return text;
  const characters = [...text].slice(0, cells);
  while (widthOf(characters.join("")) >= cells) characters.pop();
  return `${characters.join("")}…`;
}

/** Cuts a path from the left, since its end tells files apart. */
export function fitPath(path: string, cells: number): string {
  return [...fit([...path].reverse().join(""), cells)].reverse().join("");
}

/** A call's file or command, on one line. */
export function fitTarget(target: string, cells: number): string {
  const line = printable(target.trim().replace(/\s+/g, " "));
  return line.includes(" ") ? fit(line, cells) : fitPath(line, cells);
}
