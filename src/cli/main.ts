import { CommanderError } from "commander";
import { failureText } from "../errors.js";
import { Interrupted, SIGNALS } from "../io/progress.js";
import { EXIT, isClosedPipe, printError } from "./print.js";
import { buildProgram } from "./program.js";

/** The one place where a failure becomes a message and an exit code. */
function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.failure;
  if (error instanceof Interrupted) {
    // Die by the signal itself, since a shell loop stops only for that. It also ends any wait on a pipe.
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

// The code that made a failed write reports it. This handler only sets the exit code and prevents a crash.
for (const stream of [process.stdout, process.stderr])
  stream.on("error", (error) => finish(isClosedPipe(error) ? EXIT.done : EXIT.failure));

buildProgram(finish)
  .parseAsync()
  .catch((error: unknown) => finish(exitCodeFor(error)));
