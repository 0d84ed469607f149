import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";

const thoughtsIn = (text = "") => [...new Set(text.match(/(?<=thought )\d/g))].join("");
const prune = { keepLast: 2 };

test.each<[string, string, PolicyOptions, string]>([
  ["signed thinking after the first edit goes", "anthropic", { prune }, "0"],
  ["it goes in Bedrock", "bedrock", { prune }, "0"],
  ["it goes in the AI SDK", "ai-sdk", { prune }, "0"],
  ["it goes in LangChain", "langchain", { prune }, "0"],
  ["it goes in Claude Code", "claude-code", { prune }, "0"],
  ["it goes in pi", "pi", { prune }, "0"],
  ["all of it goes after a window", "anthropic", { window: { maxMessages: 5 } }, ""],
  ["it stays without an edit", "anthropic", { prune: { keepLast: 9 } }, "012"],
  ["it stays when only unsent records go", "claude-code", { slimHistory: true }, "012"],
  ["it stays on request", "anthropic", { prune, reasoning: "keep" }, "012"],
  ["unsigned reasoning stays", "openai-responses", { prune }, "012"],
])("%s", async (_, format, policy, expected) => {
  expect(thoughtsIn((await keepsPromises(toJsonl(render(format, toolLoop(3))), policy)).output)).toBe(expected);
});

const unfinished = toJsonl(render("anthropic", toolLoop(3).slice(0, -1)));

test("drop keeps a tool loop that is not finished", async () => {
  expect(thoughtsIn((await keepsPromises(unfinished, { reasoning: "drop" })).output)).toBe("012");
});

test("reaching into an unfinished tool loop gives a warning that names keep", async () => {
  const { report } = await keepsPromises(unfinished, { prune });
  expect(report.warnings).toEqual([expect.stringContaining("keep")]);
});
