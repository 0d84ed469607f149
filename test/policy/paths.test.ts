import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { pathOptions } from "../../src/cli/path-options.js";
import { fileMatcher } from "../../src/io/file-patterns.js";
import { checkConfig, checkOptions } from "../../src/policy/schema.js";
import { reportOf } from "../support/cli.js";
import { toJsonl } from "../support/files.js";
import { CHAT, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const BROKEN = toJsonl([PROMPT, ORPHAN]);
const CONFIG = "ctxwin.config.yaml";

test.each([
  [["old"], ["old/a", "x/old/a", "x/old"], ["older/a", "bold/a"]],
  [["old/"], ["old/a", "x/old/y/a"], ["older/a"]],
  [["/old"], ["old/a"], ["x/old/a"]],
  [["./old/**"], ["old/a", "old/.y/a"], ["x/old/a"]],
  [["logs/*.jsonl"], ["logs/a.jsonl"], ["logs/x/a.jsonl", "x/logs/a.jsonl", "logs/a.jsonl.gz"]],
  [
    ["*", "!*/", "!*.train"],
    ["a.log", "x/y/a.log", "../a.log"],
    ["a.train", "x/y/a.train", "../x/a.train"],
  ],
  [
    ["/repo/logs/old/", "/data/*.gz"],
    ["logs/old/a", "/data/a.gz", "data/a.gz"],
    ["logs/a", "x/logs/old/a"],
  ],
  [
    ["Old", "# a", "\\{a,b}"],
    ["Old/a", "{a,b}"],
    ["old/a", "# a"],
  ],
  [
    ["0[1-3]", "x[!a]"],
    ["02/a", "xb"],
    ["04/a", "xa", "x"],
  ],
  [["\\[user-id]", "a(1)", "{"], ["[user-id]/a", "a(1)", "{"], ["a1"]],
  [["old/*", "!old/keep*"], ["old/a"], ["old/keep.jsonl"]],
  [["old", "!old/keep*"], ["old/a", "old/keep.jsonl"], []],
  [
    [".*", "../logs/old"],
    [".x/a", "../logs/old/a"],
    ["../logs/a", "../../a"],
  ],
])("the patterns %j", (patterns, matching, others) => {
  const matches = fileMatcher("/repo", patterns);
  expect([...matching, ...others].filter((name) => matches(resolve("/repo", name)))).toEqual(matching);
});

test("braces are refused, since they would match nothing", () => {
  expect(() => fileMatcher(".", ["*.{a,b}"])).toThrow("Give each choice its own pattern");
});

test.each([
  [
    ["*", "!*/", "!*.train.jsonl"],
    ["logs/a.train.jsonl", "logs/old/b.train.jsonl"],
  ],
  [
    ["logs/old/*", "!b.jsonl"],
    ["logs/a.jsonl", "logs/a.train.jsonl", "logs/old/b.jsonl"],
  ],
  [
    ["old/", "!b.jsonl", "/a.jsonl"],
    ["logs/a.jsonl", "logs/a.train.jsonl"],
  ],
])("the flag and the key agree on %j, for folders, globs and named files", (ignore, kept) => {
  const names = ["logs/a.jsonl", "logs/a.train.jsonl", "logs/old/b.jsonl", "logs/old/b.train.jsonl"];
  const dir = new Workdir({
    ...Object.fromEntries(names.map((name) => [name, CHAT])),
    "c.yaml": JSON.stringify({ ignore }),
  });
  const checked = (...args: string[]) =>
    dir.report(["validate", ...args]).report.files.flatMap(({ path, status }) => (status === "ok" ? path : []));
  expect(checked("logs", "--config", "c.yaml")).toEqual(kept);
  for (const paths of [["logs"], ["logs/**/*.jsonl"], names])
    expect(checked(...paths, ...ignore.flatMap((pattern) => ["--ignore", pattern]))).toEqual(kept);
});

test.each(["old/**", "../[logs]/old/"])(
  "--ignore %s reaches into a folder outside the working directory",
  (pattern) => {
    const dir = new Workdir({ "here/x": "", "[logs]/a.jsonl": CHAT, "[logs]/old/b.jsonl": BROKEN });
    const args = ["validate", "../[logs]", "--ignore", pattern.replace("[", "\\[")];
    expect(reportOf(args, { cwd: dir.path("here") }).report.files.map(({ path }) => path)).toEqual([
      "../[logs]/a.jsonl",
    ]);
  },
);

describe("ignore", () => {
  const files = { [CONFIG]: "ignore: logs/old/", "logs/a.jsonl": CHAT, "logs/old/b.jsonl": BROKEN };

  test.each(["validate", "stats", "compact --dry-run", "repair --dry-run", "restore --dry-run"])(
    "%s leaves the files out, from any working directory",
    (command) => {
      const { report } = reportOf([...command.split(" "), "."], { cwd: new Workdir(files).path("logs") });
      expect(report.files.map(({ path }) => path)).toEqual(["a.jsonl"]);
    },
  );

  test("validate skips a named file and passes, as a commit hook needs", () => {
    const dir = new Workdir(files);
    expect(dir.ok("validate logs/old/b.jsonl").stdout).toContain("logs/old/b.jsonl: skipped: ignored by the config");
    expect(dir.run("validate logs/old/b.jsonl --no-config").status).toBe(1);
    expect(dir.run("validate logs/old/typo.jsonl").status).toBe(2);
  });

  test.each(["validate logs/old", "compact logs/old/b.jsonl"])("%s has nothing to do, and fails", (args) => {
    new Workdir(files).refuses(args, /"ignore" covers every file.*--no-config/);
  });
});

describe("overrides", () => {
  test("later ones win key by key, and flags win over all", () => {
    const overrides = [
      { files: "a/", step: 2, trigger: 2, rules: { "bad-end": "error" } },
      { files: ["*.jsonl"], excludedFiles: "keep.*", step: 3 },
    ];
    const config = checkConfig({ step: 1, rules: { "bad-start": "off" }, overrides }, String);
    const { optionsFor, common } = pathOptions("/repo/c.yaml", config, { trigger: 9 });
    const rules = { "bad-start": "off", "bad-end": "error" };
    expect(optionsFor("/repo/a/x.jsonl")).toMatchObject({ step: 3, trigger: 9, rules });
    expect(optionsFor("/repo/a/keep.jsonl")).toMatchObject({ step: 2 });
    expect(optionsFor("/repo/a/y.jsonl")).toBe(optionsFor("/repo/a/x.jsonl"));
    expect(optionsFor("/repo/b/x.json")).toBe(common);
    expect(optionsFor("-")).toBe(common);
  });

  test("validate and repair take each file's rules, and report in the files' order", () => {
    const config = 'overrides: [{ files: b.jsonl, rules: { orphan-result: "off" } }]';
    const dir = new Workdir({ [CONFIG]: config, "a.jsonl": BROKEN, "b.jsonl": BROKEN, "c.jsonl": BROKEN });
    const { files } = dir.report("validate . --jobs 2").report;
    expect(files.map(({ status }) => status)).toEqual(["invalid", "ok", "invalid"]);
    dir.ok("repair . --in-place");
    expect([dir.read("a.jsonl"), dir.read("b.jsonl")]).toEqual([toJsonl([PROMPT]), BROKEN]);
  });

  test("compact takes each file's policy, and names them all", () => {
    const config = "overrides: [{ files: raw/, preset: none }]";
    const dir = new Workdir({ [CONFIG]: config, "logs/a.jsonl": CHAT, "logs/raw/b.jsonl": CHAT });
    const { report } = dir.report("compact logs --out-dir out");
    expect(report.policy).toMatch(/^by path: balanced: .*; none: no pass$/);
    expect(dir.read("out/a.jsonl").length).toBeLessThan(CHAT.length);
    expect(dir.read("out/raw/b.jsonl")).toBe(CHAT);
  });

  test.each([
    [{ step: 2 }, "overrides.0.files is missing. Allowed: a list of globs"],
    [{ files: "a", step: 0 }, "overrides.0.step cannot be 0"],
    [{ files: "a", maxWarnings: 0 }, /overrides.0.maxWarnings is not known.*files, excludedFiles, preset/],
    [{ files: "a", spillDir: "x" }, "overrides.0.spillDir is not known"],
  ])("%j is refused", (override, message) => {
    expect(() => checkConfig({ overrides: [override] }, String)).toThrow(message);
  });

  test("the library, which has no paths, refuses them", () => {
    expect(() => checkOptions({ overrides: [] })).toThrow("overrides is not known");
  });
});
