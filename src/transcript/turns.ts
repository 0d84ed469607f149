import type { Limits } from "../tables/providers.js";
import { isPrompt, isReply, isSystemOrContext, type Message } from "./outline.js";
import type { Part, ReasoningPart } from "./parts.js";

/** Runs of assistant messages. Some formats store one reply as several. */
export function replyRuns(messages: readonly Message[]): Message[][] {
  const runs: Message[][] = [];
  messages.forEach((message, index) => {
    if (message.role !== "assistant") return;
    if (messages[index - 1]?.role === "assistant") runs.at(-1)?.push(message);
    else runs.push([message]);
  });
  return runs;
}

/** Where each of the model's turns begins. */
export function turnStarts(messages: readonly Message[]): number[] {
  return messages.flatMap((message, index) =>
    isReply(message) && messages[index - 1]?.role !== "assistant" ? [index] : [],
  );
}

export const isSubstantial = (part: Part): boolean =>
  part.kind !== "reasoning" && !(part.kind === "text" && part.blank);

/** The reasoning at the end of a reply that no text or call follows. */
export function danglingReasoning(run: readonly Part[]): ReasoningPart[] {
  const end = run.findLastIndex(isSubstantial);
  return run.slice(end + 1).filter((part) => part.kind === "reasoning");
}

/** Where the turn that is still in its tool loop begins; the length if the last turn is finished. */
export function unfinishedTurnStart(messages: readonly Message[]): number {
  const last = messages.findLast((message) => !isSystemOrContext(message) && message.note === undefined);
  const inLoop = last?.role === "tool" || last?.parts.some((part) => part.kind === "call" && !part.server);
  if (!inLoop) return messages.length;
  return messages.findLastIndex(isPrompt) + 1;
}

export const sideOf = (message: Message): "user" | "assistant" => (message.role === "assistant" ? "assistant" : "user");

/** Whether the provider requires a message from the other side between these two. Consecutive results are allowed. */
export function breaksOrder(message: Message, next: Message | undefined, alternates: Limits["alternates"]): boolean {
  if (!next || next.role === "tool" || sideOf(next) !== sideOf(message)) return false;
  return alternates === "all" || (alternates === "results" && message.role === "tool");
}
