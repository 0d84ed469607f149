import { Agent, tool as agentsTool, run } from "@openai/agents";
import { tool as aiTool, generateText, stepCountIs, wrapLanguageModel } from "ai";
import { createAgent, tool as langChainTool } from "langchain";
import { expect } from "vitest";
import { z } from "zod";
import * as aiSdk from "../../src/frameworks/ai-sdk.js";
import type { MiddlewareOptions } from "../../src/frameworks/integration.js";
import * as langChain from "../../src/frameworks/langchain.js";
import { ctxwinInputFilter } from "../../src/frameworks/openai-agents.js";
import { agentsModel, aiSdkModel, langChainModel } from "../library/mock-models.js";
import type { Script } from "../library/script.js";

// The same agent in each framework, on the real package and a mock model.

// Whatever the environment says, no trace may leave the machine.
for (const prefix of ["LANGSMITH", "LANGCHAIN"])
  for (const key of ["TRACING", "TRACING_V2"]) process.env[`${prefix}_${key}`] = "false";

export const STEPS = 60;

export interface Task {
  system: string;
  model: string;
  script: Script;
  build(input: { job: number }): string;
}

/** For each request: its messages as JSON, and the texts of its results. */
export interface Sent {
  messages: string[][];
  results: string[][];
}

const job = z.object({ job: z.number() });
const asJson = (requests: unknown[][]) => requests.map((messages) => messages.map((each) => JSON.stringify(each)));

/** Each makes one middleware, and gives a function that runs a conversation through it. */
export const FRAMEWORKS: Record<string, (options: MiddlewareOptions) => (task: Task) => Promise<Sent>> = {
  "the AI SDK"(options) {
    const middleware = aiSdk.ctxwinMiddleware(options);
    return async ({ system, model: name, script, build }) => {
      const { model, requests } = aiSdkModel(script, name);
      await generateText({
        model: wrapLanguageModel({ model, middleware }),
        system,
        prompt: "Build it.",
        tools: { build: aiTool({ inputSchema: job, execute: build }), ...middleware.tools },
        stopWhen: stepCountIs(STEPS + 1),
      });
      const prompts = model.doGenerateCalls.map(({ prompt }) => prompt);
      // Providers fail on any other.
      expect(prompts.flat().filter(({ role, content }) => Array.isArray(content) === (role === "system"))).toEqual([]);
      return { messages: asJson(prompts), results: requests };
    };
  },

  LangChain(options) {
    const middleware = [langChain.ctxwinMiddleware(options)];
    return async ({ system, model: name, script, build }) => {
      const { model, requests, prompts } = langChainModel(script, STEPS);
      const tools = [langChainTool(build, { name: "build", schema: job })];
      const agent = createAgent({
        model: Object.assign(model, { model: name }),
        systemPrompt: system,
        tools,
        middleware,
      });
      await agent.invoke({ messages: [{ role: "user", content: "Build it." }] }, { recursionLimit: 3 * STEPS });
      // The ids that the agent gives its messages are random, and are not sent.
      const sent = prompts.map((messages) => messages.map((message) => ({ ...message.toDict().data, id: undefined })));
      return { messages: asJson(sent), results: requests };
    };
  },

  "the OpenAI Agents SDK"(options) {
    const filter = ctxwinInputFilter(options);
    return async ({ system, model: name, script, build }) => {
      const { model, requests, inputs } = agentsModel(script, name);
      const tools = [agentsTool({ name: "build", description: "", parameters: job, execute: build }), ...filter.tools];
      const agent = new Agent({ name: "builder", instructions: system, model, tools });
      await run(agent, "Build it.", { callModelInputFilter: filter, maxTurns: STEPS + 1 });
      return { messages: asJson(inputs), results: requests };
    };
  },
};
