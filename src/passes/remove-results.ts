import { pushTo, sumOf } from "../collections.js";
import { escapeRegExp, label } from "../text.js";
import { type Edit, insertNote } from "../transcript/edits.js";
import {
  type CallPart,
  isStanding,
  lastPart,
  type Message,
  type Outline,
  type Part,
  partsOf,
  type ResultPart,
} from "../transcript/outline.js";
import { noteText } from "../transcript/stubs.js";
import { danglingReasoning, replyRuns } from "../transcript/turns.js";
import type { PassContext } from "./pass.js";

// Prune's `remove` mode: a call and its result go together, and one summary stands for each tool.

export interface Removal {
  result: ResultPart;
  position: number;
  reason: string;
  /** The template of the tool's summary. */
  summary: string;
}

export function summaryText(template: string, tool: string, count: number | string): string {
  return template.replace(/\{(count|tool)\}/g, (_, field) => (field === "count" ? String(count) : tool));
}

/** The calls of these results that can go without breaking what stays. The other results get stubs. */
export function removableCalls({ messages }: Outline, results: readonly ResultPart[]): Set<CallPart> {
  const wanted = new Set(results.flatMap((result) => (result.call?.result === result ? [result.call] : [])));
  for (const message of wanted.size > 0 ? messages : []) {
    const calls = partsOf([message], "call");
    for (const call of calls) if (message.pinned || call.server || call.stays === "always") wanted.delete(call);
    if (calls.every((call) => wanted.has(call))) continue;
    for (const call of calls) if (call.stays) wanted.delete(call);
  }
  return wanted;
}

/** Reasoning and blank text that only led up to the removed calls. */
function leftovers(messages: readonly Message[], removed: ReadonlySet<Part>): Part[] {
  return replyRuns(messages).flatMap((run) => {
    const parts = run.flatMap((message) => message.parts);
    const left = parts.filter((part) => !removed.has(part));
    if (left.length === parts.length) return [];
    const dangling = danglingReasoning(left);
    const blanks = left.filter((part) => part.kind === "text" && part.blank);
    return dangling.length + blanks.length === left.length ? left : dangling;
  });
}

/** The last of the results that arrive together with the one at `position`. A note may follow only that. */
function endOfResults(messages: readonly Message[], position: number): Message {
  let end = messages[position] as Message;
  for (let index = position + 1; index < messages.length; index++) {
    const message = messages[index] as Message;
    if (message.role === "tool") end = message;
    else if (!isStanding(message)) break;
  }
  return end;
}

function summarise(outline: Outline, notes: readonly Message[], removals: Removal[], { count }: PassContext): Edit[] {
  const { result, position, summary } = removals.at(-1) as Removal;
  const fill = (number: number | string): string => noteText(summaryText(summary, label(result.tool), number));
  const earlierSummary = new RegExp(`^${fill("\0").split("\0").map(escapeRegExp).join("(\\d+)")}$`);
  const earlier = notes.filter(({ note = "" }) => earlierSummary.test(note));
  const text = fill(removals.length + sumOf(earlier, ({ note = "" }) => Number(earlierSummary.exec(note)?.[1] ?? 0)));
  const anchor = lastPart(endOfResults(outline.messages, position));
  return [
    ...earlier.map(({ parts }): Edit => ({ op: "remove", parts, pass: "prune", reason: "summary brought up to date" })),
    {
      ...insertNote(anchor, { text, tokens: count(text), role: "user", side: "after" }),
      pass: "prune",
      reason: "summary of removed results",
    },
  ];
}

export function removeWithCalls(outline: Outline, removals: readonly Removal[], context: PassContext): Edit[] {
  if (removals.length === 0) return [];
  const partsOfRemoval = ({ result }: Removal): Part[] => [result, result.call as CallPart];
  const byTool = new Map<string, Removal[]>();
  for (const removal of removals) pushTo(byTool, removal.result.tool, removal);
  const notes = outline.messages.filter(({ note }) => note !== undefined);
  return [
    ...removals.map(
      (removal): Edit => ({ op: "remove", parts: partsOfRemoval(removal), pass: "prune", reason: removal.reason }),
    ),
    ...leftovers(outline.messages, new Set(removals.flatMap(partsOfRemoval))).map(
      (part): Edit => ({ op: "remove", parts: [part], pass: "prune", reason: "led only to removed calls" }),
    ),
    ...[...byTool.values()].flatMap((group) => summarise(outline, notes, group, context)),
  ];
}
