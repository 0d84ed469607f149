import { parentPort, workerData } from "node:worker_threads";
import { fileSource, sha256Of } from "./source.js";
import { type Batch, type Shared, SLOT } from "./write-behind.js";
import { writeTo } from "./writer.js";

const { input, digest, hashed, states, memory }: Shared = workerData;

digest.set(Buffer.from(sha256Of(fileSource(input.fd, input.size)), "hex"));
Atomics.store(hashed, 0, 1);

parentPort?.on("message", ({ number, slot, writes }: Batch) => {
  if (Atomics.compareExchange(states, slot, number, SLOT.taken) !== number) return;
  try {
    for (const { place, start, end } of writes) writeTo(place, memory.subarray(start, end));
    Atomics.store(states, slot, SLOT.written);
  } catch {
    Atomics.store(states, slot, SLOT.unwritten);
  }
  Atomics.notify(states, slot);
});
