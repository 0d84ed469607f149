import { identifier } from "../text.js";
import { type Action, insertNote, newPart } from "../transcript/edits.js";
import {
  firstPart,
  isPrompt,
  isSystemOrContext,
  lastPart,
  type Mark,
  type Outline,
  partsOf,
} from "../transcript/outline.js";
import type { CallPart, ResultPart } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { NO_TURN } from "../transcript/stubs.js";
import { breaksOrder, sideOf } from "../transcript/turns.js";
import { numbered } from "./calls.js";
import { callLabel, type Problem, problemAt, providerRule, type Rule } from "./rule.js";

// Messages that are each sound, in an order or a number that a provider refuses.

export const serverPair: Rule = providerRule("server-pair", ({ messages }, { serverPairs }) => {
  const open = new Set<CallPart | undefined>();
  const broken: CallPart[] = [];
  for (const message of serverPairs ? messages : []) {
    if (isPrompt(message) || message.note !== undefined) {
      for (const call of open) broken.push(call as CallPart);
      open.clear();
    }
    for (const part of message.parts) {
      if (part.kind === "call" && part.needsResult) open.add(part);
      else if (part.kind === "result") open.delete(part.call);
    }
  }
  return broken.map((call) =>
    problemAt(call, `${callLabel(call)}, which the provider runs, has no result before the user speaks`, {
      actions: [{ op: "remove", parts: call.result ? [call, call.result] : [call] }],
      summary: call.result ? "dropped it and its late result" : "dropped it",
    }),
  );
});

export const splitResults: Rule = providerRule("split-results", ({ messages }, { resultsTogether, title }) => {
  /** For each reply, its last result in the first message that has any. */
  const tails = new Map<Row, ResultPart>();
  return (resultsTogether ? partsOf(messages, "result") : []).flatMap((result) => {
    const { call } = result;
    if (call?.result !== result || call.server || result.index < 0) return [];
    const anchor = tails.get(call.row);
    if (!anchor || anchor.row === result.row) {
      tails.set(call.row, result);
      return [];
    }
    const message = { role: "tool", parts: [{ ...newPart(anchor, result.tokens), sources: result.sources }] } as const;
    const actions: Action[] = [
      { op: "remove", parts: [result] },
      { op: "insert", anchor, side: "after", message, answer: { call, from: result } },
    ];
    const fault = `the result of ${callLabel(call)} is apart from those of its parallel calls, which ${title} wants in one turn`;
    return problemAt(result, fault, { actions, summary: "moved it to them" });
  });
});

export const roleOrder: Rule = providerRule("role-order", ({ messages }, { alternates, title }, { count }) =>
  (alternates ? messages : [])
    .filter((message) => !isSystemOrContext(message))
    .flatMap((message, index, spoken): Problem[] => {
      const next = spoken[index + 1];
      if (!next || !breaksOrder(message, next, alternates)) return [];
      const side = sideOf(message);
      const note = insertNote(NO_TURN, side === "user" ? "assistant" : "user", "after", lastPart(message), count);
      const fault =
        message.role === "tool" ? "a user message follows tool results" : `two ${side} messages follow each other`;
      return [
        {
          row: firstPart(next).row,
          message: `${fault}, which ${title} refuses`,
          fix: { actions: [note], summary: "added a note between them" },
        },
      ];
    }),
);

const marksOf = ({ marks }: Outline, kind: Mark["kind"]): (Mark & { row: Row })[] =>
  marks.filter((mark): mark is Mark & { row: Row } => mark.kind === kind && mark.row !== undefined);

export const emptyCalls: Rule = providerRule("empty-calls", (outline, { noEmptyCalls, title }) =>
  (noEmptyCalls ? marksOf(outline, "empty-calls") : []).map(({ row, path }) => ({
    row,
    message: `"tool_calls" is an empty list, which ${title} refuses`,
    fix: { actions: [{ op: "set", row, path }], summary: "dropped the key" },
  })),
);

export const duplicateItemId: Rule = providerRule("duplicate-item-id", (outline, { uniqueItemIds }) => {
  const marks = uniqueItemIds ? marksOf(outline, "item-id") : [];
  const [taken, seen] = [new Set(marks.map(({ value }) => value)), new Map<string, number>()];
  return marks.flatMap(({ row, path, value: id = "" }): Problem[] => {
    let number = seen.get(id);
    seen.set(id, number ?? 1);
    if (number === undefined) return [];
    do number++;
    while (taken.has(numbered(id, number)));
    const value = numbered(id, number);
    seen.set(id, number);
    taken.add(value);
    return [
      {
        row,
        message: `an earlier item has the id ${identifier(id)} too`,
        fix: { actions: [{ op: "set", row, path, value }], summary: `renamed it to ${identifier(value)}` },
      },
    ];
  });
});

export const cacheMarks: Rule = providerRule(
  "cache-marks",
  (outline, { cacheMarks: most = Number.POSITIVE_INFINITY, title }) => {
    const found = outline.marks.filter(({ kind }) => kind === "cache").length;
    const oldest = marksOf(outline, "cache").slice(0, Math.max(0, found - most));
    const row = oldest[0]?.row ?? outline.rows[0];
    if (found <= most || !row) return [];
    const actions = oldest.map(({ row, path }): Action => ({ op: "set", row, path }));
    const fix = oldest.length === found - most ? { actions, summary: "took the oldest off the messages" } : undefined;
    return [{ row, message: `the request has ${found} cache marks, and ${title} takes ${most}`, fix }];
  },
);
