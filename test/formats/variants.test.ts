import { expect, test } from "vitest";
import { compact, LargeResultEvictionInterceptor, MemoryBackend, validate } from "../../src/index.js";
import { exchange, PROMPT } from "../support/workdir.js";

// Shapes that lie just outside a format's own.

const DONE = { role: "assistant", content: "Done." };
const LONG = "a line of output\n".repeat(40);
const pruneAll = (backend = new MemoryBackend()) => ({ prune: { keepLast: 0 }, backend });

test("Ollama's calls, which have no ids, pair by name", async () => {
  const call = { role: "assistant", content: "", tool_calls: [{ function: { name: "ls", arguments: { path: "." } } }] };
  const history = [PROMPT, call, { role: "tool", tool_name: "ls", content: LONG }, DONE];
  expect(validate(history)).toEqual([]);
  expect((await compact(history, pruneAll())).messages[2].content).toMatch(/^\[ctxwin: 40 lines moved/);
  expect(validate([PROMPT, call, PROMPT]).map(({ rule }) => rule)).toEqual(["unanswered-call"]);
});

test("a gateway's signed thinking goes after an edit, and its plain reasoning stays", async () => {
  const thinking_blocks = [{ type: "thinking", thinking: "Hmm.", signature: "c2ln" }];
  const history = [PROMPT, ...exchange("a", LONG), { ...DONE, reasoning: "Hmm.", thinking_blocks }];
  expect((await compact(history, pruneAll())).messages.at(-1)).toEqual({ ...DONE, reasoning: "Hmm." });
});

test("a spoken reply is not an empty message", () => {
  expect(validate([PROMPT, { role: "assistant", content: null, audio: { id: "audio_1" } }])).toEqual([]);
});

test.each([
  [{ role: "assistant", content: "Hi.", toolInvocations: [{ toolCallId: "a" }] }, "toolInvocations"],
  [{ role: "assistant", content: [{ type: "toolCall", id: "a", name: "ls" }] }, "toolCall"],
])("calls in an unknown shape are refused, not passed unchecked", (message, name) => {
  expect(() => validate([PROMPT, message])).toThrow(`its messages hold "${name}"`);
});

test.each([
  { url: "/reports/q3", format: "markdown", body: LONG },
  { url: "data:image/png;base64,AAAA", body: LONG },
  { data: "abcd", mimeType: "image/png", body: LONG },
])("a tool's own JSON is spilled whole, whatever its keys", async (item) => {
  const backend = new MemoryBackend();
  const [call, result] = exchange("a", "");
  const { report } = await compact([PROMPT, call, { ...result, content: [item] }, DONE], pruneAll(backend));
  expect(report.spills.map((pointer) => JSON.parse(backend.read(pointer) ?? ""))).toEqual([item]);
});

test("a result that is not JSON passes through the interceptor", async () => {
  const row: Record<string, unknown> = { id: 1n };
  row.self = row;
  expect(await LargeResultEvictionInterceptor.builder().build().intercept({ toolName: "sql", content: row })).toBe(row);
});
