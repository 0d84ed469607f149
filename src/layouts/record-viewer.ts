import type { Cursor } from "../io/source.js";
import type { RecordView } from "../json/change.js";
import { JsonBytes } from "../json/json-bytes.js";
import type { Span } from "../json/scan.js";

/** Gives a file's records as they were written. It holds the last one, which is mostly asked for again. */
export class RecordViewer {
  #loaded: { start: number; json: JsonBytes } | undefined;

  constructor(readonly read: Cursor) {}

  json({ start, end }: Span): JsonBytes {
    if (this.#loaded?.start !== start) this.#loaded = { start, json: new JsonBytes(this.read(start, end)) };
    return this.#loaded.json;
  }

  /** Reads the record only if a value is asked for. */
  readonly view = (record: Span): RecordView => ({
    get: (path) => this.json(record).get(path),
    utf8: (path) => this.json(record).utf8(path),
    raw: (path) => this.json(record).raw(path),
  });
}
