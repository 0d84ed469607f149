import { type Json, objects } from "./json.js";
import type { Inspection } from "./types.js";

export const isOutput = (item: Json) => String(item.type).endsWith("_call_output") && Boolean(item.call_id);

const isCall = (item: Json) => String(item.type).endsWith("_call") && Boolean(item.call_id);

/** The OpenAI Responses API's rules that Codex does not repair before sending. */
export function inspectResponses(requests: Json[]): Inspection {
  const history = objects(requests[0]?.input);
  const problems: string[] = [];
  const answered = new Set<unknown>();
  for (const [index, item] of history.entries()) {
    if (isOutput(item)) {
      if (answered.has(item.call_id)) problems.push(`duplicate output for ${item.call_id}`);
      answered.add(item.call_id);
    }
    const next = history[index + 1];
    if (item.type === "reasoning" && (!next || (next.role && next.role !== "assistant"))) {
      problems.push(`reasoning at input[${index}] lost its following item`);
    }
  }
  const callIds = history.filter(isCall).map((item) => String(item.call_id));
  const thinkingBlocks = history.filter((item) => item.type === "reasoning").length;
  return { problems, requests: requests.length, history, callIds, thinkingBlocks };
}
