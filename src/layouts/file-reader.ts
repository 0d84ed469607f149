import type { MeasureOptions } from "../formats/shared/token-counter.js";
import { allLines, type Block } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import type { Span } from "../json/scan.js";
import type { ReadOptions } from "../reading/outline-builder.js";
import type { Row } from "../transcript/rows.js";
import { type Conversation, conversationsOf, readEntries, readEntry } from "./conversations.js";
import { detectLayout, type Layout } from "./layout.js";
import { emptyReadCounts, type ReadCounts } from "./read-counts.js";

/** The smallest set of records that can be written independently: one entry of a dataset, or else the whole file. */
export interface RecordGroup {
  conversations: Conversation[];
  range: Span;
  /** Set for a line of a dataset. */
  isLine: boolean;
  /** Reads an edited copy of `range`. */
  readAgain(copy: Source): Promise<Conversation[]>;
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Reads the conversations of one file, or of an edited copy of it. */
export class FileReader {
  constructor(
    readonly options: Omit<ReadOptions, "measuring">,
    readonly measuringOf: (source: Source) => MeasureOptions,
    readonly progress: Progress,
  ) {}

  layoutOf(source: Source): Layout {
    return detectLayout(source, this.options);
  }

  conversations(source: Source, layout = this.layoutOf(source)): AsyncGenerator<Conversation> {
    return conversationsOf(source, layout, this.#optionsFor(source), this.progress);
  }

  async *groups(source: Source, layout: Layout): AsyncGenerator<RecordGroup> {
    if (layout.name === "conversations" || layout.name === "array")
      return yield* this.#entries(this.conversations(source, layout), source, layout.name === "conversations");
    const readAgain = (copy: Source): Promise<Conversation[]> => collect(this.conversations(copy, layout));
    yield { conversations: await readAgain(source), range: { start: 0, end: source.size }, isLine: false, readAgain };
  }

  /** For some lines of a dataset. The caller judges `counts` once it has those of all lines. */
  groupsInBlock(source: Source, block: Block, counts: ReadCounts): AsyncGenerator<RecordGroup> {
    return this.#entries(readEntries(source, block, counts, this.#optionsFor(source), this.progress), source, true);
  }

  #optionsFor(source: Source): ReadOptions {
    return { ...this.options, measuring: this.measuringOf(source) };
  }

  async *#entries(all: AsyncIterable<Conversation>, source: Source, isLine: boolean): AsyncGenerator<RecordGroup> {
    let group: RecordGroup | undefined;
    for await (const conversation of all) {
      const record = conversation.records[0] as Row;
      if (record.start === group?.range.start) {
        group.conversations.push(conversation);
        continue;
      }
      if (group) yield group;
      group = {
        conversations: [conversation],
        range: { start: record.start, end: isLine ? Math.min(record.end + 1, source.size) : record.end },
        isLine,
        readAgain: (copy) => this.#readEntryAgain(copy, record.line, isLine, conversation.messagesAt),
      };
    }
    if (group) yield group;
  }

  /** Repair may have split a line into several, or dropped it. */
  async #readEntryAgain(copy: Source, line: number, isLine: boolean, messagesAt?: string): Promise<Conversation[]> {
    const options = this.#optionsFor(copy);
    if (isLine)
      return collect(readEntries(copy, { ...allLines(copy), line }, emptyReadCounts(), options, this.progress));
    const member = { number: line, start: 0, end: copy.size, bytes: copy.cursor()(0, copy.size) };
    return readEntry(member, copy, options, true).map((conversation) => ({ ...conversation, messagesAt }));
  }
}
