import type { Inheritance } from "../agents/agent.js";
import type { Editable } from "../engine/repair.js";
import type { Source } from "../io/source.js";
import { Spool } from "../io/spool.js";
import type { Conversation } from "../layouts/conversations.js";
import type { RecordGroup } from "../layouts/file-reader.js";
import type { Plan } from "../passes/plan.js";
import type { Row } from "../transcript/rows.js";
import { type KeptRange, keptByBoth, spliceBetween } from "./kept-ranges.js";
import { LineMap } from "./line-map.js";
import { lineEnd, type RecordEdits, type RecordListener, RecordWriter } from "./record-writer.js";
import { Splicer } from "./splicer.js";
import type { Writer } from "./writer.js";

/**
 * A group of records on its way to the output. Repair edits it several times, each time in a temporary copy, and
 * reads the result again. The output gets only the difference between the input and the last version.
 */
export class Revision implements Editable<Conversation> {
  conversations: readonly Conversation[];
  /** For the present version. */
  records: RecordWriter;
  /** Set once the records have been edited: the present version, and what it has kept of the input. */
  #copy: { source: Source; kept: KeptRange[] } | undefined;
  readonly #lineMaps: LineMap[] = [];

  constructor(
    readonly group: RecordGroup,
    input: RecordWriter,
    readonly writer: Pick<Writer, "spill" | "splice">,
  ) {
    this.conversations = group.conversations;
    this.records = input;
  }

  get isEdited(): boolean {
    return this.#copy !== undefined;
  }

  apply(plans: ReadonlyMap<Conversation, Plan>): Promise<boolean> {
    const edits = [...plans].map(([conversation, plan]) =>
      this.records.editsFor(conversation, plan, this.writer.spill),
    );
    return this.#editAndRead((splicer, lines) =>
      this.records.write(edits, splicer.splice, (record, _, gained) => lines.add(record.line, gained)),
    );
  }

  /** Puts the history that a session inherits from other files behind its header. */
  inherit(header: Row, { headerChanges, ranges, lines: added }: Inheritance): Promise<boolean> {
    return this.#editAndRead(async (splicer, lines) => {
      const outcome = { before: [], changes: headerChanges, after: [] };
      await this.records.write([{ records: [header], outcome: () => outcome }], splicer.splice);
      const end = lineEnd(header, this.records.source);
      for (const { copyTo } of ranges) splicer.replace(end, end, copyTo);
      lines.add(header.line, added);
    });
  }

  originalLine(line: number): number {
    return this.#lineMaps.reduceRight((later, lines) => lines.inputLine(later), line);
  }

  /** Repair may drop a whole line only in a dataset, and only if the line holds no messages. */
  mayDrop({ outline }: Conversation): boolean {
    return this.group.isLine && !outline.rows.some(({ item }) => item);
  }

  /** Makes the last edits, and hands all changes to the writer. */
  async finish(edits: readonly RecordEdits[], listener?: RecordListener): Promise<void> {
    if (!this.#copy) return this.records.write(edits, this.writer.splice, listener);
    if (edits.length > 0) await this.#edit((splicer) => this.records.write(edits, splicer.splice, listener));
    spliceBetween(this.#copy.kept, this.group.range, this.#copy.source, this.writer.splice);
  }

  close(): void {
    this.#copy?.source.close();
  }

  async #editAndRead(edit: (splicer: Splicer, lines: LineMap) => Promise<void>): Promise<boolean> {
    const lines = new LineMap();
    if (!(await this.#edit((splicer) => edit(splicer, lines)))) return false;
    this.#lineMaps.push(lines);
    this.conversations = await this.group.readAgain(this.records.source);
    return true;
  }

  async #edit(edit: (splicer: Splicer) => Promise<void>): Promise<boolean> {
    const { source, progress } = this.records;
    const range = this.#copy ? { start: 0, end: source.size } : this.group.range;
    const [spool, kept] = [new Spool(), [] as KeptRange[]];
    let position = range.start;
    const keepUpTo = (start: number, written: number): void => {
      const length = start - position;
      if (length > 0) kept.push({ from: position, to: spool.sink.size - written - length, length });
    };
    const splicer = new Splicer(
      source,
      spool.sink,
      {
        add(_kept, written, _read, start, end) {
          keepUpTo(start, written);
          position = end;
        },
      },
      range,
    );
    try {
      await edit(splicer);
      if (!splicer.changed) return false;
      splicer.finish();
      keepUpTo(range.end, 0);
      this.close();
      this.#copy = { source: spool.source(), kept: this.#copy ? keptByBoth(this.#copy.kept, kept) : kept };
      this.records = new RecordWriter(this.#copy.source, progress);
      return true;
    } finally {
      if (this.records.source === source) spool.close();
    }
  }
}
