import { CtxwinError } from "../errors.js";
import { isObject } from "../json/value.js";
import { MAX_RECORDS } from "../limits.js";
import { type Defect, type Outline, placeOf, type Row } from "../transcript/outline.js";
import { pairUp } from "../transcript/pairing.js";
import type { Container } from "./container.js";
import { detectFormat, refuseConflict } from "./detect.js";
import { type Format, Malformed, type Reader, type Session } from "./format.js";
import { type Meter, PartReader } from "./part-reader.js";

export interface ReadOptions {
  meter: Meter;
  /** Set where the user named the format. */
  format: Format | undefined;
}

/** One conversation as it was read. */
export interface Transcript {
  format: Format;
  outline: Outline;
  session: Session | undefined;
  firstPrompt: string | undefined;
}

/** Feeds rows to a format, and turns what it cannot read into defects. */
export class OutlineBuilder {
  readonly parts: PartReader;
  readonly #reader: Reader;
  readonly #rows: Row[] = [];

  constructor(
    readonly format: Format,
    readonly options: ReadOptions,
  ) {
    this.parts = new PartReader(options.meter);
    this.#reader = format.reader(this.parts);
  }

  add(row: Row, record: unknown, isWellFormed = false): void {
    this.parts.seeksSurrogates = !isWellFormed;
    this.#addRow(row);
    try {
      if (!isObject(record)) throw new Malformed("it is not a JSON object");
      if (!this.options.format) refuseConflict(this.format, record, () => placeOf(row));
      this.#reader.add(row, record);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.parts.defect("malformed-message", row, `not a valid ${this.format.name} message: ${error.message}`);
    }
  }

  addDefect(defect: Defect): void {
    this.#addRow(defect.row);
    this.parts.defects.push(defect);
  }

  #addRow(row: Row): void {
    if (this.#rows.push(row) <= MAX_RECORDS) return;
    throw new CtxwinError(`more than ${MAX_RECORDS} records in one conversation, which is the limit. Split the file.`);
  }

  finish(containerTokens = 0): Transcript {
    const { messages, fixedTokens = 0, recordedUsage = 0, session } = this.#reader.finish();
    pairUp(messages);
    const outline: Outline = {
      traits: this.format.traits,
      messages,
      rows: this.#rows,
      // Text that is not sent cannot make a request fail.
      defects: this.parts.defects.filter(({ kind, row }) => kind !== "lone-surrogate" || row.use === "sent"),
      fixedTokens: fixedTokens + containerTokens,
      recordedUsage,
      replaced: new Map(),
    };
    return { format: this.format, outline, session, firstPrompt: this.parts.firstPrompt };
  }
}

/** Reads a conversation that lies inside one record. `lineOf` gives the line of each message. */
export function readContainer(
  container: Container,
  record: Row,
  options: ReadOptions,
  lineOf: (index: number) => number = () => record.line,
): Transcript {
  const format = detectFormat(container.messages, options.format);
  if (format.isSession) {
    throw new CtxwinError(`${format.name} records must be one on each line. Convert the list with: jq -c '.[]'`);
  }
  const builder = new OutlineBuilder(format, options);
  builder.parts.continued = container.continued;
  container.messages.forEach((message, index) => {
    builder.add({ ...record, line: lineOf(index), at: [...container.path, index] }, message);
  });
  return builder.finish(options.meter.count(container.fixedText));
}
