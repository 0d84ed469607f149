import { generateText, type ModelMessage, modelMessageSchema, stepCountIs, tool } from "ai";
import { expect, test } from "vitest";
import { z } from "zod";
import { compact, LargeResultEvictionInterceptor, MemoryBackend } from "../../src/index.js";
import { aiSdkModel } from "./mock-models.js";
import { buildLog, expectBoundedAndReadBack, readFrom, STEPS } from "./script.js";

function loop(
  backend: MemoryBackend,
  prepare: (messages: ModelMessage[]) => Promise<ModelMessage[]>,
  interceptor: LargeResultEvictionInterceptor,
) {
  const { model, requests } = aiSdkModel();
  const result = generateText({
    model,
    prompt: "Build it.",
    tools: {
      build: tool({
        inputSchema: z.object({ job: z.number() }),
        execute: interceptor.wrap("build", ({ job }) => buildLog(job)),
      }),
      read_result: tool({
        inputSchema: z.object({ path: z.string() }),
        execute: interceptor.wrap("read_result", ({ path }) => readFrom(backend, path)),
      }),
    },
    stopWhen: stepCountIs(STEPS + 1),
    // The SDK checks pairing on every step, but shapes only in the first prompt.
    prepareStep: async ({ messages }) => ({ messages: z.array(modelMessageSchema).parse(await prepare(messages)) }),
  });
  return { result, requests };
}

test("30 steps with wrapped tools, whose flood never enters the history", async () => {
  const backend = new MemoryBackend();
  const { result, requests } = loop(
    backend,
    async (messages) => (await compact(messages, { prune: { keepLast: 2 }, evict: null, backend })).messages,
    LargeResultEvictionInterceptor.builder().backend(backend).build(),
  );
  expect((await result).steps[5]?.toolResults[0]?.output).toMatch(/^\[ctxwin: 2500 lines moved to/);
  expectBoundedAndReadBack(requests);
});
