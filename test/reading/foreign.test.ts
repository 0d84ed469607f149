import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { toDocument } from "../support/layouts.js";
import { once, say, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const text = (words: string) => [{ type: "text", text: words }];
const span = { trace_id: "t", span_id: "s", attributes: { "gen_ai.operation.name": "chat" } };
const chained = (sessionId: string, message: object) => ({
  uuid: "1",
  parentUuid: null,
  type: "user",
  sessionId,
  message,
});

const LINES: [string, object][] = [
  ["Factory Droid", { type: "session_start", title: "x" }],
  ["Qwen Code", chained("s", { role: "user", parts: [{ text: "go" }] })],
  ["iFlow", chained("session-11111111-2222-4333-8444-555555555555", user("go"))],
  ["Copilot CLI", { type: "session.start", data: { sessionId: "s" } }],
  ["Cursor transcript", { role: "user", message: { content: text("go") } }],
  ["Windsurf", { status: "done", type: "user_input", user_input: { user_response: "go" } }],
  ["DeepSeek Harness", { type: "session", version: 0, id: "s", createdAt: 1, cwd: "/", delegationDepth: 0 }],
  ["Semantic Kernel", { Role: { Label: "user" }, Items: [{ $type: "TextContent", Text: "go" }] }],
  ["smolagents", { intermediate_steps: [user("go"), { role: "tool-call", content: text("Calling tools:") }] }],
  ["codex exec, which ctxwin does not support. Name its rollout", { type: "thread.started", thread_id: "t" }],
];
const VALUES: [string, object][] = [
  [
    "Amp",
    { v: 1, id: "T-1", messages: [{ role: "user", content: [{ type: "tool_result", toolUseID: "a", run: {} }] }] },
  ],
  ["Cursor conversation", { bubbles: [{ type: 1, text: "go" }] }],
  ["VS Code", { responderUsername: "GitHub Copilot", requests: [] }],
  ["VS Code", { kind: 0, v: { responderUsername: "GitHub Copilot", requests: [] } }],
  ["ADK eval set", { eval_set_id: "e", eval_cases: [] }],
  ["Continue", { history: [{ message: user("go") }, { message: say(""), toolCallStates: [] }] }],
  ["ChatGPT", { mapping: { a: { message: null } }, current_node: "a" }],
  ["claude.ai", { chat_messages: [{ sender: "human", text: "go" }] }],
  ["api_conversation_history.json", { ts: 1, type: "say", say: "text", text: "go" }],
  ["LangSmith", { run_type: "llm", trace_id: "t", inputs: { messages: [user("go"), say("hi")] } }],
  ["LLaMA-Factory", { messages: [{ role: "user", content: [{ type: "text", value: "go" }] }] }],
  ["fromjson", { id: 1, messages: JSON.stringify([user("go"), say("hi")]) }],
  ["Langfuse", { observations: [{ traceId: "t", input: [user("go"), say("hi")] }] }],
  ["OpenTelemetry", span],
  ["OpenTelemetry", { resourceSpans: [{ scopeSpans: [{ spans: [{ attributes: [{ key: "gen_ai.system" }] }] }] }] }],
];

async function expectRefusal(file: string, name: string): Promise<void> {
  const { report } = await once("compact", file);
  expect(report).toMatchObject({ status: "failed", error: expect.stringContaining(name) });
}

test.each(LINES)("refuses by name: %s", (name, record) => expectRefusal(toJsonl([record, record]), name));

test.each(VALUES)("refuses by name, as lines, a document or an array: %s", async (name, value) => {
  for (const file of [toJsonl([value, value]), toDocument(value), toDocument([value]), JSON.stringify([value])])
    await expectRefusal(file, name);
});

test("a refusal is one line with a next step, and changes nothing", () => {
  new Workdir({ "spans.json": toDocument([span]) }).refuses("compact spans.json --in-place", /Export the messages/);
});

test("messages that only carry a trace's ids are read", async () => {
  const lines = [user("go"), say("hi")].map((message) => ({ ...message, trace_id: "t", span_id: "s" }));
  expect((await once("compact", toJsonl(lines))).report.status).toBe("ok");
});

test("--messages-at reads a list inside a file that is refused without it", async () => {
  const trace = toDocument({ observations: [{ traceId: "t", input: [user("go"), say("hi")] }] });
  const { report } = await once("compact", trace, { policy: { messagesAt: "observations[].input" } });
  expect([report.status, report.before.messages]).toEqual(["ok", 2]);
});
