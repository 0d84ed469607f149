import { BaseMessage, HumanMessage, SystemMessage } from "@langchain/core/messages";
import { type StructuredToolInterface, tool } from "@langchain/core/tools";
import { expect, test } from "vitest";
import { z } from "zod";
import {
  ContextWindowStrategy,
  compact,
  LargeResultEvictionInterceptor,
  MemoryBackend,
  validate,
} from "../../src/index.js";
import { langChainModel } from "./mock-models.js";
import { buildLog, expectBoundedAndReadBack, readFrom } from "./script.js";

/** The prepared list replaces the history, so each step works on the last one's output. */
async function loop(
  backend: MemoryBackend,
  prepare: (messages: BaseMessage[]) => BaseMessage[] | Promise<BaseMessage[]>,
  interceptor = LargeResultEvictionInterceptor.builder().toolTokenLimitBeforeEvict(null).build(),
) {
  const build = interceptor.wrap("build", ({ job }: { job: number }) => buildLog(job));
  const read = interceptor.wrap("read_result", ({ path }: { path: string }) => readFrom(backend, path));
  const tools: Record<string, StructuredToolInterface> = {
    build: tool(build, { name: "build", schema: z.object({ job: z.number() }) }),
    read_result: tool(read, { name: "read_result", schema: z.object({ path: z.string() }) }),
  };
  const { model, requests } = langChainModel();
  let history: BaseMessage[] = [new SystemMessage("Be brief."), new HumanMessage("Build it.")];
  for (;;) {
    history = await prepare(history);
    expect(history.filter((message) => !BaseMessage.isInstance(message))).toEqual([]);
    expect(history.slice(0, 2).map(({ text }) => text)).toEqual(["Be brief.", "Build it."]);
    expect(validate(history)).toEqual([]);
    const reply = await model.invoke(history);
    const [call] = reply.tool_calls ?? [];
    if (!call) return { history, requests };
    history.push(reply, await tools[call.name]?.invoke({ ...call, type: "tool_call" }));
  }
}

test("summaries are HumanMessages, and merge from step to step", async () => {
  const backend = new MemoryBackend();
  const options = { prune: { keepLast: 2, mode: "remove" }, backend } as const;
  const { history } = await loop(backend, async (list) => (await compact(list, options)).messages);
  const spoken = history.filter((message) => message.constructor === HumanMessage);
  expect(spoken.map(({ text }) => text)).toEqual([
    "Build it.",
    "[ctxwin: 1 older read_result results removed]",
    "[ctxwin: 27 older build results removed]",
  ]);
  expect(history).toHaveLength(8);
});

test("30 steps with wrapped tools and ContextWindowStrategy", async () => {
  const backend = new MemoryBackend();
  const { history, requests } = await loop(
    backend,
    (list) => new ContextWindowStrategy().apply(list, { max_messages: 3 }),
    LargeResultEvictionInterceptor.builder().backend(backend).build(),
  );
  expectBoundedAndReadBack(requests);
  expect(history.map(({ type }) => type)).toEqual(["system", "human", "ai", "tool", "ai", "tool"]);
});
