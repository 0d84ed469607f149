import { expect, test } from "vitest";
import { jsonText } from "../../src/report/index.js";
import { printable } from "../../src/text.js";
import { runWith } from "../support/faults.js";
import { CHAT, chatOf, exchange, fixtureText, Workdir } from "../support/workdir.js";

const ESCAPE = "\u001b";
const onTerminal = (dir: Workdir, args: string, env = {}) => runWith(dir, args, { columns: 80 }, { env }).stdout;

test("colour is for terminals, and NO_COLOR turns it off", () => {
  const dir = new Workdir({ "a.jsonl": CHAT });
  expect(onTerminal(dir, "validate a.jsonl")).toContain(`${ESCAPE}[32m`);
  const plain = "a.jsonl is a valid openai-chat transcript, with 0 errors and 0 warnings.\n";
  expect(onTerminal(dir, "validate a.jsonl", { NO_COLOR: "1" })).toBe(plain);
  expect(dir.ok("validate a.jsonl").stdout).toBe(plain);
});

test.each(["-o b.jsonl", "--fork", "--fork --preset aggressive"])("the report of compact %s fits 80 by 24", (flags) => {
  const dir = new Workdir({ "a.jsonl": fixtureText("session.jsonl") });
  // The scratch folder's length differs from machine to machine.
  const report = onTerminal(dir, `compact a.jsonl ${flags}`, { NO_COLOR: "1" }).replaceAll(dir.cwd, "/app");
  const lines = report.trimEnd().split("\n");
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(lines.length).toBeLessThan(24);
  expect(report).toMatch(/What changed +Tokens saved\n +Moved \d+ older tool results to files +[\d,]+\n/);
});

test.each(["stats a.jsonl", "-h"])("ctxwin %s fits 80 by 24", (args) => {
  const dir = new Workdir({ "a.jsonl": fixtureText("session.jsonl") });
  const lines = onTerminal(dir, args, { NO_COLOR: "1" }).trimEnd().split("\n");
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(lines.length).toBeLessThan(24);
});

test("a batch shows as many files as the terminal has room for", () => {
  const dir = new Workdir(Object.fromEntries([..."abcdefghijkl"].map((name) => [`${name}.jsonl`, CHAT])));
  const report = onTerminal(dir, "compact . --in-place");
  expect(report).toMatch(/and \d smaller files/);
  expect(report.trimEnd().split("\n").length).toBeLessThan(24);
});

test("when little is cut, the report says why and what to try", () => {
  const { stderr } = new Workdir().ok("compact", { input: chatOf(exchange("a", "text\n".repeat(200))) });
  expect(stderr).toContain("The settings keep the newest 10 tool results, and there are no more than that. Try");
});

test.each([
  "validate .",
  "validate . --reporter github",
  "validate . --json",
  "stats .",
  "compact . --dry-run",
  "compact . --dry-run --repair --keep-last 0 --protect nothing",
])("no escape sequence from a transcript or its name gets through %s", (args) => {
  const hostile = `${ESCAPE}]0;title\u0007\u009b2J\u202e\u200f\u{e0041}##[error]\r\n::error::forged`;
  const [call = {}, result = {}] = exchange(hostile, "text\n".repeat(200), hostile, hostile);
  const dir = new Workdir({ [`${hostile}.jsonl`]: `${chatOf([call, result, result], [call])}${hostile}\n` });
  const { stdout, stderr } = dir.run(args);
  expect(stdout + stderr).toContain("\\u001b]0;title");
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\p{Cf}|##\[|^\s*::error::forged/mu);
});

test.each(["::error::x", " ::stop-commands::x", "###[group]", "\\##vso[task]", "\u009b\u2066\ufeff\ud800\u{e0041}"])(
  "%j is escaped, and is the same value in JSON",
  (text) => {
    const json = jsonText({ [text]: text });
    expect(`${printable(text)}\n${json}`).not.toMatch(/^\s*::|##\w*\[|[^\n -~]/m);
    expect(JSON.parse(json)).toEqual({ [text]: text });
  },
);

test.each(["std::vector", "## Heading", "日誌 👩‍💻 é"])("%s is shown as it is", (text) => {
  expect(printable(text)).toBe(text);
});
