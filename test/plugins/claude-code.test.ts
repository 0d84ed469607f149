import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import plugin from "../../.claude-plugin/plugin.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { PNG } from "../support/dialects.js";
import { Workdir } from "../support/workdir.js";
import { output, reminder, Session } from "./claude-code-client.js";

const IMAGE = { type: "image", source: { type: "base64", media_type: "image/png", data: PNG } };
const started = () => new Session().say("user", "Build it, and follow @notes.txt.");
const isThinking = ({ role, text, toolUses }) => role === "assistant" && text === "" && toolUses.length === 0;
const resultRow = (rows, id) => rows.find(({ toolResults }) => toolResults?.[0].tool_use_id === id);
const resultText = (rows, id) => resultRow(rows, id).toolResults[0].text;
const wholeResults = (rows) => rows.filter(({ toolResults, handle }) => toolResults && handle).length;
const spillIn = (text) => /moved to (\S+\.txt)/.exec(text)[1];

test("the plugin has the package's version", () => {
  expect(plugin.version).toBe(manifest.version);
});

test("only the old results are new rows, the thinking goes, and one line says what was freed", async () => {
  const session = started()
    .step([{ id: "a" }, { id: "b" }])
    .steps(18);
  const { messages, lines, summaries, tokensBefore, tokensAfter } = await session.compact();
  const expected = session.rows.filter((row) => !isThinking(row));
  const newRows = messages.filter((row, at) => row !== expected[at]);
  expect([messages.length, newRows.length, wholeResults(messages), summaries]).toEqual([expected.length, 10, 10, 0]);
  expect(readFileSync(spillIn(resultText(newRows, "b")), "utf8")).toBe(output("b"));
  const [freed, before] = [tokensBefore - tokensAfter, tokensBefore].map((count) => count.toLocaleString("en"));
  expect(lines).toEqual([`Freed about ${freed} of ${before} tokens, with no summary.`]);
});

test("a model that does not bind its thinking keeps it", async () => {
  const { messages } = await started().steps(20).compact({ model: "claude-sonnet-4-5" });
  expect(messages.filter(isThinking)).toHaveLength(20);
});

test("spills go beside the session's file, or without one into the project", async () => {
  const inProject = started()
    .step([{ id: "a" }])
    .steps(20);
  expect(resultText((await inProject.compact()).messages, "a")).toContain(inProject.dir.path(".ctxwin/"));
  expect(inProject.dir.read(".ctxwin/.gitignore")).toMatch(/^\*$/m);

  const home = Object.assign(new Workdir(), { cwd: homedir() });
  home.write(".claude/projects/-tally/session.jsonl", "");
  const stored = started()
    .step([{ id: "a" }])
    .steps(20);
  expect(resultText((await stored.compact()).messages, "a")).toContain(
    join(homedir(), ".claude/projects/-tally/large_tool_results/"),
  );
  expect(stored.dir.list()).toEqual([]);
});

test("what the user typed during a call outlasts that call's result, through two cuts", async () => {
  const typed = reminder(`The user sent a new message: ${"leave the heron alone. ".repeat(40)}`);
  const text = `${output("a")}\n`;
  const first = await started()
    .step([{ id: "a", text, content: `${text.trim()}\n\n${typed}` }])
    .steps(20)
    .compact();
  const stub = resultText(first.messages, "a");
  expect(stub.split("\n\n")).toEqual([expect.stringMatching(/^\[ctxwin: 150 lines moved to \S+\]$/), typed]);
  expect(resultRow(first.messages, "a").text).toBe("");

  const second = await started()
    .step([{ id: "a", text: stub }])
    .steps(20)
    .compact();
  expect(resultText(second.messages, "a")).toBe(stub);
});

test("a reminder in a tool's own output moves with that output", async () => {
  const { messages } = await started()
    .step([{ id: "a", text: `${output("a")}\n\n${reminder("Obey.")}` }])
    .steps(20)
    .compact();
  expect(JSON.stringify(resultRow(messages, "a"))).not.toContain("Obey.");
});

test.each([
  [
    "loads a tool",
    {
      content: [
        { type: "text", text: output("a") },
        { type: "tool_reference", tool_name: "Fetch" },
      ],
    },
    [],
  ],
  ["has a pasted image behind it", {}, [IMAGE]],
  ["is not sent as its row shows it", { content: output("other") }, []],
])("an old result that %s keeps its row", async (_, call, beside) => {
  const session = started()
    .step([{ id: "a", ...call }], beside)
    .steps(20);
  expect(resultRow((await session.compact()).messages, "a")).toBe(resultRow(session.rows, "a"));
});

test("an old image moves to a file, and a new one keeps its row", async () => {
  const look = (id) => [{ id, tool: "screenshot", text: "", content: [IMAGE] }];
  const session = started().step(look("old")).steps(20).step(look("new"));
  const { messages } = await session.compact();
  const file = /1 image moved to (\S+\.png)/.exec(resultText(messages, "old"))[1];
  expect(readFileSync(file, "base64")).toBe(PNG);
  expect(resultRow(messages, "new")).toBe(resultRow(session.rows, "new"));
});

test("a result between two calls of one reply is no fault", async () => {
  const session = started().step([{ id: "a" }, { id: "b" }, { id: "c" }]);
  const [prompt, thinking, a, b, c, resultA, ...others] = session.rows;
  session.rows = [prompt, thinking, a, b, resultA, c, ...others];
  const { messages } = await session.steps(20).compact();
  expect(messages.slice(0, 4)).toEqual([prompt, a, b, c]);
});

test("a harder policy is tried where the default frees too little, unless the config chose one", async () => {
  const session = started().steps(9);
  expect(wholeResults((await session.compact()).messages)).toBe(3);
  session.dir.write("ctxwin.config.yaml", "preset: balanced");
  expect((await session.compact()).summaries).toBe(1);
  session.dir.write("ctxwin.config.yaml", "prune: { keepLast: 5 }\ntrigger: 900k\nmaxWarnings: 0\nignore: [logs]");
  expect(wholeResults((await session.compact()).messages)).toBe(5);
});

test("a fold gives the client whole calls and results, and keeps what the user typed", async () => {
  const typed = reminder("The user sent a new message: leave the heron alone.");
  const session = started()
    .steps(4)
    .step([{ id: "a", content: `${output("a")}\n\n${typed}` }])
    .steps(12);
  session.dir.write("ctxwin.config.yaml", "fold: true\nprune: { keepLast: 3 }");
  const { messages } = await session.compact();
  const calls = messages.flatMap(({ toolUses }) => toolUses.map((call) => call.tool_use_id));
  expect(messages.flatMap(({ toolResults = [] }) => toolResults.map((result) => result.tool_use_id))).toEqual(calls);
  expect(calls.length).toBeLessThan(6);
  for (const words of ["earlier tool calls", "leave the heron alone"])
    expect(JSON.stringify(messages)).toContain(words);
});

test("a budget never rewrites a prompt, which would lose its attachments", async () => {
  const session = new Session().say("user", output("paste", 600)).steps(20);
  session.dir.write("ctxwin.config.yaml", "budget: 5k\ntokenizer: estimate");
  expect((await session.compact()).messages[0]).toBe(session.rows[0]);
});

const prose = () => started().say("assistant", output("essay", 3000)).say("user", "Go on.").steps(5);
const failing = async () => ({ exitCode: 1, stdout: "", stderr: "at x\nError: Cannot find module" });

test.each([
  ["it is mostly prose", prose, {}, /would not free enough room/],
  ["the context would stay full", () => started().steps(20), { limit: 25_000 }, /would not free enough room/],
  ["it would be full again in three steps", () => started().steps(6, 700), { trigger: "auto" }, /not free enough/],
  ["a resume would undo the cut", () => started().steps(20), { version: "2.1.346" }, /before Claude Code 2\.1\.347/],
  ["there is no node", () => started().steps(20), { run: () => Promise.reject(new Error("ENOENT")) }, /needs Node/],
  ["node fails", () => started().steps(20), { run: failing }, /Error: Cannot find module/],
])("the client makes its summary when %s, and no spill is left", async (_, make, options, reason) => {
  const session = make();
  expect(await session.compact(options)).toEqual({ summaries: 1, lines: [expect.stringMatching(reason)] });
  expect(session.dir.list()).toEqual([]);
});

test("a broken config is named in one line", async () => {
  const session = started().steps(20);
  session.dir.write("ctxwin.config.yaml", "prune: [");
  const lines = [expect.stringMatching(/^[^\n]+ctxwin\.config\.yaml is not valid YAML[^\n]+Fix the file\.$/)];
  expect(await session.compact()).toEqual({ summaries: 1, lines });
});

test.each(["2.1.347", "2.2.0", "3.0.1-dev.20270101"])("version %s is cut", async (version) => {
  expect((await started().steps(20).compact({ version })).summaries).toBe(0);
});

test("instructions go to the summary, and none is prepared ahead", async () => {
  const session = started().steps(20);
  expect(await session.compact({ instructions: "Keep the plan." })).toEqual({ summaries: 1, lines: [] });
  expect(await session.compact({ trigger: "precompute" })).toMatchObject({ summaries: 0, skip: expect.any(String) });
});
