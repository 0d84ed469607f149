import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { render } from "../support/render.js";
import { compacted } from "../support/sketch.js";

const noisy = toolLoop(1).map((entry) => ({ ...entry, noise: true }));
const MARKS = [
  "progress",
  "queue-operation",
  "toolUseResult",
  "dead branch",
  "details",
  "CommandExecution",
  "token_count",
];
const after = async (format: string, policy: PolicyOptions) => toJsonl(await compacted(render(format, noisy), policy));

test.each<[string, PolicyOptions, string[]]>([
  ["claude-code", { prune: { keepLast: 0 } }, ["progress", "queue-operation", "dead branch"]],
  ["claude-code", { slim: true }, ["dead branch"]],
  ["claude-code", { slimHistory: true }, []],
  ["pi", { prune: { keepLast: 0 } }, ["dead branch"]],
  ["pi", { slim: true }, ["dead branch"]],
  ["pi", { slimHistory: true }, []],
  ["codex", { slim: true }, ["token_count"]],
])("%s under %j keeps %j", async (format, policy, expected) => {
  const output = await after(format, policy);
  expect(MARKS.filter((mark) => output.includes(mark))).toEqual(expected);
});

test.each(["claude-code", "codex", "pi"])("%s keeps no copy of a stubbed result", async (format) => {
  expect(await after(format, { prune: { keepLast: 0 } })).not.toContain("c0 output");
});

test.each([
  ["claude-code", /(?<="cache_read_input_tokens":)\d+/g, ["9001", "9001", "0"]],
  ["codex", /(?<="total_tokens":)9007/g, ["9007"]],
  ["pi", /(?<="totalTokens":)9007/g, ["9007"]],
])("%s has only its newest usage figure lowered", async (format, figure, expected) => {
  expect((await after(format, { prune: { keepLast: 0 } })).match(figure)).toEqual(expected);
});

test("a system prompt on a dead branch is not counted, so dropping it saves no tokens", async () => {
  const [queued, prompt, ...rest] = render("claude-code", toolLoop(1));
  const attachment = { type: "prompt_snapshot", systemPrompt: "s".repeat(400), tools: [] };
  const dead = [
    { ...prompt, uuid: "dead" },
    { parentUuid: "dead", type: "attachment", attachment, uuid: "snapshot" },
  ];
  expect(await compacted([queued, ...dead, prompt, ...rest], { slimHistory: true })).toHaveLength(rest.length + 1);
});
