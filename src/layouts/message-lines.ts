import { ensure } from "../collections.js";
import { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { signOfConversation } from "../formats/shared/traffic.js";
import { linesOf } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { asObject, isObject, type Path, textOf, valueAt } from "../json/value.js";
import { claimant, isPlainMessage } from "../reading/detect.js";
import { OutlineBuilder, type ReadOptions, type Transcript } from "../reading/outline-builder.js";
import { label } from "../text.js";
import { invalidLine, rowOf } from "./bad-records.js";
import { parsePath, pathText } from "./container.js";
import type { Layout } from "./layout.js";
import { notUtf8, parseRecord } from "./parse-record.js";

const CONVERSATION_KEY = /^(?:conv(?:ersation)?|session|thread|chat)_?id$/i;

/** A line of a logger's own, such as a header, among the messages. */
function isAside(record: unknown, format: Format): boolean {
  if (format.isSession || !isObject(record) || "role" in record || "content" in record || "parts" in record)
    return false;
  const mayBeItem = format.traits.adjacency === "none" && ("type" in record || "id" in record);
  return !mayBeItem && !claimant(record) && !signOfConversation(record);
}

/** Where a record, or an object in it such as its metadata, has a conversation's id. */
function idPathIn(record: unknown, depth = 2): Path | undefined {
  const entries = depth > 0 ? Object.entries(asObject(record)) : [];
  const own = entries.find(([key]) => CONVERSATION_KEY.test(key));
  if (own) return [own[0]];
  for (const [key, member] of entries) {
    const path = idPathIn(member, depth - 1);
    if (path) return [key, ...path];
  }
  return undefined;
}

/** Notices a log in which the lines of several conversations lie together. */
class MixtureCheck {
  #first: { path: Path | undefined; id: unknown } | undefined;
  /** The key that tells them apart. */
  key: string | undefined;

  see(record: unknown): void {
    if (!this.#first) {
      const path = idPathIn(record);
      this.#first = { path, id: path && valueAt(record, path) };
    }
    const { path, id } = this.#first;
    if (path && (valueAt(record, path) ?? id) !== id) this.key = path.join(".");
  }
}

/** A file with a message or record on each line: one conversation, or one for each value of `groupBy`. */
export async function readMessageLines(
  source: Source,
  { format, inner }: Layout & { name: "messages" },
  options: ReadOptions,
  progress: Progress,
): Promise<Transcript[]> {
  const groupKey = options.groupBy === undefined ? undefined : parsePath(options.groupBy);
  const builders = new Map<string, OutlineBuilder>();
  const mixture = groupKey || format.isSession ? undefined : new MixtureCheck();
  const isRecord = (value: unknown): boolean => {
    const message = valueAt(value, inner);
    return claimant(message)?.name === format.name || (!format.isSession && isPlainMessage(message));
  };
  let builder = new OutlineBuilder(format, options);
  let unreadCalls: number | undefined;

  for (const line of linesOf(source)) {
    const parsed = parseRecord(line.bytes, line.number);
    if (!parsed.ok && !parsed.isText) throw notUtf8(line.number, line.bytes);
    const record = parsed.ok ? parsed.value : undefined;
    const message = valueAt(record, inner);
    // A line without the key stays with the one before it.
    const group = groupKey && valueAt(record, groupKey);
    if (group != null)
      builder = ensure(builders, textOf(group), () =>
        builders.size === 0 ? builder : new OutlineBuilder(format, options),
      );

    if (!parsed.ok) builder.addDefect(invalidLine(line, parsed.cause, source.size, isRecord), line.bytes.toString());
    else if (inner.length > 0 && !isObject(message)) {
      if (signOfConversation(record) === "tool calls") unreadCalls ??= line.number;
    } else if (isAside(message, format))
      builder.addDefect({ kind: "unknown-message", row: rowOf(line), message: "this record is no message" });
    else {
      builder.add(inner.length > 0 ? Object.assign(rowOf(line), { inner }) : rowOf(line), message);
      mixture?.see(record);
    }
    if (progress.isDue(line.bytes.length)) await progress.pause("reading", line.end / source.size);
  }

  if (groupKey && builders.size === 0)
    throw new CtxwinError(`no line has ${label(options.groupBy ?? "")}. Check --group-by.`);
  const all = groupKey ? [...builders.values()] : [builder];
  if (unreadCalls && options.messagesAt === undefined && all.every(({ parts }) => parts.seen.call === 0)) {
    throw new CtxwinError(
      `this seems to be a log with messages at ${label(pathText(inner))}, and with tool calls beside them (line ${unreadCalls}) in a shape that ctxwin cannot read.`,
    );
  }
  const messagesAt = inner.length > 0 ? pathText(inner) : undefined;
  return all.map((each) => ({ ...each.finish(), groupKey, messagesAt, mixedBy: mixture?.key }));
}
