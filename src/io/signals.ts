import { Interrupted } from "./pace.js";

export const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

/** Gives a function that takes the handler away again. */
export function onSignals(handler: (signal: keyof typeof SIGNALS) => void): () => void {
  for (const signal of Object.keys(SIGNALS)) process.on(signal, handler);
  return () => {
    for (const signal of Object.keys(SIGNALS)) process.off(signal, handler);
  };
}

/** For waiting on the other end of a pipe, which may never move. */
export function unlessSignalled<Value>(wait: Promise<Value>): Promise<Value> {
  return new Promise((done, fail) => {
    const removeHandler = onSignals((signal) => fail(new Interrupted(SIGNALS[signal])));
    wait.then(done, fail).finally(removeHandler);
  });
}
