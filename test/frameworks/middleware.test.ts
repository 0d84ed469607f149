import { Agent, MemorySession, run, tool } from "@openai/agents";
import { simulateReadableStream, streamText, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ctxwinMiddleware } from "../../src/frameworks/ai-sdk.js";
import type { MiddlewareOptions } from "../../src/frameworks/integration.js";
import { ctxwinInputFilter } from "../../src/frameworks/openai-agents.js";
import { InvalidOptionsError, MemoryBackend, type StepReport } from "../../src/index.js";
import { CLEAN, consumer, node } from "../docs/consumer.js";
import { log, pointerIn } from "../library/conversations.js";
import { agentsModel } from "../library/mock-models.js";
import { scratch } from "../support/files.js";
import { FRAMEWORKS, type Sent, STEPS, type Task } from "./agents.js";

const FLOOD = 5;

/** Each result has about 2,000 tokens. One has 25,000, and the model then looks up a line of it. */
const task = (project = "app", model = "claude-sonnet-4-5"): Task => ({
  system: "Be brief.",
  model,
  build: ({ job }) => log(`${project}-${job}`, job === FLOOD ? 2500 : 200),
  script(step, last) {
    const id = `call_${step}`;
    if (step === FLOOD + 1) return { id, name: "read_result", args: { path: pointerIn(last), search: "line 1234:" } };
    return step < STEPS ? { id, name: "build", args: { job: step } } : undefined;
  },
});

/** The requests that do not start with the whole of the one before. */
const breaksIn = ({ messages }: Sent) =>
  messages.flatMap((request, step) => (messages[step - 1]?.some((old, at) => old !== request[at]) ? [step] : []));

describe.each(Object.entries(FRAMEWORKS))("%s", (_, framework) => {
  async function converse(options: MiddlewareOptions, given = task()) {
    const reports: StepReport[] = [];
    const backend = options.spillDir ? undefined : new MemoryBackend();
    const sent = await framework({ backend, onReport: (report) => reports.push(report), ...options })(given);
    return { ...sent, reports, breaks: breaksIn(sent) };
  }

  test.each<[string, MiddlewareOptions]>([
    ["the defaults", {}],
    ["remove mode", { prune: { keepLast: 10, mode: "remove" } }],
    ["a window", { window: { maxMessages: 10 } }],
    ["a budget", { budget: "50k", tokenizer: "estimate" }],
  ])("with %s, at most 4 of 60 steps break the prefix, and each of those reports a cut", async (_, options) => {
    const { breaks, reports, results } = await converse(options);
    expect(results).toHaveLength(STEPS + 1);
    expect(breaks.length).toBeGreaterThan(0);
    expect(breaks.length).toBeLessThanOrEqual(4);
    expect(reports.flatMap(({ cut }, step) => (cut.happened ? [step] : []))).toEqual(breaks);
    expect(results.at(-1)?.at(-1)).toBe(task().build({ job: STEPS - 1 }));
    const { before, after } = reports[STEPS];
    expect(after.tokens).toBeLessThan(before.tokens / 2);
  });

  test("an oversized result is never sent, and the model reads it back from the same store", async () => {
    const { results } = await converse({ spillDir: scratch() });
    expect(results.flat().filter((text) => text.length > 20_000)).toEqual([]);
    expect(results[FLOOD + 2].at(-1)).toContain(`job app-${FLOOD} line 1234: compiled`);
  });

  test("the system prompt counts toward a budget", async () => {
    const system = "Be brief. ".repeat(8000);
    const { results } = await converse({ budget: "40k", tokenizer: "estimate" }, { ...task(), system });
    expect(Math.max(...results.map((texts) => texts.join("").length + system.length)) / 4).toBeLessThan(40_000);
  });

  test("the model's name sets the prices, unless an option names another", async () => {
    // Reading from this model's cache costs five times as much, so cuts pay sooner.
    const given = task("app", "gpt-4o");
    const [named, overridden] = [await converse({}, given), await converse({ model: "claude-sonnet-4-5" }, given)];
    expect(named.breaks.length).toBeGreaterThan(overridden.breaks.length);
  });

  test("conversations that open alike and run at once get what each would get alone", async () => {
    const tasks = [task("app"), task("lib")];
    const together = await Promise.all(tasks.map(framework({ backend: new MemoryBackend() })));
    for (const [index, each] of tasks.entries())
      expect(together[index].messages).toEqual((await converse({}, each)).messages);
  });
});

test("the AI SDK's middleware compacts a streamed request too", async () => {
  const model = new MockLanguageModelV3({ doStream: { stream: simulateReadableStream({ chunks: [] }) } });
  const call = { toolCallId: "a", toolName: "build" };
  await streamText({
    model: wrapLanguageModel({ model, middleware: ctxwinMiddleware({ backend: new MemoryBackend() }) }),
    messages: [
      { role: "user", content: "Build it." },
      { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
      { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: log(0, 2500) } }] },
    ],
    onError() {},
  }).consumeStream();
  expect(JSON.stringify(model.doStreamCalls[0].prompt)).toContain("[ctxwin: 2500 lines moved to");
});

test("importing ctxwin needs no framework", () => {
  expect(node(consumer({ "main.js": 'import "ctxwin";' }), "main.js")).toEqual(CLEAN);
});

test("bad options are refused before the first request", () => {
  expect(() => ctxwinMiddleware({ budget: "50%" })).toThrow(InvalidOptionsError);
});

test("no read-back tool is offered where nothing can be read", () => {
  for (const options of [{ backend: null }, { spills: false }, { backend: { write() {} } }])
    expect(ctxwinMiddleware(options).tools).toEqual({});
});

describe("the OpenAI Agents SDK's own histories", () => {
  function builder() {
    const { model, requests } = agentsModel((step) =>
      step < 40 ? { id: `call_${step}`, name: "build", args: { job: step } } : undefined,
    );
    const parameters = z.object({ job: z.number() });
    const build = tool({ name: "build", description: "", parameters, execute: ({ job }) => log(job, 200) });
    const options = { callModelInputFilter: ctxwinInputFilter({ backend: new MemoryBackend() }), maxTurns: 41 };
    return { agent: new Agent({ name: "builder", model, tools: [build] }), options, requests };
  }

  test("a session keeps every result whole, over several runs", async () => {
    const { agent, options, requests } = builder();
    const session = new MemorySession();
    for (const prompt of ["Build it.", "Is it built?"]) await run(agent, prompt, { ...options, session });
    const items = await session.getItems();
    expect(requests.at(-1)?.[0]).toContain("[ctxwin:");
    expect(JSON.stringify(items)).not.toContain("[ctxwin:");
    expect(items.filter((item) => "role" in item && item.role === "user")).toMatchObject([
      { content: "Build it." },
      { content: "Is it built?" },
    ]);
  });

  test("a conversation that the server holds passes through", async () => {
    const { agent, options, requests } = builder();
    await run(agent, "Build it.", { ...options, previousResponseId: "resp_earlier" });
    expect(requests.at(-1)).toEqual([log(39, 200)]);
  });
});
