import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { checkOptions } from "../../src/policy/schema.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { conversations, type Entry, runs, toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { idsOf, parseRecords } from "../support/oracle.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";
import { once, say, step, user } from "../support/sketch.js";

const fit = (text: string, budget: number, policy: PolicyOptions = {}) =>
  once("compact", text, {
    policy: { budget, tokenizer: "estimate", provider: "openai", ...policy },
    pointerPrefix: "store/",
  });

test.each(FORMAT_NAMES)("%s: a budget is met, or the smallest size is named and can be reached", async (format) => {
  const property = fc.asyncProperty(conversations, fc.integer({ min: 1, max: 400 }), async (entries, budget) => {
    const text = toJsonl(render(format, entries));
    const { report } = await fit(text, budget);
    if (report.status === "ok") return void expect(report.after.tokens).toBeLessThanOrEqual(budget);
    const smallest = Number(/reach is (\d+)/.exec(report.findings.at(-1)?.message ?? "")?.[1]);
    expect(smallest).toBeGreaterThan(budget);
    expect((await fit(text, smallest)).report).toMatchObject({ status: "ok", after: { tokens: smallest } });
    expect((await fit(text, smallest - 1)).report.status).toBe("invalid");
  });
  await fc.assert(property, runs(10));
});

describe.each(["openai-chat", "anthropic", "claude-code", "codex"])("%s", (format) => {
  const text = toJsonl(render(format, toolLoop(5)));
  const left = (output: string, pattern: RegExp) => [...new Set(output.match(pattern))].join("");

  // Each budget is one token under the last size, so each output is one step on, and undoing that step overshoots.
  test("takes one step at a time, gentlest and oldest first", async () => {
    const states: string[] = [];
    for (
      let { report, output } = await fit(text, 1e6);
      report.status === "ok";
      { report, output } = await fit(text, report.after.tokens - 1)
    ) {
      const ids = idsOf(parseRecords(output), "call").join("").replaceAll("c", "");
      states.push([left(output, /\d(?= output)/g), left(output, /\d(?= input)/g), ids].join("/"));
      expect(output).toContain("Fix the bug.");
      if (format === "openai-chat")
        expect((await fit(text, report.after.tokens)).output, "a budget that is met exactly").toBe(output);
      if (ids !== "01234") expect(output).not.toContain("thought");
    }
    expect([...new Set(states)]).toEqual([
      ...["01234", "1234", "234"].map((results) => `${results}/01234/01234`),
      ...["1234", "234"].map((inputs) => `234/${inputs}/01234`),
      // The old rounds fold before the newest three are touched.
      ...["234", "34", "4", ""].map((results) => `${results}/234/234`),
      ...["34", "4", ""].map((inputs) => `/${inputs}/234`),
      ...["34", "4", ""].map((calls) => `//${calls}`),
    ]);
  });

  test("keeps the promises with the exact tokenizer", async () => {
    const { report } = await keepsPromises(text, { budget: 900 });
    expect([report.before.tokens > 900, report.after.tokens <= 900]).toEqual([true, true]);
  });
});

test("the system prompt and tools of a request count", async () => {
  const text = toJsonl([{ system: "s".repeat(400), messages: [user("1234"), say("1234")] }]);
  expect((await fit(text, 102)).output).toBe(text);
  expect((await fit(text, 101)).report.findings).toMatchObject([
    { rule: "over-budget", message: expect.stringContaining("reach is 102") },
  ]);
});

test("a short reply stays where the note in its place would be longer", async () => {
  const turn = (text: string): Entry[] => [
    { kind: "prompt", text },
    { kind: "reply", text: "ok", calls: [] },
  ];
  const { report } = await fit(toJsonl(render("bedrock", [...turn("one"), ...turn("two")])), 1);
  expect(report.findings).toMatchObject([{ message: expect.stringMatching(/reach is 4$/) }]);
});

describe("after the last cut", () => {
  const sizes = [400, 400, 8000, 10, 10, 10];
  const text = toJsonl([user("go"), ...sizes.flatMap((size, id) => step(`c${id}`, `${id}`.repeat(size))), say("ok")]);

  test("what fits in the room that it freed is put back", async () => {
    const { output, report } = await fit(text, 1000);
    expect(["0", "1", "2"].map((digit) => output.includes(digit.repeat(400)))).toEqual([false, true, false]);
    expect(report.passes).toMatchObject([{ name: "prune", edits: 2 }]);
  });

  test("a share is of the conversation's present tokens", async () => {
    const { report, output } = await once("compact", text, { policy: { budget: "50%", tokenizer: "estimate" } });
    const inTokens = { budget: Math.floor(report.before.tokens / 2), tokenizer: "estimate" } as const;
    expect(output).toBe((await once("compact", text, { policy: inTokens })).output);
    expect(output).not.toBe(text);
  });
});

test.each(["0%", "101%", "%", "-5%"])("a budget of %s is refused", (budget) => {
  expect(() => checkOptions({ budget })).toThrow("a share up to 100%");
});

test("a result that the model has not seen becomes a preview only where nothing else will do", async () => {
  const text = toJsonl([user("go"), say("Looking."), user("on"), ...step("a", "line\n".repeat(4000))]);
  expect((await fit(text, 5008)).output).not.toContain("--- head ---");
  expect((await fit(text, 1000)).output).toMatch(/Looking.*--- head ---/s);
  expect((await fit(text, 1000, { evict: { tokenLimit: 20_000 } })).report.status).toBe("invalid");
});

test("the smallest size that is named is never above the present one", async () => {
  for (let turns = 1; turns <= 15; turns++) {
    const talk = Array.from({ length: turns }, () => [user("more"), say("fine")]).flat();
    const { report } = await fit(toJsonl(talk), 1);
    expect(Number(/reach is (\d+)/.exec(report.findings[0].message)?.[1])).toBeLessThanOrEqual(report.before.tokens);
  }
});

test("fold: false keeps a budget from folding", async () => {
  const text = toJsonl(render("openai-chat", toolLoop(30)));
  const [usual, unfolded] = [await fit(text, 400), await fit(text, 400, { fold: false })];
  expect([usual.report.status, unfolded.report.status]).toEqual(["ok", "ok"]);
  const folds = ({ report }: typeof usual) => report.passes.some(({ name }) => name === "fold");
  expect([folds(usual), folds(unfolded)]).toEqual([true, false]);
});
