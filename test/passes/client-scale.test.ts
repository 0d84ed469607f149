import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { log } from "../library/conversations.js";
import { toJsonl } from "../support/files.js";
import { once } from "../support/sketch.js";

const [SCALE, OVERHEAD, HIDDEN] = [1.6, 20_000, 3000];

/** A Claude Code session whose client counts `SCALE` tokens for four characters. With `thinks`, every other reply thinks unseen. */
function session(steps: number, thinks = false) {
  const records: object[] = [];
  let figure = OVERHEAD;
  const add = (type: string, message: object) => {
    const [uuid, parentUuid] = [`u${records.length}`, records.length > 0 ? `u${records.length - 1}` : null];
    records.push({ type, uuid, parentUuid, sessionId: "s", message: { role: type, ...message } });
  };
  const say = (text: string, content: unknown = text) => {
    figure += (SCALE * text.length) / 4;
    add("user", { content });
  };
  const reply = (text: string, content: object[]) => {
    figure += (SCALE * text.length) / 4;
    add("assistant", {
      id: `m${records.length}`,
      content,
      usage: { input_tokens: Math.round(figure), output_tokens: 0 },
    });
  };
  say("Build it.");
  for (let step = 0; step < steps; step++) {
    const thinking =
      thinks && step % 2 === 1 ? [{ type: "thinking", thinking: "", signature: `signature${step}` }] : [];
    figure += HIDDEN * thinking.length;
    reply("run{}", [...thinking, { type: "tool_use", id: `t${step}`, name: "run", input: {} }]);
    const output = log(step, 100 + step);
    say(output, [{ type: "tool_result", tool_use_id: `t${step}`, content: output }]);
  }
  reply("Done.", [{ type: "text", text: "Done." }]);
  return toJsonl(records);
}

const compact = (text: string, policy: PolicyOptions) => once("compact", text, { policy, pointerPrefix: "store/" });
const PRUNE: PolicyOptions = { prune: { keepLast: 2 } };

test.each([
  ["no hidden reasoning", false, PRUNE, 0],
  ["hidden reasoning that stays", true, { ...PRUNE, reasoning: "keep" }, 10],
  ["hidden reasoning that goes", true, { ...PRUNE, reasoning: "drop" }, 0],
] as const)("the new figure is in the client's tokens, with %s", async (_, thinks, policy, thoughtsLeft) => {
  const { report, output } = await compact(session(20, thinks), policy);
  const expected = OVERHEAD + SCALE * report.after.tokens + HIDDEN * thoughtsLeft;
  expect(Math.abs((report.context?.after ?? 0) / expected - 1)).toBeLessThan(0.01);
  expect(output).toContain(`"input_tokens":${report.context?.after}`);
});

test.each([false, true])(
  "a budget means the client's figure, and a second run changes nothing (thinking: %s)",
  async (thinks) => {
    const { report, output } = await compact(session(20, thinks), { budget: "40k" });
    expect(report.before.tokens).toBeLessThan(40_000);
    expect(report.context?.after).toBeGreaterThan(36_000);
    expect(report.context?.after).toBeLessThanOrEqual(40_000);
    expect((await compact(output, { budget: "40k" })).output).toBe(output);
  },
);

test("with a tokenizer named, or as a share, a budget counts the conversation alone", async () => {
  expect((await compact(session(20), { budget: "40k", tokenizer: "o200k" })).report.passes).toEqual([]);
  const { before, after } = (await compact(session(20), { budget: "50%" })).report;
  expect(after.tokens / before.tokens).toBeCloseTo(0.48, 1);
});

test("a budget below the client's overhead names the smallest one, which then fits", async () => {
  const [finding] = (await compact(session(20), { budget: "15k" })).report.findings;
  expect(finding.message).toMatch(/budget of 15000 tokens: the client adds about (?:19999|20000) of its own/);
  expect((await compact(session(20), { budget: finding.tokens })).report.status).toBe("ok");
});

test("with too few records it falls back to the estimate, and says so", async () => {
  const { report } = await compact(session(2), { prune: { keepLast: 0 } });
  const { before = 0, after = 0 } = report.context ?? {};
  expect(before - after).toBe(report.before.tokens - report.after.tokens);
  expect(report.notes.join()).toContain("too few usage records");
});

test("a budget still means the client's figure after an earlier compaction has cut nearly every step", async () => {
  const first = await compact(session(20), PRUNE);
  const budget = (first.report.context?.after ?? 0) - 1000;
  const { report, output } = await compact(first.output, { budget });
  expect(report.context?.after).toBeLessThanOrEqual(budget);
  expect(report.notes.join()).not.toContain("too few usage records");
  expect((await compact(output, { budget })).output).toBe(output);
});
