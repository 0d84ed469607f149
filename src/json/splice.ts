import { ensure } from "../collections.js";
import { type Change, encode } from "./change.js";
import { JsonBytes } from "./json-bytes.js";
import type { Span } from "./scan.js";

/** Replaces bytes `start` to `end` of a record with `text`. */
export interface Splice extends Span {
  text: string;
}

/** The members that one object or array loses and gains. */
interface Reshaping {
  container: Span;
  deleted: Set<string | number>;
  added: { index: number; text: string }[];
}

function reshape(record: JsonBytes, { container, deleted, added }: Reshaping): Splice[] {
  const members = record.membersOf(container);
  const lastKept = members.findLastIndex((member) => !deleted.has(member.key));
  const splices: Splice[] = [];

  // A deleted member takes the comma after it. If no kept member follows, it takes the comma before it.
  members.forEach((member, index) => {
    if (!deleted.has(member.key)) return;
    const start = index < lastKept ? member.from : (members[index - 1]?.end ?? member.from);
    const end = index < lastKept ? (members[index + 1]?.from ?? member.end) : member.end;
    splices.push({ start, end, text: "" });
  });

  const end = members.at(-1)?.end ?? container.start + 1;
  let needsComma = lastKept >= 0;
  for (const { index, text } of added.toSorted((a, b) => a.index - b.index)) {
    const next = index <= lastKept ? members[index] : undefined;
    if (next) {
      splices.push({ start: next.from, end: next.from, text: `${text},` });
    } else {
      splices.push({ start: end, end, text: needsComma ? `,${text}` : text });
      needsComma = true;
    }
  }
  return splices;
}

/** Sorts splices, and drops those that lie inside a value that is itself replaced or deleted. */
function outermost(splices: Splice[]): Splice[] {
  const reach = (splice: Splice): number => (splice.end === splice.start ? Number.MAX_SAFE_INTEGER : splice.end);
  // Insertions at one place keep their order, and a deletion wins over a replacement.
  const rank = (splice: Splice): number => Number(splice.text !== "");
  let cursor = 0;
  return splices
    .sort((a, b) => a.start - b.start || reach(b) - reach(a) || rank(a) - rank(b))
    .filter((splice) => {
      if (splice.start < cursor && splice.end > cursor) throw new Error("changes to a record overlap");
      if (splice.start < cursor) return false;
      cursor = splice.end;
      return true;
    });
}

/** The ordered splices that apply `changes` to a record's bytes. A change whose parent is absent does nothing. */
export function toSplices(record: JsonBytes, changes: readonly Change[]): Splice[] {
  const splices: Splice[] = [];
  const reshapings = new Map<number, Reshaping>();
  for (const change of changes) {
    const existing = change.op === "set" && record.locate(change.path);
    if (existing) {
      splices.push({ start: existing.start, end: existing.end, text: encode(change.value) });
      continue;
    }
    const key = change.path.at(-1);
    const container = record.locate(change.path.slice(0, -1));
    if (key === undefined || !container || record.text[container.start] !== (typeof key === "number" ? "[" : "{")) {
      continue;
    }
    const reshaping = ensure(
      reshapings,
      container.start,
      (): Reshaping => ({ container, deleted: new Set(), added: [] }),
    );
    if (change.op === "delete") reshaping.deleted.add(key);
    else if (typeof key === "number") reshaping.added.push({ index: key, text: encode(change.value) });
    else reshaping.added.push({ index: Number.MAX_SAFE_INTEGER, text: `${encode(key)}:${encode(change.value)}` });
  }
  return outermost(splices.concat([...reshapings.values()].flatMap((reshaping) => reshape(record, reshaping))));
}

/** Applies changes to JSON that is held in a string, such as a call's `arguments`. */
export function changeJsonText(json: string, changes: readonly Change[]): string {
  const bytes = Buffer.from(json);
  let result = "";
  let cursor = 0;
  for (const splice of toSplices(new JsonBytes(bytes), changes)) {
    result += bytes.toString("utf8", cursor, splice.start) + splice.text;
    cursor = splice.end;
  }
  return result + bytes.toString("utf8", cursor);
}
