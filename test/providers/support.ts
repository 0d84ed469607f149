import { expect } from "vitest";
import { type CompactOptions, compact, InvalidTranscriptError, MemoryBackend, validate } from "../../src/index.js";
import type { Json } from "../support/dialects.js";

export const LOG = Array.from({ length: 40 }, (_, line) => `line ${line}: the export ran without errors`).join("\n");

export const text = (text: string) => ({ type: "text", text });
export const user = (...content: unknown[]): Json => ({ role: "user", content });
export const assistant = (...content: unknown[]): Json => ({ role: "assistant", content });
export const use = (id: string) => ({ type: "tool_use", id, name: "read_log", input: { id } });
export const result = (id: string, content: unknown = LOG) => ({ type: "tool_result", tool_use_id: id, content });
export const step = (id: string, content?: unknown): Json[] => [assistant(use(id)), user(result(id, content))];
export const blocksOf = ({ content }: Json) => (Array.isArray(content) ? content : [text(String(content))]) as Json[];

/** Each way to cut, and budgets from gentle to harsh. */
const CUTS: CompactOptions[] = [
  { prune: { keepLast: 1 } },
  { prune: { keepLast: 1, mode: "remove" } },
  { prune: { keepLast: 1 }, fold: true, pruneInputs: true },
  { evict: { tokenLimit: 100 } },
  { preset: "aggressive", fold: true },
  ...[1, 2, 3, 5].map((maxMessages) => ({ window: { maxMessages } })),
  { window: { maxMessages: 2, keepFirst: 1 }, prune: { keepLast: 1 }, fold: true },
  ...[1500, 900, 600, 300].map((budget) => ({ budget, tokenizer: "estimate" as const })),
];

/** Gives `check` the output of each cut, which must also have no new finding and be left alone by a second run. */
export async function afterEachCut(messages: Json[], options: CompactOptions, check: (output: Json[]) => unknown) {
  const rulesIn = (list: Json[]) => validate(list, options).map(({ rule }) => rule);
  for (const cut of CUTS) {
    const settings = { ...cut, ...options, backend: new MemoryBackend() };
    const first = await compact(messages, settings).catch((error) => {
      if (!(error instanceof InvalidTranscriptError && cut.budget)) throw error;
    });
    if (!first) continue;
    const second = await compact(first.messages, settings);
    try {
      await check(first.messages);
      expect(rulesIn(first.messages).filter((rule) => !rulesIn(messages).includes(rule))).toEqual([]);
      expect(second.messages).toEqual(first.messages);
      expect(second.report.before.tokens).toBe(first.report.after.tokens);
    } catch (cause) {
      throw new Error(
        `after ${JSON.stringify(cut)}: ${JSON.stringify(first.messages).replaceAll(JSON.stringify(LOG), "LOG")}`,
        { cause },
      );
    }
  }
}

export const cut = async (messages: Json[], options: CompactOptions) =>
  (await compact(messages, { backend: new MemoryBackend(), ...options })).messages;

export const tokensIn = async (messages: Json[], options: CompactOptions = {}) =>
  (await compact(messages, { preset: "none", backend: null, ...options })).report.before.tokens;
