import { MIB } from "../limits.js";

// V8's settings belong to the whole process, so only the command changes them, never the library.

export const LARGE_BYTES = 16 * MIB;
const HEAP_SETTINGS = [
  // Nearly all parsed data is garbage at once, so a larger young generation costs 30 MB and saves no time.
  { fromBytes: LARGE_BYTES, flag: "--semi-space-growth-factor=1" },
  // Left alone, the heap grows fourfold between two collections.
  { fromBytes: 256 * MIB, flag: "--heap-growing-percent=40" },
];

export async function keepHeapSmall(inputBytes: number): Promise<void> {
  for (const { fromBytes, flag } of HEAP_SETTINGS)
    if (inputBytes >= fromBytes) (await import("node:v8")).setFlagsFromString(flag);
}
