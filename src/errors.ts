import { getSystemErrorMap } from "node:util";

/** A failure that the user can act on. Its message names the cause and the remedy. */
export class CtxwinError extends Error {
  override name = "CtxwinError";
}

/** Readable input in which no supported transcript was recognised. A directory walk skips such files. */
export class NotATranscriptError extends CtxwinError {
  override name = "NotATranscriptError";
}

/** @internal Left out of the shipped types, which must not need @types/node. */
export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && "errno" in error;
}

/** The cause in plain words, without Node's "ENOENT: …, open '…'" framing. */
export function causeOf(error: unknown): string {
  if (isSystemError(error) && error.syscall) return getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

/** Runs a file operation, and words a system error as "WHAT: cause. REMEDY". */
export function explained<Value>(what: string, remedy: string, operation: () => Value): Value {
  try {
    return operation();
  } catch (error) {
    if (!isSystemError(error)) throw error;
    throw new CtxwinError(`${what}: ${causeOf(error)}. ${remedy}`, { cause: error });
  }
}

/** Runs a file operation, and gives undefined if the system refuses it. */
export function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** A fault of the input or the system, as opposed to a bug. */
export function isExpected(error: unknown): error is Error {
  return error instanceof CtxwinError || isSystemError(error);
}

export function failureText(error: unknown): string {
  if (isExpected(error)) return error.message;
  return `unexpected failure: ${causeOf(error)}. This is a bug in ctxwin; CTXWIN_DEBUG=1 shows where.`;
}
