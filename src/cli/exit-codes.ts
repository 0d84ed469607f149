export const EXIT = {
  done: 0,
  /** A transcript has errors, or a budget was not met. */
  invalid: 1,
  /** Usage, config or I/O failure, an unknown format, or no transcript. */
  failure: 2,
  /** Shells add the signal's number to this. */
  signalBase: 128,
} as const;
