import { BOM_BYTES, bomLength, NEWLINE } from "../io/lines.js";
import type { Sink } from "../io/sink.js";
import type { Cursor, Source } from "../io/source.js";
import type { Span } from "../json/scan.js";
import type { UndoWriter } from "../store/undo-writer.js";
import type { Splice } from "./writer.js";

/** Copies a range of a source to a sink with some parts replaced, and tells `undo` what it replaced. */
export class Splicer {
  changed = false;
  readonly #read: Cursor;
  #position: number;
  /** The offset just after the file's byte order mark, or after the leading lines that have been dropped. */
  #afterBom = BOM_BYTES;

  constructor(
    readonly source: Source,
    readonly sink: Sink,
    readonly undo?: Pick<UndoWriter, "add">,
    readonly part?: Span,
  ) {
    this.#read = source.cursor();
    this.#position = this.range.start;
  }

  /** The range to copy. It is worked out each time, because a pipe grows while it is copied. */
  get range(): Span {
    return this.part ?? { start: 0, end: this.source.size };
  }

  readonly splice: Splice = (from, to, content) => {
    const { start, end } = content.length === 0 ? this.#withBom(from, to) : { start: from, end: to };
    this.replace(start, end, (sink) => sink.write(content));
  };

  /** `write` puts the new bytes into the sink. */
  replace(start: number, end: number, write: (sink: Sink) => void): void {
    // Going on would write broken JSON, and an undo record that cannot bring the input back.
    if (start < this.#position || end < start || end > this.range.end)
      throw new Error(`edits overlap at byte ${start}, so nothing was written`);
    this.sink.copy(this.#read, this.#position, start);
    const before = this.sink.size;
    write(this.sink);
    this.undo?.add(start - this.#position, this.sink.size - before, this.#read, start, end);
    this.#position = end;
    this.changed = true;
  }

  #hasBom(at: number): boolean {
    const isInRange = at >= this.range.start && at + BOM_BYTES <= this.range.end;
    return isInRange && bomLength(this.#read(at, at + BOM_BYTES), 0) > 0;
  }

  /**
   * Widens a dropped line to include a byte order mark. Joined files can have one on any line, and two must not meet.
   */
  #withBom(start: number, end: number): Span {
    const endsLine = end > start && (end === this.range.end || this.#read(end - 1, end)[0] === NEWLINE);
    if (!endsLine) return { start, end };
    if (start === this.#afterBom && (start > BOM_BYTES || this.#hasBom(0))) {
      this.#afterBom = this.#hasBom(end) ? end + BOM_BYTES : end;
      return { start, end: this.#afterBom };
    }
    const hasOwn = start - BOM_BYTES >= this.#position && this.#hasBom(start - BOM_BYTES);
    return { start: hasOwn ? start - BOM_BYTES : start, end };
  }

  /** Copies what is left of the range. */
  finish(): void {
    this.sink.copy(this.#read, this.#position, this.range.end);
    this.#position = this.range.end;
  }
}
