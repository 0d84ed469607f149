import { readdirSync } from "node:fs";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { describe, expect, test } from "vitest";
import {
  type CompactorOptions,
  createCompactor,
  InvalidOptionsError,
  InvalidTranscriptError,
  MemoryBackend,
  validate,
} from "../../src/index.js";
import { formatNamed } from "../../src/reading/formats.js";
import { deepFreeze, log } from "../library/conversations.js";
import { fixture, readJsonl } from "../support/files.js";
import { messagesIn } from "../support/oracle.js";
import { type Block, bill, compactor, history, type Message, requests, round, startsWith } from "./histories.js";

const LONG = deepFreeze(history(120));
const blocks = (message: Message) => message.content as Block[];
const cutsIn = (sent: Awaited<ReturnType<typeof requests>>) =>
  sent.flatMap(({ report }, step) => (report.cut.happened ? [step] : []));

describe.each<[string, CompactorOptions]>([
  ["no options", {}],
  ["aggressive", { preset: "aggressive" }],
  ["a fold", { fold: true }],
  ["a window", { window: { maxMessages: 20 } }],
  ["a budget", { budget: "50k" }],
])("with %s", async (_, options) => {
  const sent = await requests(compactor(options), LONG);
  const all = sent.map(({ messages }) => messages);
  const uncut = bill(all.map((_, step) => LONG.slice(0, 2 * step + 1)));

  test("few requests break the cache, and the report names just those", () => {
    const breaks = all.flatMap((request, step) => (step > 0 && !startsWith(request, all[step - 1]) ? [step] : []));
    expect(breaks).toEqual(cutsIn(sent));
    expect(breaks.length).toBeGreaterThan(1);
    expect(breaks.length).toBeLessThanOrEqual(all.length / 10);
  });

  test("the loop is cheaper, also where the caller keeps the output", async () => {
    const kept = (await requests(compactor(options), LONG, true)).map(({ messages }) => messages);
    expect(bill(all) / uncut).toBeLessThan(0.8);
    expect(Math.abs(bill(kept) - bill(all)) / uncut).toBeLessThan(0.03);
  });

  test("a new process gives the same request and figures", async () => {
    const [cut] = cutsIn(sent);
    for (const step of [cut - 1, cut, cut + 1, all.length - 1]) {
      const { messages, report } = await compactor(options).compact(LONG.slice(0, 2 * step + 1));
      expect(messages).toEqual(all[step]);
      expect({ ...report, spills: [] }).toEqual({ ...sent[step].report, spills: [] });
      expect(report.after.bytes).toBe(JSON.stringify(messages).length);
      expect(report.before.bytes).toBe(JSON.stringify(LONG.slice(0, 2 * step + 1)).length);
    }
  });

  test("thinking is sent only after the messages that it was signed after", () => {
    const last = all[all.length - 1];
    expect(validate(last)).toEqual([]);
    const signed = last.flatMap((message, at) => {
      const step = /signature-(\d+)/.exec(JSON.stringify(message))?.[1];
      return step === undefined ? [] : [[last.slice(0, at), all[Number(step)]]];
    });
    expect(signed.length).toBeGreaterThan(0);
    for (const [before, request] of signed) expect(before).toEqual(request);
  });
});

test("a small conversation is left alone, unless trigger says otherwise", async () => {
  const small = history(18);
  const { messages, report } = await compactor({ preset: "aggressive" }).compact(small);
  expect(messages.every((message, index) => message === small[index])).toBe(true);
  expect(report.cut).toEqual({ happened: false, reason: "small" });
  expect(cutsIn(await requests(compactor({ preset: "aggressive", trigger: "5k" }), small))).not.toEqual([]);
});

test.each([{}, { budget: "100k" }])(
  "an oversized result is evicted before it is first sent, under %j",
  async (options) => {
    const sent = await requests(compactor(options), [...history(2), ...round("big", 3000), ...round("next")]);
    expect(blocks(sent[3].messages[6])[0].content).toMatch(/^\[ctxwin: 3000 lines moved to /);
    expect(sent[3].report.spills).toHaveLength(1);
    expect(cutsIn(sent)).toEqual([]);
    expect(startsWith(sent[4].messages, sent[3].messages)).toBe(true);
  },
);

test("a budget always holds, even below the trigger, and a forced cut goes well below it", async () => {
  const sent = await requests(compactor({ budget: "12k", trigger: "90k" }), LONG);
  for (const { messages, report } of sent) {
    expect(validate(messages, { budget: 12_000, tokenizer: "estimate" })).toEqual([]);
    if (report.cut.happened) expect([report.cut.reason, report.after.tokens <= 7200]).toEqual(["budget", true]);
  }
  expect(cutsIn(sent).length).toBeGreaterThan(5);
});

test("a budget that cannot be met is an error", async () => {
  const loop = compactor({ budget: 2 });
  await expect(loop.compact(history(1))).rejects.toThrow(/cannot fit the budget of 2/);
});

test("dearer cache reads bring cuts sooner, and step keeps them apart", async () => {
  const count = async (options: CompactorOptions) => cutsIn(await requests(compactor(options), LONG));
  const [usual, eager] = [await count({}), await count({ cachePrices: { read: 0.5, write: 1 } })];
  expect(eager.length).toBeGreaterThan(usual.length);
  expect(await count({ cachePrices: { read: 0 } })).toEqual([]);
  expect(await count({ step: 50 })).toEqual([49, 99]);
});

test("large arguments bring on a cut by themselves, where the policy moves them", async () => {
  const whole = history(0).concat(Array.from({ length: 40 }, (_, step) => round(step, 1)).flat());
  for (const message of whole.filter(({ role }) => role === "assistant"))
    blocks(message)[1].input = { content: log("file", 200) };
  const { report } = await compactor({ pruneInputs: true }).compact(whole);
  expect(report.passes.map(({ name }) => name)).toContain("inputs");
});

describe("what it remembers changes no output", () => {
  const edits: Record<string, (messages: Message[]) => unknown> = {
    "a rewind": (messages) => messages.splice(61),
    "an old result edited in place": (messages) => Object.assign(blocks(messages[4])[0], { content: log("new") }),
    "a cache mark on the newest result": (messages) =>
      Object.assign(blocks(messages[messages.length - 1])[0], { cache_control: { type: "ephemeral" } }),
    "a prompt added without a reply": (messages) => messages.push({ role: "user", content: "Also test it." }),
    "a round taken out": (messages) => messages.splice(9, 2),
  };
  test.each(Object.entries(edits))("after %s", async (_, edit) => {
    const [loop, messages] = [compactor(), history(60)];
    await loop.compact(messages);
    edit(messages);
    expect((await loop.compact(messages)).messages).toEqual((await compactor().compact(messages)).messages);
  });

  test("after the caller has changed the output", async () => {
    const loop = compactor();
    const { messages } = await loop.compact(history(60));
    const expected = structuredClone(messages);
    for (const message of messages.slice(1)) blocks(message)[0].cache_control = { type: "ephemeral" };
    expect((await loop.compact(history(60))).messages).toEqual(expected);
  });

  test("with several conversations at once", async () => {
    const [loop, histories] = [compactor(), ["a", "b", "c"].map((name) => history(50, name))];
    const together = await Promise.all(histories.map((whole) => requests(loop, whole)));
    const apart = await Promise.all(histories.map((whole) => requests(compactor(), whole)));
    expect(together).toEqual(apart);
  });
});

test("a step counts only what is new, and no spill is written twice", async () => {
  const [written, counted] = [[] as string[], { chars: 0 }];
  const tokenizer = (text: string) => {
    counted.chars += text.length;
    return Math.ceil(text.length / 4);
  };
  const loop = createCompactor({ tokenizer, backend: { write: (name) => written.push(name) } });
  await requests(loop, LONG);
  expect(counted.chars).toBeLessThan(2 * JSON.stringify(LONG).length);
  await loop.compact([{ role: "user", content: "Another start." }, ...LONG.slice(1)]);
  expect(written.length).toBeGreaterThan(50);
  expect(new Set(written).size).toBe(written.length);
});

test("a write that failed is tried again", async () => {
  let fails = true;
  const backend = new MemoryBackend();
  const write = async (name: string, content: string | Uint8Array) => {
    if (fails) throw new Error("offline");
    backend.write(name, content);
  };
  const loop = compactor({ backend: { write } });
  await expect(loop.compact(LONG)).rejects.toThrow("offline");
  fails = false;
  expect((await loop.compact(LONG)).report.spills).toEqual([...backend.files.keys()]);
});

test("errors are those of the whole history, and half a surrogate pair is mended", async () => {
  const loop = compactor();
  const open = history(3).slice(0, -1);
  await loop.compact(open);
  const movedOn = [...open, { role: "user", content: "Stop." }, ...round("late")];
  await expect(loop.compact(movedOn)).rejects.toThrow(InvalidTranscriptError);
  await expect(loop.compact([...movedOn, ...round("later")])).rejects.toThrow(/^message 6: .*has no result/);

  const torn = history(3);
  blocks(torn[4])[0].content = "half \ud83d";
  const { messages, report } = await loop.compact(torn);
  expect(blocks(messages[4])[0].content).toBe("half \ufffd");
  expect(report.warnings).toEqual([expect.stringMatching(/^Message 5: /)]);
});

test.each([{ budget: "50%" }, { cachePrices: { read: -1 } }, { cachePrices: { hit: 1 } }, { groupBy: "id" }, null])(
  "%j is refused",
  (options) => expect(() => createCompactor(options as CompactorOptions)).toThrow(InvalidOptionsError),
);

test("LangChain messages keep their classes", async () => {
  const messages = [
    new HumanMessage("Build it."),
    ...Array.from({ length: 60 }, (_, step) => [
      new AIMessage({ content: "", tool_calls: [{ id: `call_${step}`, name: "run", args: {} }] }),
      new ToolMessage({ content: log(step, 100), tool_call_id: `call_${step}` }),
    ]).flat(),
  ];
  const { messages: sent } = await compactor().compact(messages);
  expect(sent[2].content).toMatch(/^\[ctxwin: /);
  expect(sent.map((message) => message.constructor)).toEqual(messages.map((message) => message.constructor));
});

const listFormats = readdirSync(fixture("formats")).filter(
  (name) => !formatNamed(name.replace(".jsonl", ""))?.isSession,
);

test.each(listFormats)("%s: step by step gives what a new process gives, and stays valid", async (name) => {
  const whole = deepFreeze(messagesIn(readJsonl(fixture(`formats/${name}`))));
  const options: CompactorOptions = { prune: { keepLast: 1 }, trigger: 1, cachePrices: { read: 0.5, write: 1 } };
  const loop = compactor(options);
  for (let end = 1; end < whole.length; end++) await loop.compact(whole.slice(0, end)).catch(() => {});
  const { messages, report } = await loop.compact(whole);
  expect(messages).toEqual((await compactor(options).compact(whole)).messages);
  expect(report.after.tokens).toBeLessThan(report.before.tokens);
  expect(validate(messages).filter(({ severity }) => severity === "error")).toEqual([]);
});
