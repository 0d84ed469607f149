import { pushTo } from "../collections.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { encode } from "../json/change.js";
import type { Span } from "../json/scan.js";
import { toSplices } from "../json/splice.js";
import type { Conversation } from "../layouts/conversations.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import type { Plan } from "../passes/plan.js";
import { type RecordOutcome, Rewrite } from "../rewrite/rewrite.js";
import type { Spiller } from "../rewrite/spills.js";
import type { Row } from "../transcript/rows.js";
import type { Splice } from "./writer.js";

const CARRIAGE_RETURN = 0x0d;

/** What one conversation's edits make of each record that holds some of it. */
export interface RecordEdits {
  records: readonly Row[];
  /** Is called once for each record, in file order. */
  outcome(record: Row): RecordOutcome;
}

/** Is told how many bytes and lines each edited record has gained. A loss is negative. */
export type RecordListener = (record: Row, bytes: number, lines: number) => void;

/** Where the line after a record starts. */
export const lineEnd = (record: Span, source: Source): number => Math.min(record.end + 1, source.size);

function combined(outcomes: readonly RecordOutcome[]): RecordOutcome {
  const kept = outcomes.flatMap(({ changes }) => (changes === "drop" ? [] : [changes]));
  if (kept.length > 0 && kept.length < outcomes.length)
    throw new Error("an edit drops a record that another conversation needs, so nothing was written");
  return {
    before: outcomes.flatMap(({ before }) => before),
    changes: kept.length > 0 ? kept.flat() : "drop",
    after: outcomes.flatMap(({ after }) => after),
  };
}

/** Several conversations may share a record, or have their lines interleaved. Each record gets all its edits at once. */
function gathered(all: readonly RecordEdits[]): RecordEdits {
  if (all.length === 1) return all[0] as RecordEdits;
  const byRecord = new Map<Row, RecordEdits[]>();
  for (const edits of all) for (const record of edits.records) pushTo(byRecord, record, edits);
  return {
    records: [...byRecord.keys()].sort((a, b) => a.start - b.start),
    outcome: (record) => combined((byRecord.get(record) ?? []).map(({ outcome }) => outcome(record))),
  };
}

/** Turns edits to the records of one source into splices of its bytes. */
export class RecordWriter {
  readonly viewer: RecordViewer;

  constructor(
    readonly source: Source,
    readonly progress: Progress,
  ) {
    this.viewer = new RecordViewer(source.cursor());
  }

  /** With `newId`, a session's records get that id too. */
  editsFor(conversation: Conversation, plan: Plan, spill?: Spiller, newId?: string): RecordEdits {
    const rewrite = new Rewrite(conversation, plan, this.viewer.view, spill, newId);
    return { records: conversation.records, outcome: (record) => rewrite.outcome(record) };
  }

  async write(all: readonly RecordEdits[], splice: Splice, listener?: RecordListener): Promise<void> {
    const { records, outcome } = gathered(all);
    let bytes = 0;
    const measuring = (start: number, end: number, text: string): void => {
      bytes += Buffer.byteLength(text) - (end - start);
      splice(start, end, text);
    };
    for (const record of records) {
      bytes = 0;
      const lines = this.#writeRecord(record, outcome(record), listener ? measuring : splice);
      if (bytes !== 0 || lines !== 0) listener?.(record, bytes, lines);
      if (records.length > 1 && this.progress.isDue(record.end - record.start))
        await this.progress.pause("writing", record.end / this.source.size);
    }
  }

  /** Gives the number of lines gained. */
  #writeRecord(
    record: Row,
    { before, changes, after }: RecordOutcome,
    splice: (start: number, end: number, text: string) => void,
  ): number {
    const added = before.length + after.length;
    const newline = added > 0 ? this.#newlineOf(record) : "";
    const asLines = (records: unknown[]): string => records.map((value) => encode(value) + newline).join("");
    const end = lineEnd(record, this.source);
    if (changes === "drop") {
      splice(record.start, end, asLines([...before, ...after]));
      return added - 1;
    }
    if (before.length > 0) splice(record.start, record.start, asLines(before));
    if (changes.length > 0) {
      const json = this.viewer.json(record);
      for (const { start, end, text } of toSplices(json, changes)) {
        const isSame = end - start === text.length && json.text.startsWith(text, start);
        if (!isSame) splice(record.start + start, record.start + end, text);
      }
    }
    if (after.length > 0) splice(end, end, (end === record.end ? newline : "") + asLines(after));
    return added;
  }

  #newlineOf(record: Row): string {
    // A last line without an ending follows the line before it.
    const at = record.end < this.source.size ? record.end - 1 : record.start - 2;
    return at >= 0 && this.viewer.read(at, at + 1)[0] === CARRIAGE_RETURN ? "\r\n" : "\n";
  }
}
