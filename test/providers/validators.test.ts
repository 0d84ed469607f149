import { protocol } from "@openai/agents";
import { convertToModelMessages, modelMessageSchema, tool, validateUIMessages } from "ai";
import { expect, test } from "vitest";
import * as z from "zod";
import { repair } from "../../src/index.js";
import { toolLoop } from "../support/conversation.js";
import type { Json } from "../support/dialects.js";
import { render } from "../support/render.js";
import { afterEachCut, cut, LOG, text } from "./support.js";

const uiMessages = (...outputs: unknown[]): Json[] => [
  { id: "m1", role: "user", parts: [text("Go.")] },
  {
    id: "m2",
    role: "assistant",
    parts: [
      ...outputs.flatMap((output, index) => [
        { type: "step-start" },
        { type: "tool-read", toolCallId: `c${index}`, state: "output-available", input: {}, output },
      ]),
      { type: "step-start" },
      text("Done."),
    ],
  },
];

const row = z.strictObject({ id: z.int(), state: z.enum(["open", "closed"]), title: z.string() });
const rows = Array.from({ length: 80 }, (_, id) => ({ id, state: "open", title: `Disk ${id} is full` }));

test.each<[string, z.ZodType, unknown, boolean]>([
  [
    "an object",
    z.strictObject({ path: z.string().regex(/^\w+\.log$/), out: z.string(), err: z.string() }),
    { path: "a.log", out: LOG, err: LOG },
    true,
  ],
  [
    "a short list",
    z.array(z.strictObject({ url: z.url(), body: z.string() })).length(2),
    Array(2).fill({ url: `https://example.com/${"a".repeat(99)}`, body: LOG }),
    true,
  ],
  ["a long list of short rows", z.strictObject({ rows: z.array(row) }), { rows }, true],
  ["numbers", z.array(z.number()).length(400), Array(400).fill(1.5), false],
  ["an image", z.strictObject({ data: z.base64() }), { data: `iVBORw0K${"AAAA".repeat(400)}` }, false],
  ["a boolean", z.boolean(), true, false],
])("a UI message's output that is %s still fits its schema", async (_, outputSchema, output, isCut) => {
  const tools = { read: tool({ inputSchema: z.object({}), outputSchema }) };
  const messages = uiMessages(output, output, output);
  await afterEachCut(messages, {}, async (edited) => {
    const valid = await validateUIMessages({ messages: edited, tools: tools as never });
    modelMessageSchema.array().parse(await convertToModelMessages(valid, { tools }));
  });
  const stubbed = JSON.stringify(await cut(messages, { prune: { tools: { read: 1 } } }));
  expect(stubbed.match(/ moved to /g)?.length ?? 0).toBe(isCut ? 2 : 0);
});

test("a UI message's input still fits its schema once it has been moved", async () => {
  const tools = {
    read: tool({ inputSchema: z.object({ edits: z.array(z.object({ line: z.int(), text: z.string() })) }) }),
  };
  const input = JSON.stringify({ edits: [1, 2].map((line) => ({ line, text: LOG })) });
  const messages = JSON.parse(JSON.stringify(uiMessages(LOG, LOG)).replaceAll('"input":{}', () => `"input":${input}`));
  const edited = await cut(messages, { prune: { keepLast: 1 }, pruneInputs: true });
  expect(JSON.stringify(edited)).toContain('{"line":2,"text":"[ctxwin: same]"}');
  await validateUIMessages({ messages: edited, tools: tools as never });
});

test("a preview in a UI message's output ages to a stub", async () => {
  const evicted = await cut(uiMessages({ size: 1, body: LOG.repeat(9) }, "ok"), { evict: { tokenLimit: 600 } });
  expect(JSON.stringify(evicted)).toContain("--- head ---");
  const [, reply] = await cut(evicted, { prune: { keepLast: 1 } });
  expect(reply?.parts).toContainEqual(
    expect.objectContaining({ output: { size: 1, body: expect.stringMatching(/^\[ctxwin: .*\]$/) } }),
  );
});

test("the AI SDK takes its model messages after any cut", () =>
  afterEachCut(render("ai-sdk", toolLoop(5, { parallel: true })), { model: "gemma-3-27b-it" }, (output) =>
    modelMessageSchema.array().parse(output),
  ));

const prompt = { type: "message", role: "user", content: "Go." };
const answer = {
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text: "Done." }],
};
const done = { status: "completed" };
const PAIRS: [Json, Json][] = [
  ...[
    text(LOG),
    LOG,
    [{ type: "input_text", text: LOG }],
    { type: "image", image: "data:image/png;base64,aGVsbG8=" },
  ].map((output): [Json, Json] => [
    { type: "function_call", name: "read_log", arguments: "{}", ...done },
    { type: "function_call_result", name: "read_log", output, ...done },
  ]),
  [
    { type: "shell_call", action: { commands: [LOG] }, ...done },
    { type: "shell_call_output", output: [{ stdout: LOG, stderr: "", outcome: { type: "exit", exitCode: 0 } }] },
  ],
  [
    { type: "apply_patch_call", operation: { type: "update_file", path: "a.ts", diff: LOG }, ...done },
    { type: "apply_patch_call_output", output: LOG, ...done },
  ],
  [
    { type: "computer_call", action: { type: "screenshot" }, ...done },
    { type: "computer_call_result", output: { type: "computer_screenshot", data: "data:image/png;base64,aGVsbG8=" } },
  ],
];
const itemsOf = (keep: number): Json[] => [
  prompt,
  ...PAIRS.flatMap((pair, index) => pair.slice(0, keep).map((item) => ({ ...item, callId: `c${index}` }))),
  ...[answer, prompt, answer],
];

test.each([{}, { model: "gemma-3-27b-it" }])("with %o, the Agents SDK takes its items after any cut", (options) =>
  afterEachCut(itemsOf(2), options, (output) => protocol.ModelItem.array().parse(output)),
);

test("the Agents SDK takes the results that repair adds", async () => {
  const { messages } = await repair(itemsOf(1), { backend: null });
  expect(protocol.ModelItem.array().parse(messages)).toHaveLength(itemsOf(2).length);
});
