/** Numbers that threads can share. */
export const sharedCounters = (count = 1): Int32Array =>
  new Int32Array(new SharedArrayBuffer(count * Int32Array.BYTES_PER_ELEMENT));
