import { type Json, objects } from "./json.js";
import type { Inspection } from "./types.js";

export const blocksOf = (message: Json | undefined): Json[] =>
  typeof message?.content === "string" ? [{ type: "text", text: message.content }] : objects(message?.content);

const ofType = (message: Json | undefined, type: string) => blocksOf(message).filter((block) => block.type === type);

const callIdsOf = (message: Json | undefined) => ofType(message, "tool_use").map((block) => String(block.id));

const isBlankText = (block: Json) => block.type === "text" && String(block.text ?? "").trim() === "";

const isThinking = (block: Json) => block.type === "thinking" || block.type === "redacted_thinking";

function* turnProblems(turn: Json, previous: Json | undefined, next: Json | undefined): Generator<string> {
  const blocks = blocksOf(turn);
  const calls = callIdsOf(previous);
  const answers = ofType(next, "tool_result").map((block) => block.tool_use_id);
  if (blocks.length === 0) yield "empty content";
  for (const [index, block] of blocks.entries()) {
    if (block.type === "tool_use" && !answers.includes(block.id)) yield `unanswered tool_use ${block.id}`;
    if (block.type === "tool_result") {
      if (!calls.includes(String(block.tool_use_id))) yield `orphan tool_result ${block.tool_use_id}`;
      if (index > 0 && blocks[index - 1]?.type !== "tool_result") yield "tool_result is not first";
    }
    if ([block, ...objects(block.content)].some(isBlankText)) yield "blank text block";
  }
}

function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === "string") return /\p{Surrogate}/u.test(value);
  return typeof value === "object" && value !== null && Object.values(value).some(hasLoneSurrogate);
}

/** The Anthropic Messages API's structural rules. Signatures, token limits and images are not checked. */
export function inspectMessages(requests: Json[]): Inspection {
  const history = objects(requests[0]?.messages);
  const turns = history.filter((message) => message.role !== "system");
  const callIds = history.flatMap(callIdsOf);
  const problems = turns.flatMap((turn, i) =>
    [...turnProblems(turn, turns[i - 1], turns[i + 1])].map((problem) => `turn ${i}: ${problem}`),
  );
  if (requests.length > 0 && turns[0]?.role !== "user") problems.push("first message is not a user message");
  if (hasLoneSurrogate(history)) problems.push("lone surrogate");
  for (const [index, id] of callIds.entries()) {
    if (callIds.indexOf(id) < index) problems.push(`duplicate tool_use ${id}`);
  }
  const thinkingBlocks = history.flatMap(blocksOf).filter(isThinking).length;
  return { problems, requests: requests.length, history, callIds, thinkingBlocks };
}
