import { expect, test } from "vitest";
import { validate } from "../../src/index.js";

const ANTHROPIC = [
  { type: "tool_use", id: "a", name: "ls", input: {} },
  { type: "tool_result", tool_use_id: "a", content: "1" },
];
const BEDROCK = [
  { toolUse: { toolUseId: "a", name: "ls", input: {} } },
  { toolResult: { toolUseId: "a", content: [{ text: "1" }] } },
];

test.each([
  ["anthropic", { role: "user", content: [ANTHROPIC[0]] }, "a user message holds a tool call"],
  ["anthropic", { role: "assistant", content: [ANTHROPIC[1]] }, "an assistant message holds a tool result"],
  ["bedrock", { role: "user", content: [BEDROCK[0]] }, "a user message holds a tool call"],
  ["bedrock", { role: "assistant", content: [BEDROCK[1]] }, "an assistant message holds a tool result"],
  ["generic", { role: "tool", toolCallId: "a", content: "1" }, 'its "toolCallId" is not inside "toolResults"'],
])("%s: %j is malformed", (format, message, cause) => {
  expect(validate([message], { format })).toMatchObject([
    { rule: "malformed-message", line: 1, message: expect.stringContaining(cause) },
  ]);
});
