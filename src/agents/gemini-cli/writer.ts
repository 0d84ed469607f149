import type { SessionPlan, SessionWriter } from "../../formats/shared/format.js";
import { newId } from "../../formats/shared/messages.js";
import { type Change, set } from "../../json/change.js";
import { asObject, type Path } from "../../json/value.js";
import type { Message } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";
import type { Entry } from "./records.js";

/** The lines of a log that are about the session as a whole. */
export interface Bookkeeping {
  /** Each place that gives the session's id. */
  idPaths: Map<Row, Path>;
  /** The last place that says when it was updated, or would. */
  updated: [Row, Path] | undefined;
  /** Each patch's `orderIds`. */
  orders: Map<Row, readonly unknown[]>;
}

export function writerFor(live: ReadonlyMap<Entry, Message[]>, kept: Bookkeeping, plan: SessionPlan): SessionWriter {
  const removed = new Set(plan.removed);
  const ids = new Map([...live.keys()].map(({ place, id }) => [place, id]));
  const addedId = (row: Row, side: "before" | "after", index: number): string =>
    newId(ids.get(row), live.size, row.order, side, index);
  /** The ids that take an entry's place in an order. A new message that is not listed would move to the front. */
  const neighbours = new Map<unknown, unknown[]>();

  for (const [{ id, versions, place }, messages] of live) {
    // An earlier version would bring back a message that has gone, or keep its place ahead of a new one.
    const isGone = messages.length > 0 && messages.every(({ parts }) => parts.every((part) => removed.has(part)));
    for (const { row } of versions)
      if (isGone || (row.use === "unneeded" && plan.before.has(place))) plan.dropped.add(row);
    const added = (side: "before" | "after"): string[] =>
      Array.from({ length: plan[side].get(place) ?? 0 }, (_, index) => addedId(place, side, index));
    if (plan.before.has(place) || plan.after.has(place))
      neighbours.set(id, [...added("before"), id, ...added("after")]);
  }

  return {
    changes(row) {
      const changes: Change[] = [];
      const [idPath, order] = [kept.idPaths.get(row), kept.orders.get(row)];
      if (plan.newId && idPath) changes.push(set(idPath, plan.newId));
      // The client resumes the latest by this time, and deletes sessions that are a month old.
      if (plan.newId && kept.updated?.[0] === row) changes.push(set(kept.updated[1], new Date().toISOString()));
      if (order?.some((id) => neighbours.has(id)))
        changes.push(
          set(
            ["$patch", "orderIds"],
            order.flatMap((id) => neighbours.get(id) ?? [id]),
          ),
        );
      return changes;
    },
    envelope: (message, row, side, index, view) => ({
      id: addedId(row, side, index),
      timestamp: view.get(["timestamp"]),
      ...asObject(message),
    }),
  };
}
