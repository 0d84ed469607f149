import { setImmediate } from "node:timers/promises";
import { MIB } from "../limits.js";

const BYTES_BETWEEN_PAUSES = 2 * MIB;

export class Interrupted extends Error {
  constructor(readonly signalNumber = 0) {
    super("interrupted");
  }
}

/**
 * The work is synchronous for speed, so it pauses now and then to let a signal and the progress bar
 * through. Stopping is an exception, so that `finally` blocks remove the temp files.
 */
export class Progress {
  #sincePause = 0;

  /** `stop` is shared with worker threads: the number of a signal in it ends the work. */
  constructor(
    readonly stop: Int32Array = new Int32Array(1),
    readonly onProgress: (activity: string, share: number) => void = () => {},
  ) {}

  isDue(bytesDone: number): boolean {
    this.#sincePause += bytesDone;
    return this.#sincePause >= BYTES_BETWEEN_PAUSES;
  }

  async pause(activity?: string, share = 0): Promise<void> {
    this.#sincePause = 0;
    if (activity) this.onProgress(activity, share);
    await setImmediate();
    this.check();
  }

  check(): void {
    if (this.stop[0] !== 0) throw new Interrupted();
  }
}

export const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

/** Gives a function that takes the handler away again. */
export function onSignals(handler: (signal: keyof typeof SIGNALS) => void): () => void {
  for (const signal of Object.keys(SIGNALS)) process.on(signal, handler);
  return () => {
    for (const signal of Object.keys(SIGNALS)) process.off(signal, handler);
  };
}

/** Waits for a promise, but gives up on a signal. The other end of a pipe may never answer. */
export function unlessSignalled<Value>(wait: Promise<Value>): Promise<Value> {
  return new Promise((done, fail) => {
    const removeHandler = onSignals((signal) => fail(new Interrupted(SIGNALS[signal])));
    wait.then(done, fail).finally(removeHandler);
  });
}
