import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";
import { OpenAIResponsesModel, setTracingDisabled } from "@openai/agents";
import { MockLanguageModelV3 } from "ai/test";
import OpenAI from "openai";
import { nextCall, type Script, STEPS } from "./script.js";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** Each model follows the script, and records the results in every request. */
export function aiSdkModel(script: Script = nextCall, modelId?: string) {
  const requests: string[][] = [];
  const model = new MockLanguageModelV3({
    modelId,
    doGenerate: async ({ prompt }) => {
      const parts = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
      const results = parts.flatMap((part) =>
        part.type === "tool-result" && part.output.type === "text" ? [part.output.value] : [],
      );
      const call = script(requests.push(results) - 1, results.at(-1));
      return {
        content: [
          call
            ? { type: "tool-call", toolCallId: call.id, toolName: call.name, input: JSON.stringify(call.args) }
            : { type: "text", text: "Built." },
        ],
        finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
  return { model, requests };
}

export function langChainModel(script: Script = nextCall, steps = STEPS) {
  const requests: string[][] = [];
  const prompts: BaseMessage[][] = [];
  const model = fakeModel();
  const reply = (messages: BaseMessage[]) => {
    prompts.push(messages);
    const results = messages.filter((message) => ToolMessage.isInstance(message)).map(({ text }) => text);
    const call = script(requests.push(results) - 1, results.at(-1));
    return new AIMessage(call ? { content: "", tool_calls: [call] } : "Built.");
  };
  for (let step = 0; step <= steps; step++) model.respond(reply);
  return { model, requests, prompts };
}

/** The SDK's own model class, with a `fetch` in place of the API, so `inputs` are what would go over the wire. */
export function agentsModel(script: Script = nextCall, name = "mock") {
  setTracingDisabled(true);
  const requests: string[][] = [];
  const inputs: { type?: string; output?: string }[][] = [];
  const fetch = async (_: unknown, init?: RequestInit) => {
    const { input }: { input: (typeof inputs)[number] } = JSON.parse(String(init?.body));
    inputs.push(input);
    const results = input.flatMap(({ type, output }) => (type === "function_call_output" ? [String(output)] : []));
    const step = requests.push(results) - 1;
    const call = script(step, results.at(-1));
    const item = call
      ? { type: "function_call", call_id: call.id, name: call.name, arguments: JSON.stringify(call.args) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Built.", annotations: [] }] };
    return Response.json({ id: `resp_${step}`, output: [{ ...item, id: `item_${step}`, status: "completed" }] });
  };
  const client = new OpenAI({ apiKey: "none", baseURL: "http://mock.invalid", maxRetries: 0, fetch });
  return { model: new OpenAIResponsesModel(client, name), requests, inputs };
}
