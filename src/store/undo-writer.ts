import { Sink } from "../io/sink.js";
import type { Cursor } from "../io/source.js";
import { StagedFile } from "../io/staged-file.js";
import type { StoreWriter } from "./store.js";
import { packInto } from "./undo-blocks.js";
import { recordName, UNDO_HEADER, type UndoSummary, writeSummary } from "./undo-record.js";

/** Collects the bytes that a run replaces. A run that replaces none leaves no record. */
export class UndoWriter {
  readonly #file: StagedFile | undefined;
  readonly #sink: Sink;
  readonly #entries: Sink;

  constructor(readonly store: StoreWriter) {
    const { dryRun, mode } = store.options;
    this.#file = dryRun ? undefined : new StagedFile(() => store.staging().folder, mode, store.guard);
    this.#sink = this.#file?.sink ?? new Sink();
    this.#entries = packInto(this.#sink);
  }

  /** After `kept` unchanged bytes, `written` bytes of the output stand for bytes `start` to `end` of the input. */
  add(kept: number, written: number, read: Cursor, start: number, end: number): void {
    if (this.#sink.size === 0) this.#sink.write(UNDO_HEADER);
    this.#entries.write(`${kept} ${written} ${end - start}\n`);
    this.#entries.copy(read, start, end);
  }

  finish(facts: Omit<UndoSummary, "rounds" | "spills" | "store">, durable: boolean): void {
    this.#entries.flush();
    const summary = { ...facts, rounds: [this.#sink.size], spills: [...this.store.used], store: this.store.directory };
    writeSummary(this.#sink, summary);
    this.#file?.finish({ durable });
    const path = this.store.stageRecord(recordName(summary), this.#sink.size);
    this.#file?.commit(path);
  }

  close(): void {
    this.#file?.close();
  }
}
