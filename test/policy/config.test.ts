import { describe, expect, test } from "vitest";
import { reportOf } from "../support/cli.js";
import { CHAT, STORE, Workdir } from "../support/workdir.js";

const EVICT = "evict over 20000 tokens";
const BALANCED = `balanced: keep last 10 (from 500 chars), ${EVICT}`;
const withConfig = (text: string, name = "ctxwin.config.yaml") => new Workdir({ "a.jsonl": CHAT, [name]: text });
const policyOf = (dir: Workdir, flags = "") => dir.report(`compact a.jsonl --dry-run ${flags}`.trim()).report.policy;

describe("which passes run", () => {
  test.each([
    ["", BALANCED],
    ["--preset none", "none: no pass"],
    ["--no-evict", "balanced: keep last 10 (from 500 chars)"],
    ["--min-chars 9", `balanced: keep last 10 (from 9 chars), ${EVICT}`],
    ["--max-messages 30", `window 30, ${EVICT}`],
    ["--keep-last grep=1 --prune-mode remove", `remove all but last 1 of grep, ${EVICT}`],
    ["--evict-over 1.5k", "evict over 1500 tokens"],
    ["--preset balanced --slim", `${BALANCED}, slim`],
  ])("%s", (flags, policy) => {
    expect(policyOf(new Workdir({ "a.jsonl": CHAT }), flags)).toBe(policy);
  });

  test("a tool name that matches nothing gets a warning", () => {
    const { report } = withConfig("prune: { protect: [deploy, gr*] }").report("compact a.jsonl --dry-run");
    expect(report.warnings).toEqual([expect.stringMatching(/^No tool matches "deploy".*grep/)]);
  });
});

describe("the config file", () => {
  test.each([
    ["ctxwin.config.yaml", "window:\n  maxMessages: 4\n"],
    ["ctxwin.config.yml", "\uFEFF\r\n# note\r\nwindow:  \r\n\r\n  max_messages: 4  "],
    ["ctxwin.config.json", '\uFEFF{\r\n\t"window": {\r\n\t\t"maxMessages": 4\r\n\t}\r\n}'],
  ])("%s is found upward", (name, text) => {
    const dir = new Workdir({ [name]: text, "deep/er/a.jsonl": CHAT });
    const { report } = reportOf(["compact", "a.jsonl", "--dry-run"], { cwd: dir.path("deep/er") });
    expect(report.policy).toBe(`window 4, ${EVICT}`);
  });

  test("gives way to flags key by key, and to --config and --no-config as a whole", () => {
    const dir = withConfig("prune: { keepLast: 5, minChars: 7, tools: { grep: 2 } }\nevict: { tokenLimit: null }");
    dir.write("other (1).yaml", "slim: true");
    expect(policyOf(dir, "--keep-last 3 --evict-over 1k")).toBe(
      "keep last 3 (from 7 chars), keep last 2 of grep, evict over 1000 tokens",
    );
    expect(dir.report(["compact", "a.jsonl", "--dry-run", "--config", "other (1).yaml"]).report.policy).toBe(
      `${EVICT}, slim`,
    );
    expect(policyOf(dir, "--no-config")).toBe(BALANCED);
  });

  test("its spillDir is relative to itself", () => {
    const dir = withConfig("spillDir: kept", "conf/c.yaml");
    expect(dir.ok("compact a.jsonl --config conf/c.yaml").stdout).toContain("moved to conf/kept/");
    expect(dir.list()).not.toContain(STORE);
  });

  test("its budget is a goal for compact, and no limit for validate", () => {
    const dir = withConfig("budget: 100\ntokenizer: estimate");
    expect(dir.report("validate a.jsonl").file?.findings).toEqual([]);
    expect(dir.report("validate a.jsonl --budget 100").file?.findings).toMatchObject([{ rule: "over-budget" }]);
  });
});

describe("errors name the key, the value and what is allowed", () => {
  test.each([
    ["prune: { keeplast: 3 }", /ctxwin.config.yaml: prune.keeplast is not known.*keepLast, tools/],
    ["window: { maxMessages: 0 }", "window.maxMessages cannot be 0. Allowed: an integer of at least 1"],
    ["preset: fast", 'preset cannot be "fast". Allowed: one of none, balanced, aggressive'],
    ["- a", 'the config cannot be ["a"]'],
    ["prune: [", /is not valid YAML.*--no-config/],
  ])("%s", (text, message) => {
    withConfig(text).refuses("compact a.jsonl --in-place", message);
  });

  test.each([
    ["--budget lots", /--budget cannot be "lots".*such as 20000 or 20k/],
    ["--max-messages 2.5", "--max-messages cannot be 2.5. Allowed: an integer"],
    ["--keep-last grep=-1", "--keep-last grep cannot be -1"],
    ["--rule orphan-result=loud", '--rule orphan-result cannot be "loud". Allowed: one of error, warning, off'],
    ["--rule orphans=off", /--rule orphans is not known.*orphan-result/],
    ["--rule off", "Allowed: NAME=error"],
    ["--pointer-prefix a\nb/", "without control characters"],
    ["--config nope.yaml", "cannot read the config nope.yaml"],
  ])("%s", (flags, message) => {
    new Workdir({ "a.jsonl": CHAT }).refuses(`compact a.jsonl ${flags}`, message);
  });
});

describe("init", () => {
  test("changes no behaviour until a setting is turned on, and every setting is valid", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    dir.ok("init");
    expect(policyOf(dir)).toBe(BALANCED);
    expect(policyOf(dir, "--max-messages 30")).toBe(`window 30, ${EVICT}`);
    dir.write("ctxwin.config.yaml", dir.read("ctxwin.config.yaml").replace(/^# (?= *[\w.]+:)/gm, ""));
    expect(policyOf(dir, "--tokenizer estimate")).toMatch(/^balanced: window 30 .*mcp__\*.*budget 50000/);
  });

  test("overwrites only with --force", () => {
    const dir = withConfig("slim: true");
    dir.refuses("init", "already exists. Use --force");
    dir.ok("init --force");
    expect(dir.read("ctxwin.config.yaml")).toMatch(/^# ctxwin settings/);
  });
});
