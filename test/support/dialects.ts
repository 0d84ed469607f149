import type { Call, Entry } from "./conversation.js";

// How each API writes a conversation. Nothing here comes from src.

export type Json = Record<string, unknown>;
export type Reply = Extract<Entry, { kind: "reply" }>;

export interface Dialect {
  say(role: string, text: string): Json;
  reply(reply: Reply): Json[];
  results(calls: Call[]): Json[];
  /** What the list as a whole needs, such as numbers. */
  finish?(messages: Json[]): Json[];
}

export const PNG = "iVBORw0KGgoAAAANSUhEUg==";
export const when = <Item>(condition: unknown, item: Item): Item[] => (condition ? [item] : []);
const nonEmpty = <Item>(list: Item[]) => (list.length > 0 ? list : undefined);
const plain = (role: string, content: string) => ({ role, content });
const textBlock = (text: string | undefined) => ({ type: "text", text });

const openaiChat: Dialect = {
  say: plain,
  reply: ({ text, reasoning, calls }) => [
    {
      role: "assistant",
      content: text ?? null,
      reasoning_content: reasoning,
      tool_calls: nonEmpty(
        calls.map(({ id, tool, input }) => ({
          id,
          type: "function",
          function: { name: tool, arguments: JSON.stringify(input) },
        })),
      ),
    },
  ],
  results: (calls) => calls.map(({ id, output }) => ({ role: "tool", tool_call_id: id, content: output })),
};

export const responses: Dialect = {
  say: (role, text) => ({
    type: "message",
    role,
    content: [{ type: role === "assistant" ? "output_text" : "input_text", text }],
  }),
  reply: ({ text, reasoning, calls, noise }) => [
    ...when(reasoning, { type: "reasoning", summary: [{ type: "summary_text", text: reasoning }] }),
    ...when(text, responses.say("assistant", text ?? "")),
    ...calls.map(({ id, tool, input }) => ({
      type: "function_call",
      id: noise ? `fc_${id}` : undefined,
      call_id: id,
      name: tool,
      arguments: JSON.stringify(input),
    })),
  ],
  results: (calls) =>
    calls.map(({ id, output, image }) => ({
      type: "function_call_output",
      call_id: id,
      output: image
        ? [
            { type: "input_text", text: output },
            { type: "input_image", image_url: `data:image/png;base64,${PNG}` },
          ]
        : output,
    })),
};

export const anthropicBlocks = ({ text, reasoning, calls }: Reply): Json[] => [
  ...when(reasoning, { type: "thinking", thinking: reasoning, signature: "c2ln" }),
  ...when(text, textBlock(text)),
  ...calls.map(({ id, tool, input }) => ({ type: "tool_use", id, name: tool, input })),
];

export const anthropic: Dialect = {
  say: plain,
  reply: (reply) => [{ role: "assistant", content: anthropicBlocks(reply) }],
  results: (calls) => [
    {
      role: "user",
      content: calls.map(({ id, output, image, error }) => ({
        type: "tool_result",
        tool_use_id: id,
        is_error: error || undefined,
        content: image
          ? [textBlock(output), { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } }]
          : output,
      })),
    },
  ],
};

export const gemini: Dialect = {
  say: (role, text) => ({ role, parts: [{ text }] }),
  reply: ({ text, reasoning, calls }) => [
    {
      role: "model",
      parts: [
        ...when(reasoning, { text: reasoning, thought: true }),
        ...when(text, { text }),
        ...calls.map(({ id, tool, input }, index) => ({
          functionCall: { id, name: tool, args: input },
          thoughtSignature: reasoning && index === 0 ? "c2ln" : undefined,
        })),
      ],
    },
  ],
  results: (calls) => [
    {
      role: "user",
      parts: calls.map(({ id, tool, output, error, image }) => ({
        functionResponse: {
          id,
          name: tool,
          response: error ? { error: output } : { output },
          parts: image ? [{ inlineData: { mimeType: "image/png", data: PNG } }] : undefined,
        },
      })),
    },
  ],
};

const bedrock: Dialect = {
  say: (role, text) => ({ role, content: [{ text }] }),
  reply: ({ text, reasoning, calls }) => [
    {
      role: "assistant",
      content: [
        ...when(reasoning, { reasoningContent: { reasoningText: { text: reasoning, signature: "c2ln" } } }),
        ...when(text, { text }),
        ...calls.map(({ id, tool, input }) => ({ toolUse: { toolUseId: id, name: tool, input } })),
      ],
    },
  ],
  results: (calls) => [
    {
      role: "user",
      content: calls.map(({ id, output, error, image }) => ({
        toolResult: {
          toolUseId: id,
          content: [{ text: output }, ...when(image, { image: { format: "png", source: { bytes: PNG } } })],
          status: error ? "error" : undefined,
        },
      })),
    },
  ],
};

const aiSdk: Dialect = {
  say: plain,
  reply: ({ text, reasoning, calls }) => [
    {
      role: "assistant",
      content: [
        ...when(reasoning, {
          type: "reasoning",
          text: reasoning,
          providerOptions: { anthropic: { signature: "c2ln" } },
        }),
        ...when(text, textBlock(text)),
        ...calls.map(({ id, tool, input }) => ({ type: "tool-call", toolCallId: id, toolName: tool, input })),
      ],
    },
  ],
  results: (calls) => [
    {
      role: "tool",
      content: calls.map(({ id, tool, output, error, image }) => ({
        type: "tool-result",
        toolCallId: id,
        toolName: tool,
        output: image
          ? { type: "content", value: [textBlock(output), { type: "image-data", data: PNG, mediaType: "image/png" }] }
          : { type: error ? "error-text" : "text", value: output },
      })),
    },
  ],
};

const langchain: Dialect = {
  say: (role, content) => ({ type: role === "user" ? "human" : role, content }),
  reply: (reply) => [
    {
      type: "ai",
      content: reply.reasoning ? anthropicBlocks(reply) : (reply.text ?? ""),
      tool_calls: reply.calls.map(({ id, tool, input }) => ({ id, name: tool, args: input })),
    },
  ],
  results: (calls) =>
    calls.map(({ id, tool, output, error }) => ({
      type: "tool",
      tool_call_id: id,
      name: tool,
      content: output,
      status: error ? "error" : "success",
    })),
};

const generic: Dialect = {
  say: plain,
  reply: ({ text = "", calls }) => [
    {
      role: "assistant",
      content: text,
      toolCalls: nonEmpty(calls.map(({ id, tool, input }) => ({ id, name: tool, arguments: input }))),
    },
  ],
  results: (calls) => [
    { role: "tool", content: "", toolResults: calls.map(({ id, output }) => ({ toolCallId: id, content: output })) },
  ],
};

/** A turn has room for words or calls, and one observation answers all the calls. */
const sharegpt: Dialect = {
  say: (role, value) => ({ from: role === "user" ? "human" : role, value }),
  reply({ text = "", calls }) {
    const list = calls.map(({ tool, input }) => ({ name: tool, arguments: input }));
    const value = JSON.stringify(list.length > 1 ? list : list[0]);
    return [list.length > 0 ? { from: "function_call", value } : { from: "gpt", value: text }];
  },
  results: (calls) => [{ from: "observation", value: calls.map(({ output }) => output).join("\n") }],
};

const atif: Dialect = {
  say: (source, message) => ({ source, message }),
  reply: ({ text = "", reasoning, calls, pending }) => [
    {
      source: "agent",
      message: text,
      reasoning_content: reasoning,
      tool_calls: nonEmpty(
        calls.map(({ id, tool, input }) => ({ tool_call_id: id, function_name: tool, arguments: input })),
      ),
      observation:
        pending || calls.length === 0
          ? undefined
          : { results: calls.map(({ id, output }) => ({ source_call_id: id, content: output })) },
    },
  ],
  results: () => [],
  finish: (steps) => steps.map((step, index) => ({ step_id: index + 1, ...step })),
};

const uiOutcome = ({ output, error }: Call) =>
  error ? { state: "output-error", errorText: output } : { state: "output-available", output };

const aiSdkUi: Dialect = {
  say: (role, text) => ({ role, parts: [textBlock(text)] }),
  reply: ({ text, reasoning, calls, pending }) => [
    {
      role: "assistant",
      parts: [
        { type: "step-start" },
        ...when(reasoning, {
          type: "reasoning",
          text: reasoning,
          providerMetadata: { anthropic: { signature: "c2ln" } },
        }),
        ...when(text, textBlock(text)),
        ...calls.map((call) => ({
          type: `tool-${call.tool}`,
          toolCallId: call.id,
          input: call.input,
          ...(pending ? { state: "input-available" } : uiOutcome(call)),
        })),
      ],
    },
  ],
  results: () => [],
  // One message holds all the steps of a tool loop.
  finish(steps) {
    const messages: Json[] = [];
    for (const step of steps) {
      const last = messages.at(-1);
      if (last?.role === "assistant" && step.role === "assistant") last.parts = [last.parts, step.parts].flat();
      else messages.push({ id: `m${messages.length}`, ...step });
    }
    return messages;
  },
};

const pydanticAi: Dialect = {
  say: (role, content) => ({ parts: [{ content, part_kind: `${role}-prompt` }], kind: "request" }),
  reply: ({ text, reasoning, calls, noise }) => [
    {
      parts: [
        ...when(reasoning, {
          content: reasoning,
          signature: "c2ln",
          provider_name: "anthropic",
          part_kind: "thinking",
        }),
        ...when(text, { content: text, part_kind: "text" }),
        ...calls.map(({ id, tool, input }) => ({
          tool_name: tool,
          args: noise ? input : JSON.stringify(input),
          tool_call_id: id,
          part_kind: "tool-call",
        })),
      ],
      kind: "response",
    },
  ],
  results: (calls) => [
    {
      parts: calls.map(({ id, tool, output, error, image }) => ({
        tool_name: tool,
        content: image && !error ? [output, { data: PNG, media_type: "image/png", kind: "binary" }] : output,
        tool_call_id: id,
        part_kind: error ? "retry-prompt" : "tool-return",
      })),
      kind: "request",
    },
  ],
};

const agentFramework: Dialect = {
  say: (role, text) => ({ type: "message", role, contents: [textBlock(text)] }),
  reply: ({ text, reasoning, calls }) => [
    {
      type: "message",
      role: "assistant",
      contents: [
        ...when(reasoning, { type: "text_reasoning", text: reasoning, protected_data: "c2ln" }),
        ...when(text, textBlock(text)),
        ...calls.map(({ id, tool, input }) => ({
          type: "function_call",
          call_id: id,
          name: tool,
          arguments: JSON.stringify(input),
        })),
      ],
    },
  ],
  results: (calls) => [
    {
      type: "message",
      role: "tool",
      contents: calls.map(({ id, output, image }) => ({
        type: "function_result",
        call_id: id,
        result: output,
        items: [textBlock(output), ...when(image, { type: "data", uri: `data:image/png;base64,${PNG}` })],
      })),
    },
  ],
};

function toolCallMetadata({ id, tool }: Call, reply: Reply): Json {
  const [message] = openaiChat.reply({ ...reply, reasoning: undefined });
  const model_response = { id: `response-${reply.calls[0]?.id}`, choices: [{ message }] };
  return { function_name: tool, tool_call_id: id, model_response };
}

/** Each call is run before the next, and every event repeats the whole reply. */
const openhands: Dialect = {
  say: (role, content) => ({
    source: role === "user" ? role : "agent",
    action: role === "system" ? role : "message",
    args: { content },
  }),
  reply: (reply) =>
    reply.calls.length === 0
      ? [openhands.say("assistant", reply.text ?? "")]
      : reply.calls.flatMap((call) => {
          const shared = { source: "agent", tool_call_metadata: toolCallMetadata(call, reply) };
          const observation = {
            ...shared,
            observation: call.error ? "error" : "run",
            content: call.output,
            extras: {},
          };
          return [{ ...shared, action: "run", args: call.input }, ...when(!reply.pending, observation)];
        }),
  results: () => [],
  finish: (events) => events.map((event, id) => ({ id, ...event })),
};

export const DIALECTS: Record<string, Dialect> = {
  "openai-chat": openaiChat,
  "openai-responses": responses,
  anthropic,
  gemini,
  bedrock,
  "ai-sdk": aiSdk,
  langchain,
  generic,
  sharegpt,
  atif,
  "ai-sdk-ui": aiSdkUi,
  "pydantic-ai": pydanticAi,
  "agent-framework": agentFramework,
  openhands,
};
