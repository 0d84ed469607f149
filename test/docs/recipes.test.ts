import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { tool as langChainTool } from "@langchain/core/tools";
import { tool as agentsTool } from "@openai/agents";
import { type ModelMessage, tool } from "ai";
import type { BaseMessage } from "langchain";
import OpenAI from "openai";
import { afterEach, expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import { ContextWindowStrategy, compact, validate } from "../../src/index.js";
import { exchange, log, pointerIn } from "../library/conversations.js";
import { agentsModel, aiSdkModel, langChainModel } from "../library/mock-models.js";
import { type Script, STEPS } from "../library/script.js";
import { BIN, cleanEnv } from "../support/cli.js";
import { ROOT } from "../support/files.js";
import { consumer, SDKS, samples } from "./consumer.js";
import { blocks } from "./pages.js";

afterEach(() => process.chdir(ROOT));

/** The function that a sample exports, run in a project of its own. samples.test.ts checks its types. */
async function recipe(name: string): Promise<(...args: unknown[]) => Promise<unknown>> {
  const code = samples().find((sample) => sample.code.includes(`function ${name}(`))?.code ?? "";
  const folder = consumer({ "recipe.ts": code }, SDKS);
  process.chdir(folder);
  return (await import(join(folder, "recipe.ts")))[name];
}

const job = z.object({ job: z.number() });
const request = { model: "mock", max_tokens: 100, messages: [{ role: "user", content: "Build it." }] };

const FLOOD = 5;
/** 375 KB on one line. JSON alone would be stored with line breaks. */
const ROWS = `rows: ${JSON.stringify(Array.from({ length: 12_400 }, (_, id) => ({ id, name: `row ${id}` })))}`;
const buildLog = (job: number) => (job === FLOOD ? ROWS : log(job));
const callTool = async (_: string, input: { job: number }) => buildLog(input.job);

/** After the flood the model reads its first page, searches it, and reads on from the match. */
function readingScript(): Script {
  let path = "";
  return (step, last) => {
    if (step === FLOOD + 1) path = pointerIn(last);
    const column = Number(/^1:(\d+)/.exec(String(last))?.[1]);
    const read = [{ path }, { path, search: "row 7777" }, { path, offset: 1, column }][step - FLOOD - 1];
    const call = read ? { name: "read_result", args: read } : { name: "build", args: { job: step } };
    return step < STEPS ? { id: `call_${step}`, ...call } : undefined;
  };
}

function expectPagedAndBounded(requests: string[][]) {
  expect(requests).toHaveLength(STEPS + 1);
  const [page, matches, fromMatch] = requests.slice(FLOOD + 2).map((results) => results.at(-1));
  expect(page).toContain(`${ROWS.slice(0, 7800)}\n[Line 1 of 1, up to character 7800 of ${ROWS.length}.`);
  expect(matches).toContain('{"id":7777,"name":"row 7777"}');
  expect(fromMatch).toMatch(/^row 7777"/);
  expect(Math.max(...requests.map((results) => results.join("").length))).toBeLessThan(ROWS.length / 3);
  const breaks = requests.filter((results, step) => requests[step - 1]?.some((old, at) => old !== results[at]));
  expect(breaks.length).toBeLessThanOrEqual(2);
}

/** A `fetch` that follows the script in place of a provider. */
function provider<Message>(
  resultsOf: (message: Message) => unknown[],
  replyWith: (call: ReturnType<Script>) => object,
) {
  const requests: string[][] = [];
  const findings: unknown[] = [];
  const nextCall = readingScript();
  const fetch = async (_: unknown, init?: RequestInit) => {
    const { messages, tools }: { messages: Message[]; tools: unknown } = JSON.parse(String(init?.body));
    expect(JSON.stringify(tools)).toMatch(/"name":"read_result".*"required":\["path"\]/);
    findings.push(...validate(messages));
    const results = messages.flatMap(resultsOf).map(String);
    return Response.json(replyWith(nextCall(requests.push(results) - 1, results.at(-1))));
  };
  return { options: { apiKey: "none", baseURL: "http://mock.invalid", maxRetries: 0, fetch }, requests, findings };
}

test("the OpenAI loop", async () => {
  const { options, requests, findings } = provider<OpenAI.ChatCompletionMessageParam>(
    (message) => (message.role === "tool" ? [message.content] : []),
    (call) => {
      const tool_calls = call && [
        { id: call.id, type: "function", function: { name: call.name, arguments: JSON.stringify(call.args) } },
      ];
      return { choices: [{ message: { role: "assistant", content: call ? null : "Built.", tool_calls } }] };
    },
  );
  const run = await recipe("runOpenAI");
  const interrupted = { ...request, messages: [...request.messages, exchange("lost", "")[0], ...request.messages] };
  expect([await run(new OpenAI(options), interrupted, callTool), findings]).toEqual(["Built.", []]);
  expectPagedAndBounded(requests);
});

test("the Anthropic loop", async () => {
  const answer = [{ type: "text", text: "Built." }];
  const { options, requests, findings } = provider<Anthropic.MessageParam>(
    ({ content }) =>
      typeof content === "string"
        ? []
        : content.flatMap((block) => (block.type === "tool_result" ? [block.content] : [])),
    (call) =>
      call
        ? { stop_reason: "tool_use", content: [{ type: "tool_use", id: call.id, name: call.name, input: call.args }] }
        : { stop_reason: "end_turn", content: answer },
  );
  const run = await recipe("runAnthropic");
  const client = new Anthropic({ ...options, authToken: null });
  expect([await run(client, request, callTool), findings]).toEqual([answer, []]);
  expectPagedAndBounded(requests);
});

test("the AI SDK's middleware", async () => {
  const { model, requests } = aiSdkModel(readingScript());
  const build = tool({ inputSchema: job, execute: (input) => buildLog(input.job) });
  const run = await recipe("runAiSdk");
  expect(await run(model, { build }, "Build it.")).toHaveProperty("text", "Built.");
  expectPagedAndBounded(requests);
});

test("the LangChain middleware, which leaves the agent's state whole", async () => {
  const { model, requests } = langChainModel(readingScript());
  const build = langChainTool((input) => buildLog(input.job), { name: "build", schema: job });
  const run = await recipe("runLangChain");
  const { messages } = (await run(model, [build], "Build it.")) as { messages: BaseMessage[] };
  expect([messages[2]?.text, messages.at(-1)?.text]).toEqual([log(0), "Built."]);
  expectPagedAndBounded(requests);
});

test("the OpenAI Agents SDK's filter", async () => {
  const { model, requests } = agentsModel(readingScript());
  const build = agentsTool({
    name: "build",
    description: "",
    parameters: job,
    execute: (input) => buildLog(input.job),
  });
  const run = await recipe("runAgents");
  expect(await run(model, [build], "Build it.")).toHaveProperty("finalOutput", "Built.");
  expectPagedAndBounded(requests);
});

/** Runs 60 steps, and prints the answer, the number of broken prefixes, and the text behind the first pointer. */
const PYTHON_MODEL = String.raw`
import re
requests = []
def call_model(messages):
    requests.append(messages)
    if len(requests) > 60:
        return {"role": "assistant", "content": "Built."}
    call = {"id": f"call_{len(requests)}", "type": "function", "function": {"name": "build", "arguments": "{}"}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}
def call_tool(call):
    return (call["id"] + " compiled without errors\n") * 250
print(run_agent(call_model, call_tool, [{"role": "user", "content": "Build it."}]))
print(sum(new[:len(old)] != old for old, new in zip(requests, requests[1:])))
with open(re.search(r"moved to ([^],]+)", requests[-1][2]["content"])[1]) as spill:
    print(spill.read() == call_tool({"id": "call_1"}))
`;

test.skipIf(spawnSync("python3", ["--version"]).status !== 0)("the Python loop", () => {
  const [{ code: loop }] = blocks("docs/recipes.md", "python");
  const cwd = consumer({ "agent.py": loop + PYTHON_MODEL });
  symlinkSync(BIN, join(cwd, "ctxwin"));
  const env = cleanEnv({ PATH: cwd + delimiter + process.env.PATH });
  expect(spawnSync("python3", ["agent.py"], { cwd, env, encoding: "utf8" })).toMatchObject({
    status: 0,
    stderr: "",
    stdout: expect.stringMatching(/^Built\.\n[1-4]\nTrue\n$/),
  });
});

test("an SDK's array comes back as that type", async () => {
  const prompt = { role: "user", content: "Hello" } as const;
  const chat: OpenAI.ChatCompletionMessageParam[] = [prompt];
  const input: OpenAI.Responses.ResponseInput = [prompt];
  const anthropic: Anthropic.MessageParam[] = [prompt];
  const aiSdk: ModelMessage[] = [prompt];
  const langChain: BaseMessage[] = [];
  expectTypeOf((await compact(chat)).messages).toEqualTypeOf(chat);
  expectTypeOf((await compact(input)).messages).toEqualTypeOf(input);
  expectTypeOf((await compact(anthropic)).messages).toEqualTypeOf(anthropic);
  expectTypeOf((await compact(aiSdk)).messages).toEqualTypeOf(aiSdk);
  expectTypeOf(new ContextWindowStrategy().apply(langChain)).toEqualTypeOf(langChain);
  expect((await compact(input)).messages).toEqual([prompt]);
});
