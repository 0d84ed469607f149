import { isatty } from "node:tty";
import { Chalk } from "chalk";
import { isSystemError } from "../errors.js";
import { writeToStdout } from "../io/output.js";
import type { Screen } from "../report/terminal.js";
import { printable } from "../text.js";

export type Stream = "stdout" | "stderr";

const DEFAULT_COLUMNS = 100;
const DEFAULT_ROWS = 24;

export const isClosedPipe = (error: unknown): boolean => isSystemError(error) && error.code === "EPIPE";

export function screenOf(stream: Stream): Screen {
  const { NO_COLOR, FORCE_COLOR, TERM, GITHUB_WORKSPACE } = process.env;
  const isTerminal = isatty(stream === "stdout" ? 1 : 2);
  // chalk does not look at NO_COLOR, and judges by stdout alone.
  const colour = !NO_COLOR && (FORCE_COLOR === undefined ? isTerminal && TERM !== "dumb" : FORCE_COLOR !== "0");
  return {
    style: new Chalk({ level: colour ? 1 : 0 }),
    columns: (isTerminal && process[stream].columns) || DEFAULT_COLUMNS,
    rows: isTerminal ? process[stream].rows || DEFAULT_ROWS : undefined,
    root: GITHUB_WORKSPACE || undefined,
  };
}

const textOf = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");

/** Prints lines. A closed pipe is ignored, so that the exit code still tells how the work went. */
export async function print(stream: Stream, lines: readonly string[]): Promise<void> {
  if (lines.length === 0) return;
  if (stream === "stderr") process.stderr.write(textOf(lines));
  else
    await writeToStdout(Buffer.from(textOf(lines))).catch((error: unknown) => {
      if (!isClosedPipe(error)) throw error;
    });
}

export function printError(message: string): void {
  print("stderr", [`${screenOf("stderr").style.red("ctxwin:")} ${printable(message)}`]);
}

export const EXIT = {
  done: 0,
  /** A transcript has errors, or a budget was not met. */
  invalid: 1,
  /** Usage, config or I/O failure, an unknown format, or no transcript. */
  failure: 2,
  /** Shells add the signal's number to this. */
  signalBase: 128,
} as const;
