import { CommanderError } from "commander";
import { failureText } from "../errors.js";
import { Interrupted, SIGNALS } from "../io/progress.js";
import { EXIT, isClosedPipe, printError } from "./print.js";
import { buildProgram } from "./program.js";

/** The one place where a failure becomes a message and an exit code. */
function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.failure;
  if (error instanceof Interrupted) {
    // A shell leaves its loop only if the signal itself ended the command. It also ends a wait on a pipe.
    for (const signal of Object.keys(SIGNALS)) process.removeAllListeners(signal);
    process.kill(process.pid, error.signalNumber);
    return EXIT.signalBase + error.signalNumber;
  }
  if (isClosedPipe(error)) return EXIT.done;
  // A command that goes on after a failure throws them all at its end.
  for (const failure of error instanceof AggregateError ? error.errors : [error]) printError(failureText(failure));
  if (process.env.CTXWIN_DEBUG) console.error(error);
  return EXIT.failure;
}

function finish(exitCode: number): void {
  process.exitCode = Math.max(Number(process.exitCode ?? 0), exitCode);
}

// A write that fails is reported where it was made, or not at all if there is nowhere left to report it.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error) => finish(isClosedPipe(error) ? EXIT.done : EXIT.failure));

buildProgram(finish)
  .parseAsync()
  .catch((error: unknown) => finish(exitCodeFor(error)));
