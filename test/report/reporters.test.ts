import { describe, expect, test } from "vitest";
import type { Report } from "../../src/report/types.js";
import { toJsonl } from "../support/files.js";
import { CHAT, chatOf, exchange, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const BROKEN = toJsonl([PROMPT, ORPHAN]);
const ONE_WARNING = chatOf(exchange("a", "text", "read", "{torn"));

describe("json", () => {
  test("has the documented fields, with the figures on disk", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    const { report } = dir.report("compact a.jsonl -o b.jsonl");
    const before = { bytes: Buffer.byteLength(CHAT), tokens: 3314, messages: 39 };
    const after = { bytes: Buffer.byteLength(dir.read("b.jsonl")), tokens: 2287, messages: 39 };
    const storeBytes = dir.bytes() - before.bytes - after.bytes;
    const passes = [{ name: "prune", edits: 5, tokensSaved: before.tokens - after.tokens }];
    const figures = { before, after, storeBytes, passes };
    expect(report).toMatchObject({
      version: 1,
      files: [{ path: "a.jsonl", output: "b.jsonl", format: "openai-chat", status: "ok", findings: [], ...figures }],
      total: figures,
    });
  });

  test("has stderr to itself when the transcript takes stdout, also on failure", () => {
    const { status, stdout, stderr } = new Workdir().run("compact --reporter json", { input: BROKEN });
    const report: Report = JSON.parse(stderr);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(report.files).toMatchObject([
      { status: "invalid", findings: [{ rule: "orphan-result", severity: "error", line: 2, callId: "lost" }] },
    ]);
  });

  test("--report saves the same, even under --quiet", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    expect(dir.ok("validate a.jsonl --quiet --report new/r.json")).toMatchObject({ stdout: "", stderr: "" });
    expect(dir.read("new/r.json")).toBe(dir.ok("validate a.jsonl --json").stdout);
  });
});

describe("github", () => {
  test("annotates findings and failures, with names escaped", () => {
    const dir = new Workdir({ "a,b:%\n.jsonl": BROKEN, "w.jsonl": ONE_WARNING });
    const { status, stdout } = dir.run("validate . nope.jsonl --reporter github");
    expect(status).toBe(2);
    expect(stdout.trimEnd().split("\n")).toEqual([
      expect.stringMatching(/^::error file=nope.jsonl,title=ctxwin::cannot be read/),
      "::error file=a%2Cb%3A%25%0A.jsonl,line=2,title=orphan-result::the result of call lost has no call",
      expect.stringMatching(/^::warning file=w.jsonl,line=2,title=invalid-arguments::/),
      "3 files: 1 ok, 1 invalid, 1 failed, 1 error, 1 warning",
    ]);
  });
});

describe("severities", () => {
  test.each([
    ["w.jsonl", 0, "1 warning"],
    ["w.jsonl --max-warnings 1", 0, "1 warning"],
    ["w.jsonl --max-warnings 0 --quiet", 1, "found 1 warning, and --max-warnings allows 0"],
    ["w.jsonl --rule invalid-arguments=error", 1, "1 error"],
    ["w.jsonl --rule invalid-arguments=off --max-warnings 0", 0, "0 warnings"],
    ["e.jsonl --rule orphan-result=warning", 0, "e.jsonl:2: warning"],
    ["e.jsonl --quiet", 1, "e.jsonl:2: error"],
  ])("validate %s", (args, exit, text) => {
    const { status, stdout, stderr } = new Workdir({ "w.jsonl": ONE_WARNING, "e.jsonl": BROKEN }).run(
      `validate ${args}`,
    );
    expect(status).toBe(exit);
    expect(stdout + stderr).toContain(text);
  });
});

describe("html", () => {
  const hostile = '<script>alert("x")</script>';

  test.each(["compact <b>.jsonl --dry-run --keep-last 0", "stats <b>.jsonl", "compact . --dry-run"])(
    "%s is escaped and loads nothing",
    (args) => {
      const dir = new Workdir({ "<b>.jsonl": chatOf(exchange(hostile, hostile.repeat(40), hostile)), "c.jsonl": CHAT });
      dir.ok(`${args} --report r.html`);
      const page = dir.read("r.html");
      expect(page).toContain("&#60;b&#62;.jsonl");
      expect(page).toContain("&#60;script&#62;");
      expect(page).not.toMatch(/<script|<link|<img|<iframe|\b(?:src|href)=|url\(|@import/i);
    },
  );
});

test("stats splits the context, and foretells what the presets save", () => {
  const dir = new Workdir({ "a.jsonl": CHAT });
  const { file } = dir.report("stats a.jsonl");
  expect(dir.list()).toEqual(["a.jsonl"]);
  expect(Object.values(file?.stats?.kinds ?? {}).reduce((sum, tokens) => sum + tokens)).toBe(file?.before.tokens);
  const real = ["balanced", "aggressive"].map((name) => {
    const { before, after } = dir.report(`compact a.jsonl -o b.jsonl --preset ${name}`).report.total;
    return { name, tokensSaved: before.tokens - after.tokens, bytesSaved: before.bytes - after.bytes };
  });
  expect(file?.stats?.presets).toMatchObject(real);
  expect(dir.ok("stats a.jsonl").stdout).toMatch(/tool results +[\d,]+ +[\d.]+% +█{6}.*Largest results.*line \d+/s);
});
