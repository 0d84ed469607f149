import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { once, say, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const pasteOf = (name: string, lines: number) => `${name} begins\n${`a line of ${name}\n`.repeat(lines)}${name} ends`;
const PASTE = pasteOf("log", 4000);
const fit = (messages: unknown[], budget: number, more = {}) =>
  once("compact", toJsonl(messages), { policy: { budget, tokenizer: "estimate" }, ...more });

test.each([
  ["a string", PASTE],
  ["a block", [{ type: "text", text: PASTE }]],
])("a paste in %s keeps its ends, and the history before it stays", async (_, content) => {
  const { output, spills } = await fit([user("first"), say("reply"), { role: "user", content }], 2000);
  expect(Object.values(spills)).toEqual([PASTE]);
  expect(output).toMatch(/"first".*"reply".*log begins.*All 56019 characters in 4002 lines moved to .*log ends/s);
});

test("only as many pastes move as must, the largest first", async () => {
  const { spills } = await fit([user(pasteOf("old", 1000)), say("reply"), user(PASTE)], 6000);
  expect(Object.values(spills)).toEqual([PASTE]);
});

test("a paste stays while any other cut meets the budget", async () => {
  const { output, spills } = await fit([user("first"), say("word ".repeat(4000)), user(PASTE)], 15_000);
  expect(Object.values(spills)).toEqual([`=== assistant ===\n${"word ".repeat(4000)}\n`]);
  expect(output).toContain(JSON.stringify(PASTE));
});

test("a paste that the window would take is shortened instead", async () => {
  const history = [user("first"), say("reply"), user(PASTE), say("seen"), user("next"), say("done")];
  const { output, spills } = await fit(history, 2000);
  expect(Object.values(spills)).toEqual([PASTE]);
  expect(output).toMatch(/"reply".*log begins.*"seen"/s);
});

test("without a store a person's words are not cut", async () => {
  expect((await fit([user(PASTE)], 2000, { discard: true })).report.status).toBe("invalid");
});

test("its pointer is followed, shown and undone like any other", () => {
  const input = toJsonl([user(PASTE)]);
  const dir = new Workdir({ "a.jsonl": input });
  dir.ok("compact a.jsonl --in-place --budget 2k --tokenizer estimate --pointer-prefix large_tool_results/");
  expect(dir.ok("show a.jsonl --line 1").stdout).toContain(PASTE);
  const elsewhere = new Workdir({ "a.jsonl": dir.read("a.jsonl") });
  expect(elsewhere.report("validate a.jsonl").file.findings).toMatchObject([{ rule: "missing-spill" }]);
  dir.ok("restore a.jsonl --in-place");
  expect(dir.read("a.jsonl")).toBe(input);
});
