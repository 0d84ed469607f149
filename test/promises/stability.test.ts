import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryBackend } from "../../src/library/backends.js";
import { compact } from "../../src/library/compact.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { type Call, conversations, type Entry, runs } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { messagesIn, parseRecords } from "../support/oracle.js";
import { policies } from "../support/policies.js";
import { render } from "../support/render.js";

// Passes disturb each other only in rare combinations. In memory, many more cases fit than through files.

async function expectSettled(format: string, entries: Entry[], policy: PolicyOptions): Promise<void> {
  const options = { ...policy, format, backend: new MemoryBackend() };
  const first = await compact(messagesIn(parseRecords(toJsonl(render(format, entries)))), options).catch(
    (error: Error) => {
      expect(error.message).toContain("cannot fit the budget");
    },
  );
  if (!first) return;
  const { report } = await compact(first.messages, options);
  expect([report.passes, report.before]).toEqual([[], first.report.after]);
}

test.each(FORMAT_NAMES)("%s: a second run finds the reported size and nothing to do", (format) =>
  fc.assert(
    fc.asyncProperty(conversations, policies, (entries, policy) => expectSettled(format, entries, policy)),
    runs(100),
  ),
);

const prompt: Entry = { kind: "prompt", text: "go" };
const done: Entry = { kind: "reply", text: "done", calls: [] };
const call = (id: string, tool = "read", output = "o".repeat(90)): Call => ({ id, tool, input: {}, output });
const reply = (calls: Call[], more: { reasoning?: string; aside?: string } = {}): Entry => ({
  kind: "reply",
  calls,
  ...more,
});
const removing = (tool: string) => ({ tools: { [tool]: { keepLast: 0, mode: "remove" as const } } });

test.each<[string, string, Entry[], PolicyOptions]>([
  [
    "a result under minChars that is evicted",
    "openai-chat",
    [reply([call("a")])],
    { prune: { keepLast: 0, minChars: 100, mode: "remove" }, evict: { tokenLimit: 10 } },
  ],
  [
    "a pointer under minChars",
    "openai-chat",
    [reply([call("a", "read", "o".repeat(400))])],
    { prune: { keepLast: 0, minChars: 500 }, evict: { tokenLimit: 10 } },
  ],
  [
    "a window that opens on words left by a removal",
    "anthropic",
    [reply([call("a")]), reply([call("b")], { aside: "more" })],
    { prune: removing("read"), window: { maxMessages: 2 } },
  ],
  [
    "a signed call that cannot go, under a step",
    "gemini",
    [reply([call("a"), call("b", "shell")], { reasoning: "hm" }), reply([call("c")]), reply([call("d")])],
    { prune: removing("read"), step: 2 },
  ],
  [
    "a summary before a forked step that loses its first call",
    "claude-code",
    [reply([call("a", "browse")]), reply([call("b"), call("c", "shell")])],
    { prune: { tools: { ...removing("read").tools, ...removing("browse").tools } } },
  ],
  [
    "reasoning that was kept for a call that folds",
    "openai-chat",
    [{ kind: "reply", text: "so", reasoning: "hm", calls: [call("a", "read", "o".repeat(900))] }],
    { preset: "aggressive", prune: { keepLast: 0, minChars: 1000 }, fold: true },
  ],
  [
    "a fold inside a stored tool loop, under a window",
    "ai-sdk-ui",
    [reply([call("a", "read", "o".repeat(900)), call("b", "shell")]), reply([call("c", "read", "")])],
    { preset: "none", prune: { tools: { read: 1 } }, window: { maxMessages: 4 }, fold: true },
  ],
  [
    "a budget's cut between steps",
    "openai-chat",
    ["a", "b", "c", "d", "e"].map((id) => reply([call(id, "read", "ok")])),
    { prune: { tools: { read: 0 } }, step: 4, budget: 15, tokenizer: "estimate" },
  ],
])("%s", (_, format, steps, policy) => expectSettled(format, [prompt, ...steps, done], policy));
