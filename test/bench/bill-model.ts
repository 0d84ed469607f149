import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { ensure, sumOf } from "../../src/collections.js";
import { type Block, blocksOf, type Message } from "./bill-sessions.js";

// Prices a conversation's requests under two kinds of prompt cache. A cached token costs 0.1 under both.

const READ = 0.1;
const WRITE = 1.25;
/** How many blocks before the end of a request Anthropic looks for an earlier one. */
const LOOKBACK = 20;

export const noTotals = () => ({
  /** Anthropic's cache, with a mark at the end of each request. Only a whole earlier request hits. The rest costs 1.25. */
  bill: 0,
  /** An automatic cache. Whatever is shared with the request before hits, and the rest costs 1. */
  prefixBill: 0,
  sent: 0,
  requests: 0,
  cacheBreaks: 0,
  /** Requests that hold the thinking of the reply just before. */
  latestThinking: 0,
  /** Signed blocks that were sent after another history than the one that they were written after. */
  staleThinking: 0,
});
export type Totals = ReturnType<typeof noTotals>;

/** `key` is equal where the provider would see the same thing. */
interface SentBlock {
  key: string;
  tokens: number;
  signature?: string;
}

function textOf(block: Block): string {
  if (block.type === "tool_use") return JSON.stringify(block.input);
  if (block.type === "tool_result") return blocksOf(block.content).map(textOf).join("\n");
  return block.text ?? block.thinking ?? "";
}

function flatten(messages: readonly Message[], known: Map<string, SentBlock>): SentBlock[] {
  return messages.flatMap(({ role, content }) =>
    blocksOf(content).map(({ cache_control, ...block }) => {
      const key = role + JSON.stringify(block);
      const count = () => countTokens(textOf(block), { disallowedSpecial: new Set() });
      return ensure(known, key, () => ({ key, tokens: count(), signature: block.signature }));
    }),
  );
}

const tokensIn = (blocks: readonly SentBlock[]) => sumOf(blocks, ({ tokens }) => tokens);

function sharedLength(earlier: readonly SentBlock[], blocks: readonly SentBlock[]): number {
  const at = earlier.findIndex((block, index) => block !== blocks[index]);
  return at < 0 ? earlier.length : at;
}

/** Sends `prepare(history)` before each reply. The `system` tokens are cached from the second request on. */
export async function replay(
  messages: readonly Message[],
  prepare: (history: Message[]) => Promise<Message[]>,
  system: number,
): Promise<Totals> {
  const total = noTotals();
  const known = new Map<string, SentBlock>();
  const signedAfter = new Map<string | undefined, SentBlock[]>();
  const requests: SentBlock[][] = [];
  for (const [index, reply] of messages.entries()) {
    if (reply.role !== "assistant" || index === 0) continue;
    const blocks = flatten(await prepare(messages.slice(0, index)), known);
    const [previous, size] = [requests.at(-1), system + tokensIn(blocks)];
    const cost = (cachedBlocks: number, price: number) => {
      const cached = previous ? system + tokensIn(blocks.slice(0, cachedBlocks)) : 0;
      return cached * READ + (size - cached) * price;
    };
    const isHit = (earlier: SentBlock[]) =>
      (earlier === previous || blocks.length - earlier.length <= LOOKBACK) &&
      sharedLength(earlier, blocks) === earlier.length;
    total.bill += cost(requests.findLast(isHit)?.length ?? 0, WRITE);
    total.prefixBill += cost(sharedLength(previous ?? [], blocks), 1);
    total.sent += size;
    total.requests++;
    if (previous && !isHit(previous)) total.cacheBreaks++;

    const unsigned = blocks.filter(({ signature }) => !signature);
    for (const { signature } of blocks) {
      const then = signedAfter.get(signature);
      if (then && sharedLength(then, unsigned) < then.length) total.staleThinking++;
    }
    const latest = messages[index - 2]?.content.find(({ signature }) => signature);
    if (latest && blocks.some(({ signature }) => signature === latest.signature)) total.latestThinking++;
    for (const { signature } of reply.content) if (signature) signedAfter.set(signature, unsigned);
    requests.push(blocks);
  }
  return total;
}
