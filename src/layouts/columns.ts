import { isObject, type JsonObject, textOf, valueAt } from "../json/value.js";
import { isMessage } from "../reading/detect.js";
import { type Column, type Outline, partsOf } from "../transcript/outline.js";
import type { Row } from "../transcript/rows.js";
import { type Container, SENT_KEYS } from "./container.js";

// Trainers match some lists beside a row's messages to those messages by position.

const MEDIA_COLUMN = /^(?:image|video|audio)s$/;
/** The row as its tokenizer encoded it, which any edit would make untrue. */
const TOKEN_COLUMN = /^(?:input|token)_ids$/;
/** Where a medium belongs: a tag in the text, or a block without data. */
const PLACEHOLDER = /<\|?(?:image|video|audio)(?:_\d+)?\|?>|"type":"(?:image|video|audio)"/;

type List = [name: string, entries: unknown[]];

/** The lists of the row, and of objects in it such as its metadata. */
function listsIn(holder: JsonObject, messages: unknown, depth = 2): List[] {
  const lists: List[] = [];
  for (const name in holder) {
    const value = holder[name];
    if (typeof value !== "object" || value === messages || SENT_KEYS.includes(name)) continue;
    if (Array.isArray(value)) {
      if (value.length > 0 && !isMessage(value[0])) lists.push([name, value]);
    } else if (depth > 1 && isObject(value) && !isMessage(value)) lists.push(...listsIn(value, messages, depth - 1));
  }
  return lists;
}

function hasEntryForEachMessage(entries: readonly unknown[], { messages, rows }: Outline): boolean {
  const { length } = entries;
  if (length === rows.length || length === messages.filter(({ role }) => role !== "system").length) return true;
  // A list of numbers or flags may have one entry for each reply, such as a reward. Other lists match that by chance.
  return (
    ["number", "boolean"].includes(typeof entries[0]) &&
    length === messages.filter(({ role }) => role === "assistant").length
  );
}

/** Notes the row's columns in its outline. A result that holds a medium's placeholder is never replaced. */
export function markColumns(outline: Outline, { holder, lists }: Container): void {
  const storedAt = ({ item }: Row): unknown =>
    item && valueAt(lists.find(({ path }) => path === item.list)?.members, [item.index]);
  const columns = listsIn(holder, lists[0]?.members).flatMap(([name, entries]): Column[] => {
    if (TOKEN_COLUMN.test(name)) return [{ name, placeholders: new Set(outline.rows) }];
    if (!MEDIA_COLUMN.test(name)) return hasEntryForEachMessage(entries, outline) ? [{ name }] : [];
    const placeholders = new Set(outline.rows.filter((row) => PLACEHOLDER.test(textOf(storedAt(row)))));
    for (const result of partsOf(outline.messages, "result"))
      if (placeholders.has(result.row)) result.uneditable = true;
    return [placeholders.size > 0 ? { name, placeholders } : { name }];
  });
  if (columns.length > 0) outline.columns = columns;
}
