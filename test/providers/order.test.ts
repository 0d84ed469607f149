import fc from "fast-check";
import { expect, test } from "vitest";
import { repair } from "../../src/index.js";
import { factsOf } from "../../src/tables/models.js";
import { type Entry, runs, toolLoop } from "../support/conversation.js";
import type { Json } from "../support/dialects.js";
import { toJsonl } from "../support/files.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";
import { afterEachCut, assistant, blocksOf, cut, LOG, result, step, text, use, user } from "./support.js";

const model = "claude-opus-4-8";

test("only results come between a server tool's call and its result", () => {
  const messages = [
    user(text("Go.")),
    ...step("a"),
    assistant({ type: "server_tool_use", id: "s", name: "code_execution", input: {} }, use("b")),
    user(result("b")),
    ...step("c"),
    assistant({ type: "code_execution_tool_result", tool_use_id: "s", content: [] }, use("d")),
    user(result("d")),
    ...step("e"),
    assistant(text("Done.")),
  ];
  return afterEachCut(messages, { model }, (output) => {
    const kinds = output.flatMap((message) => blocksOf(message).map(({ type }) => `${message.role}:${type}`));
    const [call, answer] = ["server_tool_use", "code_execution_tool_result"].map((type) =>
      kinds.indexOf(`assistant:${type}`),
    );
    expect(call === -1).toBe(answer === -1);
    expect(kinds.slice(call, answer)).not.toContain("user:text");
  });
});

test("system messages stay between a user turn and a reply", () => {
  const system = (content: string) => ({ role: "system", content });
  const messages = [
    user(text("Go.")),
    system("Ask first."),
    system("Be brief."),
    ...step("a"),
    system("Use the archive."),
    ...step("b"),
    assistant(text("Done.")),
    user(text("Next.")),
    system("Be quick."),
    ...step("c"),
    assistant(text("Done.")),
    user(text("Thanks.")),
  ];
  return afterEachCut(messages, { model }, (output) => {
    const roles = output.map(({ role }) => role).join(" ");
    expect(roles.match(/system/g)).toHaveLength(4);
    expect(roles).not.toMatch(/^system|assistant system|system user/);
  });
});

const CACHE_POINT = { cachePoint: { type: "default" } };
const converse = (id: string, ...more: unknown[]) => [
  assistant({ toolUse: { toolUseId: id, name: "read_log", input: {} } }),
  user({ toolResult: { toolUseId: id, content: [{ text: LOG }] } }, ...more),
];

test("a cache point keeps the block before it", async () => {
  const messages = [user({ text: "Go." }), ...converse("a", CACHE_POINT), ...converse("b"), ...converse("c")];
  await afterEachCut(messages, {}, (output) =>
    expect(output.map((each) => blocksOf(each)[0])).not.toContainEqual(CACHE_POINT),
  );
  expect(JSON.stringify(await cut(messages, { fold: true, prune: { keepLast: 1 } }))).toContain("cachePoint");
});

test("a cache point goes with a block that repair drops", async () => {
  const messages = [user({ text: " " }, CACHE_POINT, { text: "Go." }), ...converse("a")];
  expect((await repair(messages, { backend: null })).messages[0]).toEqual(user({ text: "Go." }));
});

test.each([
  ["mistralai/devstral-small-2505", true],
  ["Ministral-3-8B-Instruct-2512", true],
  ["mixtral:8x7b", true],
  ["google/gemma-3-27b-it", true],
  ["mistral-large-latest", undefined],
  ["codestral-2508", undefined],
])("whether %s has a template that takes turns is %s", (name, expected) => {
  expect(factsOf(name).takesTurns).toBe(expected);
});

test("a chat template's sides alternate after any cut", () => {
  const turns = fc.array(fc.array(fc.boolean(), { maxLength: 3 }), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(turns, (shapes) => {
    const entries = shapes.flatMap((steps, turn): Entry[] => [
      { kind: "prompt", text: `Part ${turn}.` },
      ...steps.map((speaks, index): Entry => {
        const calls = [{ id: `Ab3dE6g${turn}${index}`, tool: "shell", input: {}, output: LOG }];
        return { kind: "reply", text: speaks ? "Looking." : undefined, calls };
      }),
      { kind: "reply", text: "Done.", calls: [] },
    ]);
    return afterEachCut(render("openai-chat", entries), { model: "mistralai/Devstral-Small-2-24B" }, (output) => {
      const counted = output.filter(({ role, tool_calls }: Json) => role !== "tool" && !tool_calls);
      expect(counted.map(({ role }) => `${role} `).join("")).toMatch(/^(?:user assistant )+$/);
    });
  });
  return fc.assert(property, runs(10));
});

test("an ATIF step keeps its message key", async () => {
  const tool_calls = [{ tool_call_id: "a", function_name: "read_log", arguments: {} }];
  const steps = [
    { step_id: 1, source: "user", message: "Go." },
    {
      step_id: 2,
      source: "agent",
      message: "\n",
      tool_calls,
      observation: { results: [{ source_call_id: "a", content: LOG }] },
    },
  ];
  expect((await repair(steps, { backend: null })).messages[1]).toEqual({ ...steps[1], message: "" });
});

test.each(["pi", "opencode", "codex"])("a session of %s gets notes from the assistant's side", async (format) => {
  const policy = { model: "google/gemma-3-27b-it", fold: true, prune: { keepLast: 1 } };
  const { output = "" } = await keepsPromises(toJsonl(render(format, toolLoop(4))), policy);
  const speakers = output.split("[ctxwin: ").map((before) => before.match(/(?<="role":")\w+/g)?.at(-1));
  expect(speakers.slice(0, 2)).toEqual(["assistant", "user"]);
});
