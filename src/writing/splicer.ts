import { BOM_BYTES, bomLength } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Sink } from "../io/sink.js";
import type { Cursor, Source } from "../io/source.js";
import { encode } from "../json/change.js";
import { toSplices } from "../json/splice.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import type { RecordOutcome, Rewrite } from "../rewrite/rewrite.js";
import type { UndoWriter } from "../store/undo-writer.js";
import type { Row } from "../transcript/outline.js";
import { LineMap } from "./line-map.js";

const CARRIAGE_RETURN = 0x0d;

export type Outcomes = Pick<Rewrite, "transcript" | "outcome">;

interface Edited {
  record: Row;
  rewrite: Outcomes;
  measured?: (record: Row, bytesSaved: number) => void;
}

/** Copies a source to a sink with some ranges replaced, and hands what it replaced to the undo record. */
export class Splicer {
  changed = false;
  /** Output bytes less input bytes, so far. */
  growth = 0;
  readonly lines = new LineMap();
  readonly #read: Cursor;
  readonly #waiting: Edited[] = [];
  #position = 0;
  /** Up to here, the file's byte order mark is all that has been kept. */
  #afterBom = BOM_BYTES;
  readonly records: RecordViewer;

  /** Without a sink it only measures. */
  constructor(
    readonly source: Source,
    readonly sink?: Sink,
    readonly undo?: UndoWriter,
  ) {
    this.#read = source.cursor();
    this.records = new RecordViewer(this.#read);
  }

  /** Ranges must come in order. `write` puts the new bytes into the sink. */
  replace(start: number, end: number, write: (sink: Sink) => void): void {
    if (!this.sink) return;
    this.sink.copy(this.#read, this.#position, start);
    const before = this.sink.size;
    write(this.sink);
    this.undo?.add(start - this.#position, this.sink.size - before, this.#read, start, end);
    this.#position = end;
    this.changed = true;
  }

  splice(start: number, end: number, text: string): void {
    this.growth += Buffer.byteLength(text) - (end - start);
    this.replace(start, end, (sink) => sink.write(text));
  }

  /** Where the next line starts. */
  lineEnd(record: Row): number {
    return Math.min(record.end + 1, this.source.size);
  }

  #newline(record: Row): string {
    // A last line without an ending follows the line before it.
    const at = record.end < this.source.size ? record.end - 1 : record.start - 2;
    return at >= 0 && this.#read(at, at + 1)[0] === CARRIAGE_RETURN ? "\r\n" : "\n";
  }

  #hasBom(at: number): boolean {
    return at >= 0 && at + BOM_BYTES <= this.source.size && bomLength(this.#read(at, at + BOM_BYTES), 0) > 0;
  }

  /** In joined files any line can have a byte order mark, and only one on a line can be read. */
  #drop(record: Row): void {
    let [start, end] = [record.start, this.lineEnd(record)];
    if (start === this.#afterBom && (start > BOM_BYTES || this.#hasBom(0))) {
      if (this.#hasBom(end)) end += BOM_BYTES;
      this.#afterBom = end;
    } else if (this.#hasBom(start - BOM_BYTES)) start -= BOM_BYTES;
    this.splice(start, end, "");
  }

  apply(record: Row, { before, changes, after }: RecordOutcome): void {
    this.lines.add(record.line, before.length + after.length - (changes === "drop" ? 1 : 0));
    const newline = before.length + after.length > 0 ? this.#newline(record) : "";
    const asLines = (records: unknown[]): string => records.map((value) => encode(value) + newline).join("");
    if (changes === "drop") {
      if (before.length + after.length === 0) this.#drop(record);
      else this.splice(record.start, this.lineEnd(record), asLines([...before, ...after]));
      return;
    }
    if (before.length > 0) this.splice(record.start, record.start, asLines(before));
    for (const { start, end, text } of changes.length > 0 ? toSplices(this.records.json(record), changes) : []) {
      const isSame = end - start === text.length && this.records.json(record).text.startsWith(text, start);
      if (!isSame) this.splice(record.start + start, record.start + end, text);
    }
    const end = this.lineEnd(record);
    if (after.length > 0) this.splice(end, end, (end === record.end ? newline : "") + asLines(after));
  }

  /** `measured` is told how many bytes each record lost. */
  async applyAll(
    rewrite: Outcomes,
    records: readonly Row[],
    progress: Progress,
    measured?: Edited["measured"],
  ): Promise<void> {
    const edited = records.map((record) => ({ record, rewrite, measured }));
    if (rewrite.transcript.groupKey && this.sink) for (const each of edited) this.#waiting.push(each);
    else await this.#applyInOrder(edited, progress);
  }

  /** Applies the edits of conversations whose lines are interleaved, which is possible only once all are known. */
  flush(progress: Progress): Promise<void> {
    return this.#applyInOrder(
      this.#waiting.splice(0).sort((a, b) => a.record.start - b.record.start),
      progress,
    );
  }

  async #applyInOrder(records: readonly Edited[], progress: Progress): Promise<void> {
    for (const { record, rewrite, measured } of records) {
      const { growth } = this;
      this.apply(record, rewrite.outcome(record));
      if (this.growth !== growth) measured?.(record, growth - this.growth);
      if (records.length > 1 && progress.isDue(record.end - record.start))
        await progress.pause("writing", record.end / this.source.size);
    }
  }

  finish(): void {
    this.sink?.copy(this.#read, this.#position, this.source.size);
    this.#position = this.source.size;
    this.undo?.endRound();
  }
}
