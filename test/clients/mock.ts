import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { type Json, parseRecord } from "./json.js";

// Each run has a network namespace to itself, so a fixed port never clashes.
const PORT = 8400;
export const MOCK_URL = `http://127.0.0.1:${PORT}`;
export const MOCK_KEY = "dummy-key";

function messagesReply({ model }: Json): Json[] {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id: `msg_${randomUUID()}`,
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage,
  };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "ok" } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn", stop_sequence: null }, usage },
    { type: "message_stop" },
  ];
}

function responsesReply(): Json[] {
  const item = { type: "message", role: "assistant", content: [{ type: "output_text", text: "ok" }] };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  return [
    { type: "response.created", response: { id: "resp_check" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "resp_check", usage } },
  ];
}

function geminiReply(): Json[] {
  const candidates = [{ content: { role: "model", parts: [{ text: "ok" }] }, finishReason: "STOP" }];
  return [{ candidates, usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 } }];
}

/** By the end of the path, since Gemini's names the model. */
const REPLIES = [
  ["/v1/messages", messagesReply],
  ["/v1/responses", responsesReply],
  [":streamGenerateContent", geminiReply],
  [":generateContent", geminiReply],
] as const;

/** Answers "ok", unless a `model` answers in its place. The list fills as requests arrive. */
export async function startMock(model?: (body: Json) => Json[]): Promise<Json[]> {
  const requests: Json[] = [];
  const server = createServer(async (request, response) => {
    const body = parseRecord(await text(request));
    const { pathname } = new URL(request.url ?? "/", MOCK_URL);
    const [route, reply] = REPLIES.find(([end]) => pathname.endsWith(end)) ?? [];
    if (!reply || request.method !== "POST") {
      response.writeHead(404, { connection: "close" }).end("{}");
      return;
    }
    requests.push(body);
    if (route === ":generateContent") {
      response
        .writeHead(200, { "content-type": "application/json", connection: "close" })
        .end(JSON.stringify(reply(body)[0]));
      return;
    }
    const events = (model ?? reply)(body).map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    response.writeHead(200, { "content-type": "text/event-stream", connection: "close" }).end(events.join(""));
  });
  await once(server.listen(PORT, "127.0.0.1").unref(), "listening");
  return requests;
}
