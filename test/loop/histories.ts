import { type Compactor, type CompactorOptions, createCompactor, MemoryBackend } from "../../src/index.js";
import { log } from "../library/conversations.js";

export interface Block {
  type: string;
  [key: string]: unknown;
}
export type Message = { role: string; content: string | Block[] };

/** An Anthropic reply with signed thinking and a call, and the call's result of about ten tokens a line. */
export const round = (id: number | string, lines = 100): Message[] => [
  {
    role: "assistant",
    content: [
      { type: "thinking", thinking: `Step ${id}.`, signature: `signature-${id}` },
      { type: "tool_use", id: `toolu_${id}`, name: "run", input: { command: `make ${id}` } },
    ],
  },
  { role: "user", content: [{ type: "tool_result", tool_use_id: `toolu_${id}`, content: log(id, lines) }] },
];

export const history = (steps: number, name = ""): Message[] => [
  { role: "user", content: `Build it.${name}` },
  ...Array.from({ length: steps }, (_, step) => round(`${name}${step}`, 40 + ((step * 37) % 120))).flat(),
];

export const compactor = (options: CompactorOptions = {}) =>
  createCompactor({ backend: new MemoryBackend(), tokenizer: "estimate", ...options });

/** Each request of an agent that has this history in the end. With `keepsOutput`, it goes on from what it sent. */
export async function requests(loop: Compactor, whole: Message[], keepsOutput = false) {
  const sent = [];
  for (let end = 1; end <= whole.length; end += 2) {
    const own: Message[] =
      keepsOutput && end > 1 ? [...sent[sent.length - 1].messages, ...whole.slice(end - 2, end)] : whole.slice(0, end);
    sent.push(await loop.compact(own));
  }
  return sent;
}

export const startsWith = (request: unknown[], earlier: unknown[]) =>
  JSON.stringify(request.slice(0, earlier.length)) === JSON.stringify(earlier);

/** In characters, at Anthropic's prices: only a whole earlier request is read from the cache. */
export function bill(all: unknown[][]) {
  return all.reduce((sum, request, index) => {
    const cached = index > 0 && startsWith(request, all[index - 1]) ? JSON.stringify(all[index - 1]).length : 0;
    return sum + 0.1 * cached + 1.25 * (JSON.stringify(request).length - cached);
  }, 0);
}
