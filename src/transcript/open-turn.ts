import { memoised } from "../collections.js";
import { factsOf } from "../tables/models.js";
import type { Endpoint } from "../tables/providers.js";
import { firstPart, isSystemOrContext, type Message, type Outline } from "./outline.js";
import { unfinishedTurnStart } from "./turns.js";

// With manual thinking, the API requires an unfinished turn to begin with a thinking block. Often only the turn's first
// step has one, so that step must stay. No user message may be added after it, since that would begin a new turn.

/** Whether an edit invalidates later signed thinking, if known. Models that check this do not offer manual thinking. */
export function bindsThinking({ model, hasManualThinking }: Endpoint): boolean | undefined {
  return factsOf(model).bindsThinking ?? (hasManualThinking ? false : undefined);
}

function endsTurn(message: Message): boolean {
  if (message.role === "assistant" || isSystemOrContext(message)) return false;
  return message.parts.some((part) => part.kind !== "result" && !(part.kind === "text" && part.isCachePoint));
}

/** Pins the first step of an unfinished turn, if that begins with signed thinking. */
export function withOpenTurnPinned(outline: Outline): Outline {
  const { messages } = outline;
  if (unfinishedTurnStart(messages) === messages.length) return outline;
  const start = messages.findLastIndex(endsTurn);
  const first = messages.findIndex(({ role }, index) => index > start && role === "assistant");
  const opening = messages[first] && firstPart(messages[first]);
  if (opening?.kind !== "reasoning" || opening.binding !== "signed") return outline;
  const pinned = [...messages];
  for (let index = first; pinned[index]?.role === "assistant"; index++)
    pinned[index] = { ...(pinned[index] as Message), pinned: true, opensTurn: index === first };
  return { ...outline, messages: pinned };
}

/** The position of the step that `withOpenTurnPinned` found, or the length. */
export const openingStep: (messages: readonly Message[]) => number = memoised((messages) => {
  const position = messages.findIndex(({ opensTurn }) => opensTurn);
  return position < 0 ? messages.length : position;
});
