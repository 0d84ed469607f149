import type { Proposal, Reason } from "../transcript/edits.js";
import { isPrompt, isSystemOrContext, type Message } from "../transcript/outline.js";
import type { CallPart, Part } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import { isFoldNote } from "../transcript/stubs.js";
import { replyRuns, turnStarts } from "../transcript/turns.js";
import type { Pass } from "./pass.js";
import { asOfLastStep } from "./stale.js";

interface WindowOptions {
  maxMessages: number;
  keepFirst?: number;
  keepFirstPrompt?: boolean;
  step?: number;
  keepSystem?: boolean;
  startOnPrompt?: boolean;
}

/** For each message, whether the history can be cut just before it without splitting a group. */
function findCutPoints(messages: readonly Message[]): boolean[] {
  const joined = new Set<Message>();
  for (const run of replyRuns(messages)) {
    const isGroup =
      run.length > 1 && run.some(({ parts }) => parts.some(({ kind }) => kind === "call" || kind === "reasoning"));
    if (isGroup) for (const message of run.slice(1)) joined.add(message);
  }
  const awaited = new Set<CallPart>();
  const cutPoints = messages.toReversed().map((message) => {
    for (const part of message.parts) if (part.kind === "result" && part.call) awaited.add(part.call);
    for (const part of message.parts) if (part.kind === "call") awaited.delete(part);
    return awaited.size === 0 && !joined.has(message);
  });
  return [...cutPoints.reverse(), true];
}

/** Rounds the window's start down to a multiple of `step` turns, so that it moves only once in that many. */
function lastStepBefore(
  messages: readonly Message[],
  cutPoints: boolean[],
  from: number,
  start: number,
  step: number,
): number {
  const turns = turnStarts(messages).filter((index) => index >= from && index <= start && cutPoints[index]);
  const turn = Math.floor((turns.length - 1) / step) * step;
  return turn > 0 ? (turns[turn] as number) : from;
}

function isCounted(message: Message, keepSystem = true): boolean {
  return message.note === undefined && !(keepSystem && isSystemOrContext(message));
}

/**
 * The local commands and their output that come before the user's first real prompt. Empty if there is no such prompt.
 */
function openingEchoes(messages: readonly Message[]): Set<Message> {
  const spoken = messages.filter((message) => isCounted(message));
  const task = spoken.findIndex((message, index) => {
    const isAnswered = spoken[index + 1]?.role === "assistant";
    const isEcho = (part: Part): boolean =>
      part.kind === "text" && (part.blank || (part.echo === "command" ? !isAnswered : part.echo !== undefined));
    return isPrompt(message) && !message.parts.every(isEcho);
  });
  const opening = spoken.slice(0, Math.max(0, task));
  return new Set(opening.some(isPrompt) ? opening : []);
}

const isInstructions = (part: Part): boolean => part.kind === "text" && part.echo === "instructions";

/** The messages that the window leaves out. */
export function outsideWindow(messages: readonly Message[], options: WindowOptions): Message[] {
  const { maxMessages, keepFirst = 0, step = 1, keepSystem = true, startOnPrompt = true } = options;
  const counted = [...messages.keys()].filter((index) => isCounted(messages[index] as Message, keepSystem));
  if (counted.length <= maxMessages) return [];
  const cutPoints = findCutPoints(messages);

  const echoes = openingEchoes(messages);
  const real = counted.filter((index) => !echoes.has(messages[index] as Message));
  const lastFirst = keepFirst > 0 ? (real[keepFirst - 1] ?? messages.length - 1) : -1;
  const leadingPins = messages.findIndex((message) => !message.pinned);
  const from = cutPoints.indexOf(true, Math.max(lastFirst + 1, leadingPins < 0 ? messages.length : leadingPins));
  let start = cutPoints.lastIndexOf(true, counted[counted.length - maxMessages]);
  if (step > 1) start = lastStepBefore(messages, cutPoints, from, start, step);

  const before = messages.slice(0, Math.max(0, start));
  const opening = messages.slice(Math.max(0, start)).find((message) => isCounted(message));
  const kept = new Set<Message | undefined>();
  // The window must open on a prompt. If there is none, keep the note that repair put in its place.
  const first = before.find((message) => !isSystemOrContext(message));
  if (startOnPrompt && opening && !isPrompt(opening))
    kept.add(before.findLast(isPrompt) ?? (first?.note ? first : undefined));
  if (options.keepFirstPrompt) {
    kept.add(before.find((message) => isPrompt(message) && !echoes.has(message)));
    for (const message of echoes) if (message.parts.some(isInstructions)) kept.add(message);
  }
  for (let index = from; index < start; index++) {
    if (!messages[index]?.pinned) continue;
    const group = messages.slice(cutPoints.lastIndexOf(true, index), cutPoints.indexOf(true, index + 1));
    for (const message of group) kept.add(message);
  }

  const outside = before
    .slice(from)
    .filter((message) => !kept.has(message) && !(keepSystem && isSystemOrContext(message)));
  // If only notes would go, leave them, since later passes would add them again. Fold notes are the exception.
  return outside.some(({ note }) => note === undefined || isFoldNote(note)) ? outside : [];
}

function windowEdits(messages: readonly Message[], options: WindowOptions, reason: Reason): Proposal[] {
  return outsideWindow(messages, options).map(({ parts }) => ({ op: "remove", parts, reason }));
}

export const window: Pass = {
  name: "window",
  isOn: ({ window }) => window.maxMessages !== undefined,
  describe: ({ window }) => `window ${window.maxMessages}${window.keepFirst ? ` + first ${window.keepFirst}` : ""}`,
  run({ messages }, { policy }) {
    const { maxMessages = messages.length, ...rest } = policy.window;
    const options = { ...rest, maxMessages, step: policy.step };
    return windowEdits(asOfLastStep(messages, policy), options, { kind: "window", messages: maxMessages });
  },
};

/**
 * Applies the window to messages that a provider's summary has replaced. Other passes ignore these, as they are not
 * sent.
 */
export const windowOnSummarised: Pass = {
  name: window.name,
  isOn: (policy) => policy.window.maxMessages !== undefined && !policy.slimHistory,
  runsLast: true,
  run({ summarised = [], messages }, { policy }) {
    if (summarised.length === 0) return [];
    const { maxMessages = 0, ...rest } = policy.window;
    const outside = new Set(outsideWindow([...summarised, ...messages], { ...rest, maxMessages }));
    const rowsOf = (some: readonly Message[]): Row[] => some.flatMap(({ parts }) => parts.map(({ row }) => row));
    const going = new Set(rowsOf(summarised));
    for (const row of rowsOf(summarised.filter((message) => !outside.has(message)))) going.delete(row);
    return [...going].map((row) => ({ op: "drop", row, reason: { kind: "window", messages: maxMessages } }));
  },
};
