import { pushTo } from "../collections.js";
import type { Dialect } from "../formats/shared/format.js";
import { type Change, insert, type RecordView } from "../json/change.js";
import { asObject, isObject, ROOT } from "../json/value.js";
import type { Plan } from "../passes/plan.js";
import type { Answer, Edit, InsertEdit } from "../transcript/edits.js";
import { firstPart } from "../transcript/outline.js";
import { type Part, pathOf } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { INTERRUPTED } from "../transcript/stubs.js";
import { verbatim } from "./envelopes.js";
import { type Spiller, spilled } from "./spills.js";

export type Side = InsertEdit["side"];

type NewMessage =
  /** A row that goes to another place as it is, envelope and all. */
  | { kind: "moved"; from: Row }
  /** In a session a moved result needs a new place in the chain, and keeps the other fields of its `formerRow`. */
  | { kind: "new"; message: unknown; formerRow?: Row };

/** Puts a numeric call id back into a new result, since the outline holds every id as a string. */
function withId(value: unknown, text: string | undefined, id: unknown): unknown {
  if (Array.isArray(value)) return value.map((member) => withId(member, text, id));
  if (!isObject(value)) return value === text ? id : value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withId(member, text, id)]));
}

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
    if (from) return verbatim(this.viewOf(from.row), pathOf(from));
    const view = this.viewOf(call.row);
    const result = this.dialect.failure(call, INTERRUPTED, asObject(view.get(pathOf(call))));
    const idPath = [...pathOf(call), ...call.locator.id];
    return typeof view.get(idPath) === "number" ? withId(result, call.id, verbatim(view, idPath)) : result;
  }

  blockChanges(row: Row): Change[] {
    return (this.inside.get(row) ?? []).flatMap(
      ({ anchor, answer }) =>
        this.dialect.failInPlace?.((answer as Answer).call, INTERRUPTED) ??
        insert(pathOf({ ...anchor, index: anchor.index + 1 }), this.#resultFor(answer as Answer)),
    );
  }

  /** The new messages on one side of a row. `isWhole` tells whether some parts are all that their row holds. */
  messages(row: Row, side: Side, store: Spiller, isWhole: (parts: readonly Part[]) => boolean): NewMessage[] {
    const edits = this[side].get(row);
    if (!edits) return [];
    const like = this.viewOf(row).get(ROOT);
    const answers = edits.flatMap(({ answer }) => answer ?? []);
    const carry = (some: readonly Answer[]): unknown[] =>
      some.length === 0
        ? []
        : this.dialect.carry(
            some.map((answer) => this.#resultFor(answer)),
            like,
          );
    const notes = edits.flatMap(({ message: { note, role }, spill }): NewMessage[] => {
      if (note === undefined) return [];
      const text = spilled(note, spill, this.viewOf, store);
      return [{ kind: "new", message: this.dialect.note(text, role === "assistant" ? role : "user", like) }];
    });
    if (this.isSession) {
      const own = ({ from }: Answer): Row | undefined => (from && isWhole([from]) ? from.row : undefined);
      const results = answers.flatMap((answer) =>
        carry([answer]).map((message): NewMessage => ({ kind: "new", message, formerRow: own(answer) })),
      );
      return [...results, ...notes];
    }
    const byRow = new Map<Row, Part[]>();
    for (const { from } of answers) if (from) pushTo(byRow, from.row, from);
    const moved = new Set([...byRow].flatMap(([from, parts]) => (isWhole(parts) ? [from] : [])));
    const others = carry(answers.filter(({ from }) => !from || !moved.has(from.row)));
    return [
      ...[...moved].map((from): NewMessage => ({ kind: "moved", from })),
      ...others.map((message): NewMessage => ({ kind: "new", message })),
      ...notes,
    ];
  }
}
