import { isatty } from "node:tty";
import { Chalk } from "chalk";
import type { Screen } from "../report/terminal.js";
import { printable } from "../text.js";

export type Stream = "stdout" | "stderr";

const DEFAULT_COLUMNS = 100;

export function screenOf(stream: Stream): Screen {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isTerminal = isatty(stream === "stdout" ? 1 : 2);
  // chalk does not look at NO_COLOR, and judges by stdout alone.
  const colour = !NO_COLOR && (FORCE_COLOR === undefined ? isTerminal && TERM !== "dumb" : FORCE_COLOR !== "0");
  return {
    style: new Chalk({ level: colour ? 1 : 0 }),
    columns: (isTerminal && process[stream].columns) || DEFAULT_COLUMNS,
  };
}

export function print(stream: Stream, lines: readonly string[]): void {
  if (lines.length > 0) process[stream].write(`${lines.join("\n")}\n`);
}

export function printError(message: string): void {
  print("stderr", [`${screenOf("stderr").style.red("ctxwin:")} ${printable(message)}`]);
}
