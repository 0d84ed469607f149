import { CtxwinError } from "../errors.js";
import { FREE_UNPACKED_BYTES, MAX_UNPACK_RATIO } from "../limits.js";

/** Refuses a zip bomb. Call it with the totals so far, while unpacking. */
export function checkExpansion(extension: ".gz" | ".zst", packedBytes: number, unpackedBytes: number): void {
  if (unpackedBytes <= Math.max(FREE_UNPACKED_BYTES, packedBytes * MAX_UNPACK_RATIO)) return;
  throw new CtxwinError(
    `the ${extension} expands to over ${MAX_UNPACK_RATIO} times its size, which is the limit. If it is real, unpack it first.`,
  );
}
