import { pushTo } from "../collections.js";
import type { Dialect } from "../formats/shared/format.js";
import { type Change, insert, RawJson, type RecordView } from "../json/change.js";
import { asObject, ROOT } from "../json/value.js";
import type { Plan } from "../passes/plan.js";
import type { Answer, Edit, InsertEdit } from "../transcript/edits.js";
import { firstPart, type Part, pathOf, type Row } from "../transcript/outline.js";
import { INTERRUPTED } from "../transcript/stubs.js";
import { type Spiller, spilled } from "./spills.js";

export type Side = InsertEdit["side"];

/** The new messages and result blocks of a plan, by the row that they go beside or into. */
export class Insertions {
  readonly before = new Map<Row, (Edit & InsertEdit)[]>();
  readonly after = new Map<Row, (Edit & InsertEdit)[]>();
  readonly inside = new Map<Row, InsertEdit[]>();

  /** In a session each result is a record of its own. Elsewhere it joins the results beside it. */
  constructor(
    plan: Plan,
    readonly dialect: Dialect,
    readonly isSession: boolean,
    readonly viewOf: (row: Row) => RecordView,
  ) {
    const edits = new Map<Part, Edit & InsertEdit>();
    for (const edit of plan.edits) if (edit.op === "insert") edits.set(firstPart(edit.message), edit);
    // The final outline gives the order among insertions at one place.
    for (const message of edits.size > 0 ? plan.outline.messages : []) {
      const edit = edits.get(firstPart(message));
      if (!edit) continue;
      const joins = edit.answer && !isSession && edit.anchor.kind === "result" && edit.anchor.index >= 0;
      const { row } = edit.anchor;
      if (edit.answer && dialect.failInPlace) pushTo(this.inside, edit.answer.call.row, edit);
      else if (joins) pushTo(this.inside, row, edit);
      else pushTo(this[edit.side], row.amends ?? row, edit);
    }
  }

  counts(side: Side): Map<Row, number> {
    return new Map([...this[side]].map(([row, edits]) => [row, edits.length]));
  }

  #resultFor({ call, from }: Answer): unknown {
    if (!from) return this.dialect.failure(call, INTERRUPTED, asObject(this.viewOf(call.row).get(pathOf(call))));
    const view = this.viewOf(from.row);
    return view.holdsObjects ? view.get(pathOf(from)) : new RawJson(view.raw(pathOf(from)) ?? "null");
  }

  blockChanges(row: Row): Change[] {
    return (this.inside.get(row) ?? []).flatMap(
      ({ anchor, answer }) =>
        this.dialect.failInPlace?.((answer as Answer).call, INTERRUPTED) ??
        insert(pathOf({ ...anchor, index: anchor.index + 1 }), this.#resultFor(answer as Answer)),
    );
  }

  messages(row: Row, side: Side, store: Spiller): unknown[] {
    const edits = this[side].get(row);
    if (!edits) return [];
    const like = this.viewOf(row).get(ROOT);
    const results = edits.flatMap(({ answer }) => (answer ? [this.#resultFor(answer)] : []));
    const groups = this.isSession || results.length === 0 ? results.map((result) => [result]) : [results];
    const notes = edits.flatMap(({ message: { note, role }, spill }) => {
      if (note === undefined) return [];
      return [this.dialect.note(spilled(note, spill, this.viewOf, store), role === "assistant" ? role : "user", like)];
    });
    return [...groups.flatMap((group) => this.dialect.carry(group, like)), ...notes];
  }
}
