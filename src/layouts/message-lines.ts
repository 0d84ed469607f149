import { ensure } from "../collections.js";
import { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { holdsMessage } from "../formats/shared/tool-use.js";
import { linesOf } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { JsonBytes } from "../json/json-bytes.js";
import { isObject, type Path, valueAt } from "../json/value.js";
import { exactId } from "../reading/conversation-ids.js";
import { formatOfRecord, isPlainMessage } from "../reading/detect.js";
import { OutlineBuilder, type ReadOptions, type Transcript } from "../reading/outline-builder.js";
import { label } from "../text.js";
import { invalidLine, rowOf } from "./bad-records.js";
import { parsePath, pathText } from "./container.js";
import type { Layout } from "./layout.js";
import { notUtf8, parseRecord } from "./parse-record.js";

/** A line of a logger's own, such as a header, among the messages. */
function isNonMessage(record: unknown, format: Format): boolean {
  if (format.isSession || !isObject(record) || "role" in record || "content" in record || "parts" in record)
    return false;
  const mayBeItem = format.traits.adjacency === "none" && ("type" in record || "id" in record);
  return !mayBeItem && !formatOfRecord(record) && !holdsMessage(record);
}

type MessageLayout = Layout & { name: "messages" };

/** Gives a builder for each value at `groupKey`, or just one. */
async function readGroups(
  source: Source,
  { format, inner }: MessageLayout,
  options: ReadOptions,
  progress: Progress,
  groupKey: Path | undefined,
): Promise<OutlineBuilder[]> {
  const builders = new Map<string, OutlineBuilder>();
  const isRecord = (value: unknown): boolean => {
    const message = valueAt(value, inner);
    return formatOfRecord(message)?.name === format.name || (!format.isSession && isPlainMessage(message));
  };
  let bytes: Buffer;
  const rawAt = (path: Path): string | undefined => new JsonBytes(bytes).raw(path);
  const newBuilder = (): OutlineBuilder => {
    const made = new OutlineBuilder(format, options);
    made.ids.rawAt = (_, path) => rawAt(path);
    return made;
  };
  let builder = newBuilder();

  for (const line of linesOf(source)) {
    ({ bytes } = line);
    const parsed = parseRecord(bytes, line.number);
    if (!parsed.ok && !parsed.isText) throw notUtf8(line.number, bytes);
    const record = parsed.ok ? parsed.value : undefined;
    const message = valueAt(record, inner);
    // A line without the key stays with the one before it.
    const group = groupKey && exactId(valueAt(record, groupKey), () => rawAt(groupKey));
    if (group !== undefined) builder = ensure(builders, group, () => (builders.size === 0 ? builder : newBuilder()));

    const row = rowOf(line);
    if (!parsed.ok) builder.addDefect(invalidLine(line, parsed.cause, source.size, isRecord), bytes.toString());
    else if (inner.length > 0 && !isObject(message)) builder.skip(row, record);
    else if (isNonMessage(message, format)) {
      builder.skip(row, record);
      builder.addDefect({ kind: "unknown-message", row, message: "this record is no message" });
    } else builder.add(inner.length > 0 ? Object.assign(row, { inner }) : row, message, record);
    if (progress.isDue(bytes.length)) await progress.pause("reading", line.end / source.size);
  }
  return groupKey ? [...builders.values()] : [builder];
}

/**
 * A file with a message or record on each line: one conversation, or one for each value of `groupBy`. Without
 * `groupBy`, lines that name different conversations are read apart all the same.
 */
export async function readMessageLines(
  source: Source,
  layout: MessageLayout,
  options: ReadOptions,
  progress: Progress,
): Promise<Transcript[]> {
  let groupKey = options.groupBy === undefined ? undefined : parsePath(options.groupBy);
  let builders = await readGroups(source, layout, options, progress, groupKey);
  const [first] = builders;
  if (!first) throw new CtxwinError(`no line has ${label(options.groupBy ?? "")}. Check --group-by.`);
  // A session that was resumed under a new id is still one conversation, so it is split only if the ids interleave.
  const foundKey = layout.format.isSession && !first.ids.interleavedBy ? undefined : first.ids.separableBy;
  if (foundKey) {
    groupKey = foundKey;
    builders = await readGroups(source, layout, options, progress, groupKey);
  }
  const messagesAt = layout.inner.length > 0 ? pathText(layout.inner) : undefined;
  return builders.map((each) => ({ ...each.finish(), groupKey, messagesAt, mixedBy: foundKey?.join(".") }));
}
