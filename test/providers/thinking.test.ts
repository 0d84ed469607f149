import fc from "fast-check";
import { expect, test } from "vitest";
import { ContextWindowStrategy, compact, createCompactor } from "../../src/index.js";
import { factsOf } from "../../src/tables/models.js";
import { type Entry, runs, toolLoop } from "../support/conversation.js";
import type { Json } from "../support/dialects.js";
import { toJsonl } from "../support/files.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";
import { afterEachCut, assistant, blocksOf, cut, LOG, text, user } from "./support.js";

const thoughtsIn = (value: unknown) => [...new Set(JSON.stringify(value).match(/(?<=thought )\d/g))].join("");
const prune = { keepLast: 2 };

test.each([
  ["claude-3-7-sonnet-20250219", false],
  ["claude-sonnet-4-20250514", false],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", false],
  ["claude-opus-4-1@20250805", false],
  ["anthropic/claude-4.5-sonnet", false],
  ["claude-opus-4-8[1m]", false],
  ["claude-fable-5", false],
  ["claude-opus-5-20260301", false],
  ["deepseek-v4-pro", false],
  ["claude-fable-5-1", true],
  ["anthropic/claude-haiku-5.5", true],
  ["claude-sonnet-7", true],
  ["claude-mythos-preview", undefined],
  ["sonnet", undefined],
])("whether %s binds thinking is %s", (model, binds) => {
  expect(factsOf(model).bindsThinking).toBe(binds);
});

test.each(["anthropic", "bedrock", "ai-sdk", "langchain", "claude-code", "pi"])(
  "in %s, thinking after an edit goes only where the model binds it",
  async (format) => {
    const input = toJsonl(render(format, toolLoop(3)));
    expect(thoughtsIn((await keepsPromises(input, { prune, model: "claude-opus-4-6" })).output)).toBe("012");
    const { output, report } = await keepsPromises(input, { prune, model: "claude-opus-5-5" });
    expect([thoughtsIn(output), report.notes[0]]).toEqual(["0", expect.stringContaining("this model rejects")]);
  },
);

const loop = render("anthropic", toolLoop(3));

test.each<[string, Json, string]>([
  ["Bedrock's modelId", { modelId: "us.anthropic.claude-sonnet-4-5-20250929-v1:0" }, "012"],
  ["a thinking budget, for an unknown model", { model: "ours", thinking: { type: "enabled" } }, "012"],
  ["no model", {}, "0"],
])("a request is judged by %s", async (_, request, expected) => {
  const { output } = await keepsPromises(toJsonl([{ ...request, messages: loop }]), { prune });
  expect(thoughtsIn(output)).toBe(expected);
});

test("the blocks of a model that binds them go, even if an older model spoke last", async () => {
  const named = loop.map((message, index) =>
    message.role === "assistant" ? { ...message, model: index < 4 ? "claude-opus-5-5" : "claude-opus-4-6" } : message,
  );
  expect(thoughtsIn(await cut(named, { prune }))).toBe("02");
  expect(thoughtsIn(await cut(named, { prune, model: "claude-opus-4-6" }))).toBe("012");
});

test("only an unknown model is warned of an open turn that lost thinking", async () => {
  const warningsFor = async (model?: string) =>
    (await compact(loop.slice(0, -1), { prune, model, backend: null })).report.warnings;
  expect(await warningsFor()).toEqual([expect.stringContaining("--model")]);
  expect(await warningsFor("claude-opus-5-5")).toEqual([]);
});

const endsTurn = (message: Json) =>
  message.role === "user" && blocksOf(message).some((block) => block.type !== "tool_result" && !block.toolResult);

const steps = fc.array(fc.record({ speaks: fc.boolean(), thinks: fc.boolean(), asks: fc.nat(4) }), {
  minLength: 2,
  maxLength: 6,
});
const openTurns = fc.tuple(fc.boolean(), steps).map(([isSecond, steps]): Entry[] => [
  ...(isSecond ? toolLoop(2) : []),
  { kind: "prompt", text: "Go on." },
  ...steps.map(
    ({ speaks, thinks, asks }, index): Entry => ({
      kind: "reply",
      text: speaks ? `Step ${index}.` : undefined,
      reasoning: thinks || index === 0 ? `thought ${index}` : undefined,
      calls: [{ id: `open${index}`, tool: asks ? "shell" : "ask_user", input: {}, output: LOG }],
    }),
  ),
]);

test.each(["anthropic", "bedrock", "ai-sdk"])("in %s, the open turn begins with thinking after any cut", (format) => {
  const property = fc.asyncProperty(openTurns, (entries) =>
    afterEachCut(render(format, entries), { model: "claude-sonnet-4-5" }, (output) => {
      const [first] = blocksOf(output[output.findLastIndex(endsTurn) + 1] ?? {});
      expect(JSON.stringify(first)).toContain("thought 0");
    }),
  );
  return fc.assert(property, runs(8));
});

test.each([{ model: "deepseek-v4-pro" }, { provider: "deepseek" as const }])(
  "with %o, every reply that stays has its reasoning",
  async (options) => {
    const turn = (index: number): Json[] => {
      const call = { id: `c${index}`, type: "function", function: { name: "read_log", arguments: "{}" } };
      return [
        { role: "user", content: `Part ${index}.` },
        { role: "assistant", content: "Looking.", reasoning_content: "Read it first.", tool_calls: [call] },
        { role: "tool", tool_call_id: call.id, content: LOG },
        { role: "assistant", content: "Done.", reasoning_content: "It is settled." },
      ];
    };
    await afterEachCut([0, 1, 2, 3, 4].flatMap(turn), options, (output) =>
      expect(output.filter(({ role, reasoning_content }) => role === "assistant" && !reasoning_content)).toEqual([]),
    );
    expect(thoughtsIn(await cut(loop, { ...options, preset: "aggressive", prune }))).toBe("012");
  },
);

test.each([
  ["Claude's", "claude-opus-5-5", {}, "0"],
  ["an older Claude's", "claude-opus-4-6", {}, "012"],
  ["OpenAI's", undefined, { signature: "rs_1" }, "012"],
  ["Gemini's", "gemini-3-pro", {}, "012"],
])("in an Inspect log, %s reasoning is told apart", async (_, model, fields, expected) => {
  const reply = (index: number): Json[] => [
    {
      ...assistant({ type: "reasoning", reasoning: "c2ln", summary: `thought ${index}`, redacted: true, ...fields }),
      model,
      tool_calls: [{ id: `c${index}`, function: "read_log", arguments: {}, type: "function" }],
    },
    { role: "tool", tool_call_id: `c${index}`, content: LOG },
  ];
  expect(thoughtsIn(await cut([user(text("Go.")), ...[0, 1, 2].flatMap(reply)], { prune }))).toBe(expected);
});

test.each([
  ["dropped", {}, { reasoning: "drop" as const }],
  ["invalidated", { providerOptions: { anthropic: { signature: "c2ln" } } }, { window: { maxMessages: 3 } }],
])("%s reasoning takes its files with it", async (_, signed, options) => {
  const file = { type: "reasoning-file", mediaType: "image/png", data: "aGVsbG8=" };
  const turn = [user(text("Draw.")), assistant({ type: "reasoning", text: "A plan.", ...signed }, file, text("Here."))];
  const output = await cut([...turn, ...turn, user(text("Thanks."))], options);
  expect(output.at(-2)).toEqual(assistant(text("Here.")));
});

test("the window strategy takes the model too", () => {
  const apply = (model?: string) => thoughtsIn(new ContextWindowStrategy().apply(loop, { maxMessages: 5, model }));
  expect([apply(), apply("claude-opus-4-6")]).toEqual(["", "12"]);
});

test("a loop on an older Claude sends the open turn's thinking first in every request", async () => {
  const options = { model: "claude-sonnet-4-5", fold: true, prune, trigger: 1, budget: 900, backend: null };
  const compactor = createCompactor({ ...options, tokenizer: "estimate" });
  const history = render("anthropic", toolLoop(12)).slice(0, -1);
  for (let end = 3; end <= history.length; end += 2) {
    const { messages } = await compactor.compact(history.slice(0, end));
    const turn = messages.slice(messages.findLastIndex(endsTurn) + 1);
    expect(JSON.stringify(blocksOf(turn[0] ?? {})[0])).toContain("thought 0");
  }
});
