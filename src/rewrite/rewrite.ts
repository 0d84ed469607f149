import { pushTo } from "../collections.js";
import type { SessionWriter } from "../formats/shared/format.js";
import { textLike } from "../formats/shared/media.js";
import { type Change, insert, RawJson, type RecordView, remove, set, viewFrom } from "../json/change.js";
import { type Path, ROOT } from "../json/value.js";
import type { Plan } from "../passes/plan.js";
import type { Transcript } from "../reading/outline-builder.js";
import { type Edit, isReplacement, type Replacement } from "../transcript/edits.js";
import type { CallLocator, CopyLocator, ResultLocator } from "../transcript/locators.js";
import { type CallPart, copyIn, type Part, type Place, pathOf, placesOf } from "../transcript/parts.js";
import { pathTo, type Row } from "../transcript/rows.js";
import { inEnvelope, inGroup, verbatim, withOwnFields } from "./envelopes.js";
import { mendTextChanges, relabelChanges, toolNameChanges, wrapInputChanges } from "./fix-changes.js";
import { Insertions, type Side } from "./insertions.js";
import { emptyCopyChanges, removalChanges, replacementChanges } from "./part-changes.js";
import { type Spiller, spilled } from "./spills.js";

/** What becomes of one record: new records around it, and its own changes unless it goes. */
export interface RecordOutcome {
  before: unknown[];
  changes: Change[] | "drop";
  after: unknown[];
}

const pairPlaces = (call: CallPart): Place<CallLocator | ResultLocator>[] => [
  ...placesOf(call),
  ...(call.result ? placesOf(call.result) : []),
];

const within = (root: Path, changes: Change[]): Change[] =>
  root.length === 0 ? changes : changes.map((change) => ({ ...change, path: [...root, ...change.path] }));

/** Turns a plan's edits into changes, one record at a time, so that no content is held for long. */
export class Rewrite {
  readonly #dropped = new Set<Row>();
  readonly #relinked = new Set<Row>();
  readonly #emptied = new Set<Row>();
  readonly #prepended = new Map<Row, readonly string[]>();
  readonly #makers = new Map<Row, ((view: RecordView) => Change[])[]>();
  /** The rows that may change inside each record, by the record's start offset. */
  readonly #items = new Map<number, Row[]>();
  /** How many parts each row has, for the rows that lose some. */
  readonly #partCounts = new Map<Row, number>();
  readonly #insertions: Insertions;
  readonly #session: SessionWriter | undefined;
  #usage: number | undefined;

  constructor(
    readonly transcript: Transcript,
    plan: Plan,
    readonly recordOf: (row: Row) => RecordView,
    readonly store: Spiller = (name) => name,
    newId?: string,
  ) {
    const { format, session, outline } = transcript;
    for (const edit of plan.edits) this.#take(edit);
    const removed = plan.edits.flatMap((edit) => (edit.op === "remove" ? edit.parts : []));
    this.#takeRemovals(removed);
    const insertions = new Insertions(plan, format.dialect, session !== undefined, this.#viewOf);
    this.#insertions = insertions;
    for (const row of insertions.inside.keys()) this.#make(row, () => insertions.blockChanges(row));
    this.#session = session?.writer({
      dropped: this.#dropped,
      removed,
      emptied: this.#emptied,
      relinked: this.#relinked,
      before: insertions.counts("before"),
      after: insertions.counts("after"),
      usage: this.#usage,
      newId,
    });
    const touched = [this.#dropped, this.#makers, this.#prepended, insertions.before, insertions.after];
    const rows = [session ? outline.rows : [], ...touched.map((edited) => [...edited.keys()])];
    for (const row of new Set(rows.flatMap((some) => some.filter(({ item }) => item))))
      pushTo(this.#items, row.start, row);
  }

  readonly #viewOf = (row: Row): RecordView => viewFrom(this.recordOf(row), pathTo(row));

  readonly #isWholeRow = (parts: readonly Part[]): boolean =>
    parts.length === this.#partCounts.get((parts[0] as Part).row);

  #make(row: Row, maker: (view: RecordView) => Change[]): void {
    pushTo(this.#makers, row, maker);
  }

  #take(edit: Edit): void {
    if (isReplacement(edit)) this.#takeReplacement(edit);
    else if (edit.op === "rename") {
      for (const place of pairPlaces(edit.part))
        this.#make(place.row, () => [set([...pathOf(place), ...place.locator.id], edit.id)]);
    } else if (edit.op === "mend-text") this.#make(edit.row, mendTextChanges);
    else if (edit.op === "set")
      this.#make(edit.row, () => ["value" in edit ? set(edit.path, edit.value) : remove(edit.path)]);
    else if (edit.op === "retool") {
      for (const place of pairPlaces(edit.part))
        this.#make(place.row, (view) => toolNameChanges(place, edit.part.tool, edit.name, view));
    } else if (edit.op === "wrap-input") {
      for (const place of placesOf(edit.part)) this.#make(place.row, (view) => wrapInputChanges(place, view));
    } else if (edit.op === "relabel") this.#make(edit.part.row, (view) => relabelChanges(edit.medium, view));
    else if (edit.op === "move-medium") {
      const { path = ROOT } = edit.medium;
      this.#make(edit.part.row, (view) => [
        set(path, textLike(view.get(path), spilled(edit.text, edit.spill, this.#viewOf, this.store))),
      ]);
      this.#takeDisplayCopies(edit.part);
    } else if (edit.op === "mend-json") this.#make(edit.row, () => [set(ROOT, new RawJson(edit.json))]);
    else if (edit.op === "drop") this.#dropped.add(edit.row);
    else if (edit.op === "strip-copy")
      for (const locator of edit.row.copies ?? []) this.#emptyCopy(copyIn(edit.row, locator));
    else if (edit.op === "relink") this.#relinked.add(edit.row);
    else if (edit.op === "prepend") this.#prepended.set(edit.row, edit.records);
    else if (edit.op === "set-usage") this.#usage = edit.tokens;
  }

  #takeReplacement(edit: Edit & Replacement): void {
    let text: string | undefined;
    const pointing = (): string =>
      (text ??= "text" in edit ? spilled(edit.text, edit.spill, this.#viewOf, this.store) : "");
    for (const place of placesOf<Place["locator"]>(edit.part))
      this.#make(place.row, (view) => replacementChanges(edit, place, pointing(), view));
    if (edit.op === "stub") this.#takeDisplayCopies(edit.part);
  }

  #emptyCopy(copy: Place<CopyLocator>): void {
    this.#make(copy.row, (view) => emptyCopyChanges(copy, view));
  }

  /** Clears a result's display copies. A copy that is a record of its own is dropped if the result's record is. */
  #takeDisplayCopies({ row, copies = [] }: Part): void {
    this.#emptied.add(row);
    for (const copy of copies) {
      if (!("display" in copy.locator)) continue;
      if (this.#dropped.has(row) && copy.row.use === "unneeded") this.#dropped.add(copy.row);
      else this.#emptyCopy(copy as Place<CopyLocator>);
    }
  }

  /** A row that loses all its parts goes. */
  #takeRemovals(removed: readonly Part[]): void {
    const byRow = new Map<Row, Part[]>();
    for (const part of removed) pushTo(byRow, part.row, part);
    for (const { parts } of removed.length > 0 ? this.transcript.outline.messages : [])
      for (const { row } of parts) if (byRow.has(row)) this.#partCounts.set(row, (this.#partCounts.get(row) ?? 0) + 1);
    for (const [row, parts] of byRow) if (this.#isWholeRow(parts)) this.#dropped.add(row);

    const places = new Map<Row, Place[]>();
    for (const part of removed) {
      for (const place of placesOf<Place["locator"]>(part))
        if (!this.#dropped.has(place.row)) pushTo(places, place.row, place);
      if (part.kind === "result") this.#takeDisplayCopies(part);
    }
    for (const [row, own] of places) this.#make(row, (view) => removalChanges(own, view));
  }

  /** The row with its envelope. */
  #storedView(row: Row): RecordView {
    return viewFrom(this.recordOf(row), pathTo({ ...row, inner: ROOT }));
  }

  #beside(row: Row, side: Side, view: RecordView): unknown[] {
    const { groupKey } = this.transcript;
    return this.#insertions.messages(row, side, this.store, this.#isWholeRow).map((added, index) => {
      if (added.kind === "moved") return verbatim(this.#storedView(added.from), ROOT);
      const former = added.formerRow && this.#viewOf(added.formerRow);
      const chained = this.#session?.envelope(added.message, row, side, index, former ?? view) ?? added.message;
      const stored = former ? withOwnFields(chained, former) : chained;
      const record = row.inner ? inEnvelope(stored, row.inner, this.#storedView(row)) : stored;
      return groupKey ? inGroup(record, groupKey, this.#storedView(row)) : record;
    });
  }

  #changes(row: Row, view: RecordView): Change[] {
    const changes = this.#makers.get(row)?.flatMap((make) => make(view)) ?? [];
    // A line that is not JSON is copied as it is.
    const isSessions = row.use !== "unread" && !row.nested;
    return this.#session && isSessions ? changes.concat(this.#session.changes(row, view)) : changes;
  }

  #outcomeOf(row: Row): RecordOutcome {
    const view = this.#viewOf(row);
    const before = this.#prepended.get(row)?.map((json) => new RawJson(json)) ?? this.#beside(row, "before", view);
    const changes = this.#dropped.has(row) ? "drop" : within(pathTo(row), this.#changes(row, view));
    return { before, changes, after: this.#beside(row, "after", view) };
  }

  /** A row inside a record is dropped, or given neighbours, by changes to its list. */
  #listChanges(row: Row): Change[] {
    const { list, index } = row.item as NonNullable<Row["item"]>;
    const { before, changes, after } = this.#outcomeOf(row);

    return [
      ...before.map((value) => insert([...list, index], value)),
      ...(changes === "drop" ? [remove([...list, index])] : changes),
      ...after.map((value) => insert([...list, index + 1], value)),
    ];
  }

  /** Call once for each record, in file order. */
  outcome(record: Row): RecordOutcome {
    const outcome = this.#outcomeOf(record);
    const items = this.#items.get(record.start)?.sort((a, b) => a.order - b.order);
    if (!items || outcome.changes === "drop") return outcome;
    return { ...outcome, changes: outcome.changes.concat(items.flatMap((row) => this.#listChanges(row))) };
  }
}
