import { expect, test } from "vitest";
import { type CompactorOptions, validate } from "../../src/index.js";
import { sourceTextOf, withSourceText } from "../../src/json/source-text.js";
import { deepFreeze } from "../library/conversations.js";
import type { Entry } from "../support/conversation.js";
import { DIALECTS, type Json } from "../support/dialects.js";
import { render } from "../support/render.js";
import { compactor, startsWith } from "./histories.js";

/** A prompt, and then steps of 300 to 1,500 tokens. */
const entries = (steps: number): Entry[] => [
  { kind: "prompt", text: "Build it." },
  ...Array.from({ length: steps }, (_, step): Entry => {
    const output = `${step} is done\n`.padStart(12).repeat(100 + ((step * 157) % 400));
    return { kind: "reply", calls: [{ id: `call_${step}`, tool: "shell", input: { step }, output }] };
  }),
];

/** Runs an agent, and gives the requests that do not start with the one before. */
async function cacheBreaks(format: string, steps: number, options: CompactorOptions) {
  const [loop, whole, breaks] = [compactor(options), entries(steps), [] as number[]];
  let earlier: unknown[] = [];
  for (let end = 1; end <= whole.length; end++) {
    const history = deepFreeze(render(format, whole.slice(0, end)));
    const { messages, report } = await loop.compact(history);
    const sent = format === "ai-sdk-ui" ? messages.flatMap(({ parts }) => parts) : messages;
    expect(report.cut.happened).toBe(!startsWith(sent, earlier));
    earlier = sent;
    if (!report.cut.happened) continue;
    breaks.push(end);
    expect(messages).toEqual((await compactor(options).compact(history)).messages);
    expect(report.after.bytes).toBe(JSON.stringify(messages).length);
    expect(validate(messages, { budget: options.budget, tokenizer: "estimate" })).toEqual([]);
  }
  return breaks;
}

test.each(Object.keys(DIALECTS))("%s: a loop cuts, and keeps the cache between cuts", async (format) => {
  expect(await cacheBreaks(format, 32, {})).toHaveLength(1);
});

test.each(["anthropic", "ai-sdk-ui", "openhands"])(
  "%s: a tight budget breaks the cache at most once in fifteen requests",
  async (format) => {
    const breaks = await cacheBreaks(format, 90, { budget: "24k" });
    expect(breaks.length).toBeGreaterThan(2);
    expect((breaks[breaks.length - 1] - breaks[0]) / (breaks.length - 1)).toBeGreaterThanOrEqual(15);
  },
);

test("a message that holds a whole tool loop stays one message, and the caller's own until it is edited", async () => {
  const [prompt, reply] = render("ai-sdk-ui", entries(40));
  const history = [prompt, { ...reply, metadata: { user: 7 } }];
  expect((await compactor({ trigger: "90k" }).compact(history)).messages[1]).toBe(history[1]);
  const { messages } = await compactor().compact(history);
  expect(messages).toEqual([prompt, { ...history[1], parts: expect.any(Array) }]);
  expect(JSON.stringify(messages)).toContain("[ctxwin: ");
});

test("such a message keeps the numbers of its JSON text", async () => {
  const texts = render("ai-sdk-ui", entries(40)).map((each) =>
    JSON.stringify(each).replace('"step":1}', '"step":1.0}'),
  );
  const { messages } = await compactor().compact(texts.map((text) => withSourceText(JSON.parse(text), text) as Json));
  expect(sourceTextOf(messages[1])).toMatch(/"step":1\.0}.*\[ctxwin: /);
});

test.each(["anthropic", "ai-sdk", "openai-chat"])(
  "%s: a first call after a cut chat breaks no cache",
  async (format) => {
    const chat = Array.from({ length: 12 }, (_, turn): Entry[] => [
      { kind: "reply", text: `Answer ${turn}. `.repeat(200), calls: [] },
      { kind: "prompt", text: `Question ${turn}.` },
    ]).flat();
    const [prompt, call] = entries(1);
    const loop = compactor({ budget: 6000 });
    const before = await loop.compact(render(format, [prompt, ...chat]));
    const after = await loop.compact(render(format, [prompt, ...chat, call]));
    expect(JSON.stringify(before.messages)).toContain("[ctxwin: ");
    expect(startsWith(after.messages, before.messages)).toBe(true);
  },
);
