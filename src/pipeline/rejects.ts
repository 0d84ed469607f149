import { nullOutput, type Output, openOutput } from "../io/output.js";
import type { Cursor } from "../io/source.js";
import type { Row } from "../transcript/outline.js";
import type { Run } from "./job.js";
import type { Splicer } from "./splicer.js";

/** The conversations of a dataset that are set aside, byte for byte. */
export class Rejects {
  conversations = 0;
  readonly output: Output;
  readonly #read: Cursor;

  constructor(
    readonly path: string,
    run: Run,
    readonly splicer: Splicer,
  ) {
    this.output = run.settings.dryRun
      ? nullOutput()
      : openOutput(path, { mode: run.input.mode, gzip: path.endsWith(".gz") });
    this.#read = splicer.source.cursor();
  }

  take(record: Row): void {
    this.output.sink.copy(this.#read, record.start, record.end);
    this.output.sink.write("\n");
    this.splicer.apply(record, { before: [], changes: "drop", after: [] });
    this.conversations++;
  }
}
