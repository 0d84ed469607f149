import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { MIB } from "../limits.js";
import { sharedCounters } from "./counters.js";
import type { OpenFile } from "./source.js";
import { keepHeapSmall } from "./tune-engine.js";
import { DIRECT_WRITER, type Guard, type WritePlace, type Writer } from "./writer.js";

/** What the two threads share. */
export interface Shared {
  input: OpenFile;
  /** The input's SHA-256, once `hashed` holds 1. */
  digest: Uint8Array;
  hashed: Int32Array;
  /**
   * For each slot of `memory`, the number of the batch that waits in it. The helper makes that `taken`, and then
   * `written` or `unwritten`. The main thread takes a waiting batch back by making it `unwritten`.
   */
  states: Int32Array;
  memory: Uint8Array;
}

/** Writes whose bytes lie in one slot. */
export interface Batch {
  number: number;
  slot: number;
  writes: Write[];
}

interface Write {
  place: WritePlace;
  start: number;
  end: number;
}

/** Functions cannot be sent, so guards stay on this side. */
interface GuardedBatch extends Batch {
  writes: (Write & { guard: Guard })[];
}

export const SLOT = { written: 0, taken: -1, unwritten: -2 } as const;
const SLOTS = 4;
const SLOT_BYTES = MIB;
const DIGEST_BYTES = 32;
/** The thread runs next to no code, and the defaults would count against a cap on address space. */
const RESOURCE_LIMITS = { codeRangeSizeMb: 8, maxYoungGenerationSizeMb: 1 };

const emptyBatch = (number: number): GuardedBatch => ({ number, slot: number % SLOTS, writes: [] });

/**
 * A thread that hashes the input and does the writing, while the main one splices. It only ever helps:
 * the main thread does whatever it has not reached or has failed at, and so meets any error itself.
 */
export class WriteBehind implements Writer {
  readonly #shared: Shared;
  readonly #memory = Buffer.from(new SharedArrayBuffer(SLOTS * SLOT_BYTES));
  readonly #helper: Worker;
  /** Oldest first. */
  readonly #sent: GuardedBatch[] = [];
  #filling = emptyBatch(1);

  constructor(input: OpenFile) {
    this.#shared = {
      input,
      digest: new Uint8Array(new SharedArrayBuffer(DIGEST_BYTES)),
      hashed: sharedCounters(1),
      states: sharedCounters(SLOTS),
      memory: this.#memory,
    };
    const script = createRequire(import.meta.url).resolve("#write-behind");
    this.#helper = new Worker(script, { workerData: this.#shared, resourceLimits: RESOURCE_LIMITS });
    this.#helper.on("online", () => keepHeapSmall(input.size)).unref();
    // Its work falls back to this thread.
    this.#helper.on("error", () => {});
  }

  /** Undefined if the thread has not got that far. */
  inputHash(): string | undefined {
    const { hashed, digest } = this.#shared;
    return Atomics.load(hashed, 0) === 1 ? Buffer.from(digest).toString("hex") : undefined;
  }

  write(place: WritePlace, bytes: Uint8Array, guard: Guard): void {
    if (bytes.length > SLOT_BYTES) {
      DIRECT_WRITER.write(place, bytes, guard);
      return;
    }
    if (this.#nextOffset() + bytes.length > (this.#filling.slot + 1) * SLOT_BYTES) this.#send();
    const start = this.#nextOffset();
    // Into shared memory, `set` and `copy` move a word at a time, and `fill` a block.
    if (bytes.length > 0) this.#memory.fill(bytes, start, start + bytes.length);
    this.#filling.writes.push({ place, start, end: start + bytes.length, guard });
  }

  settle(): void {
    this.#send();
    while (this.#sent.length > 0) this.#finishOldest();
  }

  /** Nothing more is written once this returns, so that files may be closed and removed. */
  close(): void {
    for (const batch of this.#sent.splice(0)) this.#takeBack(batch);
    this.#helper.terminate();
  }

  #nextOffset(): number {
    return this.#filling.writes.at(-1)?.end ?? this.#filling.slot * SLOT_BYTES;
  }

  #send(): void {
    const { number, slot } = this.#filling;
    const writes = this.#filling.writes.map(({ place, start, end }) => ({ place, start, end }));
    if (writes.length === 0) return;
    Atomics.store(this.#shared.states, slot, number);
    this.#helper.postMessage({ number, slot, writes } satisfies Batch);
    this.#sent.push(this.#filling);
    this.#filling = emptyBatch(number + 1);
    if (this.#sent.length === SLOTS) this.#finishOldest();
  }

  /** Waits if the thread is at work on the batch. Says whether it has been written. */
  #takeBack({ number, slot }: Batch): boolean {
    const { states } = this.#shared;
    Atomics.compareExchange(states, slot, number, SLOT.unwritten);
    while (Atomics.load(states, slot) === SLOT.taken) Atomics.wait(states, slot, SLOT.taken);
    return Atomics.load(states, slot) === SLOT.written;
  }

  #finishOldest(): void {
    const batch = this.#sent.shift() as GuardedBatch;
    if (this.#takeBack(batch)) return;
    for (const { place, start, end, guard } of batch.writes)
      DIRECT_WRITER.write(place, this.#memory.subarray(start, end), guard);
  }
}
