import { expect, test } from "vitest";
import { compact } from "../../src/index.js";
import { formatChange } from "../../src/report/numbers.js";
import { fixture, readJsonl, toJsonl } from "../support/files.js";
import { CHAT, exchange, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const MESSAGES = readJsonl(fixture("formats/openai-chat.jsonl"));
const discarding = (messages: unknown[], options: object) => compact(messages, { ...options, backend: null });

test.each([
  [MESSAGES, { step: 50 }, "Try a lower --step."],
  [[PROMPT], { window: { maxMessages: 50 } }, "Try a lower --max-messages"],
])("a run that cuts nothing names the setting that held it back", async (messages, options, advice) => {
  expect((await discarding(messages, options)).report.notes.join()).toContain(advice);
});

test.each([
  ["balanced", "tool results. Try --preset aggressive."],
  ["aggressive", "tool results. Try --fold or --budget."],
])("a second %s run suggests the next step", async (preset, advice) => {
  const { messages } = await discarding(MESSAGES, { preset });
  expect((await discarding(messages, { preset })).report.notes.join()).toContain(advice);
});

test("a trigger that lets the budget be exceeded warns", async () => {
  const { report } = await discarding(MESSAGES, { budget: 1000, trigger: 20_000 });
  expect(report.warnings).toEqual([expect.stringContaining("over the budget of 1000")]);
});

test("rounding does not claim that everything was cut", () => {
  expect([formatChange(10_065, 4), formatChange(10, 0)]).toEqual(["-99.9%", "-100.0%"]);
});

test("the report names the config file, and says that invalid files are left out", () => {
  const files = { "ctxwin.config.yaml": "step: 2", "logs/a.jsonl": CHAT, "logs/b.jsonl": toJsonl([PROMPT, ORPHAN]) };
  const { stdout } = new Workdir(files).run("compact logs --dry-run");
  expect(stdout).toMatch(/^ +Config .*ctxwin.config.yaml$/m);
  expect(stdout).toMatch(/^Would compact 1 file from .*\n.*1 file has errors and is left out\./);
});

test("a finding in a dataset names its message", () => {
  const dir = new Workdir({
    "set.jsonl": toJsonl([{ messages: [PROMPT, ...exchange("a", "1"), ...exchange("a", "2")] }]),
  });
  expect(dir.ok("validate set.jsonl").stdout).toContain(
    "set.jsonl:1: warning: message 4: call id a was already used in message 2",
  );
});
