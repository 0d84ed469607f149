import { hash, randomUUID } from "node:crypto";
import { type Json, objects } from "./json.js";
import { blocksOf } from "./messages.js";
import type { ScriptStep } from "./types.js";

/** In a call's input, it stands for the first spill file that the request points at. */
export const FIRST_SPILL = "<first spill>";

const isThinking = ({ type }: Json) => type === "thinking";
const blocksIn = ({ messages }: Json) => objects(messages).flatMap(blocksOf);

/** Like a real signature, this covers all that came before, apart from thinking and cache marks. */
function signatureAfter(blocks: Json[]) {
  const signed = blocks.filter((block) => !isThinking(block));
  return hash(
    "sha256",
    JSON.stringify(signed, (key, value) => (key === "cache_control" ? undefined : value)),
  );
}

export const staleThinking = (body: Json) =>
  blocksIn(body).filter((block, at, all) => isThinking(block) && block.signature !== signatureAfter(all.slice(0, at)));

/** Claude Code's request for a summary has the usual tools, so only its last words tell. */
export function isSummary({ messages }: Json) {
  const last = objects(messages).findLast(({ role }) => role === "user");
  return JSON.stringify(last).includes("create a detailed summary");
}

export const hasTools = ({ tools }: Json) => objects(tools).length > 0;

function eventsOf(body: Json, blocks: Json[]): Json[] {
  // Clients judge by this figure how full the context is.
  const usage = { input_tokens: Math.ceil(JSON.stringify(body).length / 4), output_tokens: 1 };
  const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model: body.model, usage };
  const content = blocks.flatMap(({ text, thinking, signature, input, ...head }, index) => {
    const [empty, ...deltas] = {
      text: [{ text: "" }, { type: "text_delta", text }],
      thinking: [{ thinking: "" }, { type: "thinking_delta", thinking }, { type: "signature_delta", signature }],
      tool_use: [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(input) }],
    }[String(head.type)];
    return [
      { type: "content_block_start", index, content_block: { ...head, ...empty } },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const stop_reason = blocks.at(-1)?.type === "tool_use" ? "tool_use" : "end_turn";
  return [
    { type: "message_start", message: { ...message, content: [] } },
    ...content,
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
    { type: "message_stop" },
  ];
}

/** Answers in the events of Anthropic's API. A tool's name in the script may differ in case from the client's. */
export function scriptedModel(script: ScriptStep[]) {
  const steps = [...script];
  return (body: Json): Json[] => {
    const calls = hasTools(body) && !isSummary(body) ? (steps.shift() ?? []) : [];
    if (calls.length === 0) return eventsOf(body, [{ type: "text", text: "<summary>Done.</summary>" }]);
    const spill = /moved to (\S+?\.txt)/.exec(JSON.stringify(body.messages))?.[1] ?? "";
    const names = objects(body.tools).map(({ name }) => String(name));
    return eventsOf(body, [
      { type: "thinking", thinking: "Next.", signature: signatureAfter(blocksIn(body)) },
      ...calls.map(({ name, input }) => ({
        type: "tool_use",
        id: `toolu_${randomUUID().slice(0, 8)}`,
        name: names.find((own) => own.toLowerCase() === name.toLowerCase()) ?? name,
        input: JSON.parse(JSON.stringify(input).replace(FIRST_SPILL, spill)),
      })),
    ]);
  };
}
