import { CtxwinError } from "../errors.js";
import { signOfConversation } from "../formats/shared/tool-use.js";
import { allLines, type Block, type Line, linesOf, tooLong } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { JsonBytes } from "../json/json-bytes.js";
import { isObject, type Path, valueAt } from "../json/value.js";
import { MAX_RECORD_BYTES } from "../limits.js";
import type { ConversationIds } from "../reading/conversation-ids.js";
import { Detector, detectFormat } from "../reading/detect.js";
import { PLAIN_FORMAT } from "../reading/formats.js";
import { OutlineBuilder, type ReadOptions, type Transcript } from "../reading/outline-builder.js";
import { refuseUnsupported } from "../reading/unsupported.js";
import { countLines, label } from "../text.js";
import type { Defect } from "../transcript/defects.js";
import type { Row } from "../transcript/rows.js";
import { arrayMembers, BrokenArray } from "./array-members.js";
import { invalidLine, invalidValue, rowOf } from "./bad-records.js";
import { markColumns } from "./columns.js";
import { type Container, messagesIn, nothingAt, placeText, requestFacts } from "./container.js";
import { conversationsIn } from "./find-messages.js";
import type { Layout } from "./layout.js";
import { readMessageLines } from "./message-lines.js";
import { encodingFault, notUtf8, parseRecord } from "./parse-record.js";
import { emptyReadCounts, type ReadCounts, refuseMisreading } from "./read-counts.js";

export interface Conversation extends Transcript {
  /** The records of the file that hold it: its lines, or just one, which it may share. */
  records: readonly Row[];
}

type LinesOf = (list: Path) => number[];

function broken(defect: Defect, options: ReadOptions): Conversation {
  const builder = new OutlineBuilder(options.format ?? PLAIN_FORMAT, { ...options, fileName: undefined });
  builder.addDefect(defect);
  return { ...builder.finish(), records: [defect.row] };
}

/** Gives the line on which each member of a list starts. It is quick for lists that are asked for in order. */
function memberLines({ bytes, number }: Line): LinesOf {
  const json = new JsonBytes(bytes);
  let [line, counted] = [number, 0];
  return (path) => {
    const list = json.locate(path);
    if (list && list.start < counted) [line, counted] = [number, 0];
    return (list ? json.membersOf(list) : []).map(({ start }) => {
      line += countLines(json.text.slice(counted, start + 1)) - 1;
      counted = start;
      return line;
    });
  };
}

/** A record that has been parsed, and how many conversations it holds. */
interface Holder {
  row: Row;
  value: unknown;
  bytes: Buffer;
  conversations: number;
  linesOf: LinesOf | undefined;
}

/** Gives the JSON text at a path from one of the messages in a record. */
function rawReader(record: Buffer): ConversationIds["rawAt"] {
  let json: JsonBytes | undefined;
  return ({ item }, path) => {
    json ??= new JsonBytes(record);
    return item && json.raw([...item.list, item.index, ...path]);
  };
}

function readContainer(container: Container, holder: Holder, options: ReadOptions): Conversation {
  const { row: record, linesOf } = holder;
  const builder = new OutlineBuilder(detectFormat(messagesIn(container), options), options);
  const facts = requestFacts(container);
  const { line, start, end } = record;
  // Not a function literal. V8 puts one that is assigned to a property in the old generation, where it would keep the
  // whole conversation in memory until a full collection.
  builder.ids.rawAt = rawReader(holder.bytes);
  builder.open(record, container.holder, facts.continued);
  for (const { path: list, inner, members } of container.lists) {
    const lines = linesOf?.(list);
    members.forEach((member, index) => {
      // Written out in full. V8 gives each `{...row, item}` its own hidden class, which slows all code that reads rows.
      const row: Row = { line: lines?.[index] ?? line, start, end, order: 0, use: "state", item: { list, index } };
      if (inner.length === 0) builder.add(row, member);
      else if (isObject(valueAt(member, inner)))
        builder.add(Object.assign(row, { inner }), valueAt(member, inner), member);
      else builder.skip(row, member);
    });
  }
  const lists = container.lists.map(({ members }) => members);
  builder.skipRest(record, holder.conversations === 1 ? holder.value : container.holder, lists);
  const messagesAt = container.found ? placeText(container) : undefined;
  const transcript = builder.finish(facts);
  markColumns(transcript.outline, container);
  return Object.assign(transcript, { messagesAt, records: [record] });
}

/** Reads one line or member of a dataset. A fault becomes a defect, so that it does not stop the entries after it. */
export function readEntry(line: Line, source: Source, options: ReadOptions, inArray: boolean): Conversation[] {
  const parsed = parseRecord(line.bytes, line.number);
  const row = rowOf(line);
  const isWholeFile = !inArray && !options.dataset && line.number === 1 && source.size - line.end <= 2;
  if (!parsed.ok) {
    if (!parsed.isText && isWholeFile) throw notUtf8(line.number, line.bytes);
    if (!parsed.isText)
      return [broken({ kind: "invalid-json", row, message: parsed.cause, recovery: { kind: "none" } }, options)];
    const isEntry = (value: unknown): boolean => conversationsIn(value, options.messagesAt).length > 0;
    return [
      broken(
        inArray
          ? invalidValue(line, parsed.cause, "not valid JSON")
          : invalidLine(line, parsed.cause, source.size, isEntry),
        options,
      ),
    ];
  }
  try {
    const containers = conversationsIn(parsed.value, options.messagesAt, true);
    const linesOf = inArray ? memberLines(line) : undefined;
    const holder = { row, value: parsed.value, bytes: line.bytes, conversations: containers.length, linesOf };
    if (containers.length > 0) return containers.map((container) => readContainer(container, holder, options));
    const mayDrop = signOfConversation(parsed.value) === undefined;
    // A run that failed before its first message still has its entry in a list of results.
    if (inArray && mayDrop)
      return [broken({ kind: "unknown-message", row, message: "this member holds no messages" }, options)];
    const list = options.messagesAt === undefined ? '"messages", "input" or "contents"' : label(options.messagesAt);
    const message = `this line has no ${list} list, as the other lines have`;
    return [broken({ kind: "malformed-message", row, message, mayDrop }, options)];
  } catch (error) {
    if (!(error instanceof CtxwinError) || isWholeFile) throw error;
    return [broken({ kind: "malformed-message", row, message: error.message, mayDrop: false }, options)];
  }
}

/** The entries of a dataset: the members of its array, or a block of its lines. */
export async function* readEntries(
  source: Source,
  part: "array" | Block,
  readCounts: ReadCounts,
  options: ReadOptions,
  progress: Progress,
): AsyncGenerator<Conversation> {
  const inArray = part === "array";
  try {
    for (const line of inArray ? arrayMembers(source) : linesOf(source, part)) {
      for (const conversation of readEntry(line, source, options, inArray)) {
        const [defect] = conversation.outline.defects;
        readCounts.entries++;
        if (defect?.kind === "malformed-message" && !defect.row.item && readCounts.unread++ === 0)
          readCounts.example = `Line ${line.number}: ${defect.message}`;
        yield inArray
          ? { ...conversation, messagesAt: `[]${conversation.messagesAt ? `.${conversation.messagesAt}` : ""}` }
          : conversation;
      }
      if (progress.isDue(line.end - line.start)) await progress.pause("working", line.end / source.size);
    }
  } catch (error) {
    if (!(error instanceof BrokenArray)) throw error;
    const row: Row = { ...rowOf({ number: error.line, start: source.size, end: source.size }), use: "unread" };
    yield broken({ kind: "invalid-json", row, message: error.message, recovery: { kind: "none" } }, options);
  }
}

function* readDocument(source: Source, start: number, number: number, options: ReadOptions): Generator<Conversation> {
  if (source.size - start > MAX_RECORD_BYTES) throw tooLong("the JSON document");
  const document: Line = { number, start, end: source.size, bytes: source.cursor()(start, source.size) };
  const parsed = parseRecord(document.bytes, number);
  if (!parsed.ok) {
    if (!parsed.isText) throw new CtxwinError(`the document ${encodingFault(document.bytes)}`);
    yield broken(invalidValue(document, parsed.cause, "neither JSON lines nor one JSON document"), options);
    return;
  }
  if (options.messagesAt === undefined) refuseUnsupported(parsed.value);
  const containers = conversationsIn(parsed.value, options.messagesAt, options.format !== undefined);
  if (containers.length === 0) {
    const detector = new Detector();
    detector.observe(parsed.value);
    throw options.messagesAt === undefined ? detector.unknownFormat() : nothingAt(options.messagesAt, parsed.value);
  }
  const [row, linesOf] = [rowOf(document), memberLines(document)];
  const holder = { row, value: parsed.value, bytes: document.bytes, conversations: containers.length, linesOf };
  for (const container of containers) yield readContainer(container, holder, options);
}

/** The conversations of a file, one at a time, so that a dataset of any size takes flat memory. */
export async function* conversationsOf(
  source: Source,
  layout: Layout,
  options: ReadOptions,
  progress: Progress,
): AsyncGenerator<Conversation> {
  if (layout.name === "messages") {
    for (const transcript of await readMessageLines(source, layout, options, progress))
      yield { ...transcript, records: transcript.outline.rows };
  } else if (options.groupBy !== undefined) {
    throw new CtxwinError("--group-by needs a file with a message on each line. Leave the flag out.");
  } else if (layout.name === "document") yield* readDocument(source, layout.start, layout.line, options);
  else {
    const readCounts = emptyReadCounts();
    yield* readEntries(source, layout.name === "array" ? "array" : allLines(source), readCounts, options, progress);
    refuseMisreading(readCounts);
  }
}
