import { renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { ctxwin } from "../support/cli.js";
import { toJsonl } from "../support/files.js";
import { CHAT, exchange, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const REPLY = { role: "assistant", content: "Done." };
const BROKEN = toJsonl([PROMPT, ORPHAN]);
const row = (...messages: object[]) => toJsonl([{ messages }]);
const CHECK = "validate logs --baseline known.json";
const UPDATE = `${CHECK} --update-baseline`;

function baselined(files: Record<string, string> = { "logs/a.jsonl": BROKEN, "logs/b.jsonl": BROKEN }) {
  const dir = new Workdir(files);
  dir.ok(UPDATE);
  return dir;
}
const filesIn = (dir: Workdir) => JSON.parse(dir.read("known.json")).findings.map(({ file }: { file: string }) => file);

test("the file is sorted, counts each kind, and does not depend on the order of the paths", () => {
  const dir = baselined({ "logs/b.jsonl": BROKEN, "logs/Z.jsonl": row(REPLY).repeat(2), "logs/ok.jsonl": CHAT });
  const text = `{
  "version": 1,
  "findings": [
    {"file":"logs/Z.jsonl","rule":"bad-start","count":2},
    {"file":"logs/b.jsonl","rule":"orphan-result","callId":"lost","count":1}
  ]
}
`;
  expect(dir.read("known.json")).toBe(text);
  const again = dir.ok("validate logs/b.jsonl logs/Z.jsonl --baseline known.json --update-baseline");
  expect(again.stdout).toContain("Wrote known.json: 0 findings added, 0 removed.");
  expect(dir.read("known.json")).toBe(text);
  expect(dir.ok(`${CHECK} --max-warnings 0`).stdout).toBe(
    "Checked 3 files, and found 0 errors and 0 warnings.\n3 known findings in known.json are not shown.\n",
  );
});

test("known findings pass when their lines move, also those whose message quotes a line or a size", () => {
  const twice = toJsonl([...exchange("a", "1"), ...exchange("a", "2"), ORPHAN]);
  const dir = new Workdir({ "logs/a.jsonl": `${toJsonl([PROMPT])}${twice}{"role":` });
  const budget = "--budget 1 --tokenizer estimate --max-warnings 0";
  dir.ok(`${UPDATE} ${budget}`);
  dir.write("logs/a.jsonl", `${toJsonl([PROMPT, REPLY, PROMPT])}${twice}{"role":\n${toJsonl([PROMPT])}`);
  const { status, report } = dir.report(`${CHECK} ${budget}`);
  expect({ status, ...report.baseline }).toEqual({ status: 0, path: "known.json", known: 4, fixed: [] });
});

test("only the new finding is shown, and another call's fault cannot hide behind a fixed one", () => {
  const dir = baselined();
  dir.write("logs/a.jsonl", toJsonl([PROMPT, { ...ORPHAN, tool_call_id: "new" }]));
  const { status, report } = dir.report(CHECK);
  expect(status).toBe(1);
  expect(report.files).toMatchObject([
    { status: "invalid", findings: [{ callId: "new" }] },
    { status: "ok", findings: [] },
  ]);
  expect(report.baseline?.fixed).toEqual([{ file: "logs/a.jsonl", rule: "orphan-result", callId: "lost", count: 1 }]);
});

test("a second fault of the same kind fails", () => {
  const dir = baselined({ "logs/a.jsonl": `${CHAT}{torn\n` });
  dir.write("logs/a.jsonl", `${CHAT}{torn\n{torn\n`);
  const { status, stdout } = dir.run(CHECK);
  expect(status).toBe(1);
  expect(stdout).toContain("The baseline allows 1 finding of invalid-json, and there are 2.");
  expect(stdout.match(/\[invalid-json\]/g)).toHaveLength(2);
});

test("fixed findings and deleted files are mentioned and pass, and an update drops them", () => {
  const dir = baselined();
  dir.write("logs/a.jsonl", CHAT);
  rmSync(dir.path("logs/b.jsonl"));
  expect(dir.ok(CHECK).stdout).toMatch(
    /2 findings in known.json are fixed or gone.*\n {2}logs\/a.jsonl: orphan-result, call lost\n {2}logs\/b.jsonl/,
  );
  expect(dir.ok(UPDATE).stdout).toContain("0 findings added, 2 removed");
  expect(filesIn(dir)).toEqual([]);
});

test("files that were not checked, or could not be read, keep their entries", () => {
  const dir = baselined();
  const some = dir.report("validate logs/a.jsonl --baseline known.json --update-baseline");
  expect(some.report.baseline).toMatchObject({ known: 1, fixed: [], added: 0 });
  dir.write("logs/b.jsonl", Buffer.from([0xff, 0xfe, 0x7b, 0x00]));
  expect(dir.run(UPDATE).status).toBe(2);
  expect(filesIn(dir)).toEqual(["logs/a.jsonl", "logs/b.jsonl"]);
});

test("it applies from any working directory, through a link, and in another checkout", () => {
  const dir = new Workdir({ "repo/logs/a.jsonl": BROKEN });
  dir.ok("validate repo/logs --baseline repo/ci/known.json --update-baseline");
  renameSync(dir.path("repo"), dir.path("clone"));
  symlinkSync("clone", dir.path("link"));
  for (const [cwd, path, baseline] of [
    ["clone", "./logs/", "ci/known.json"],
    ["clone/logs", "a.jsonl", "../ci/known.json"],
    ["clone", dir.path("link/logs"), "ci/known.json"],
    ["clone", "logs", dir.path("link/ci/known.json")],
  ]) {
    const { status, stdout } = ctxwin(["validate", path, "--baseline", baseline], { cwd: dir.path(cwd) });
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/1 known finding.*\n$/) });
  }
});

test("it may lie among the logs, with a BOM and CRLF", () => {
  const dir = baselined({ "logs/a.jsonl": BROKEN });
  dir.write("logs/known.json", `\uFEFF${dir.read("known.json").replace("logs/", "").replaceAll("\n", "\r\n")}`);
  const { status, report } = dir.report("validate logs logs/known.json --strict --baseline logs/known.json");
  expect({ status, files: report.total.files }).toEqual({ status: 0, files: 1 });
});

test.each([
  ["logs --update-baseline", "Add --baseline FILE"],
  ["logs --baseline nope.json", /cannot read the baseline nope.json.*--update-baseline/],
  ["logs --baseline logs/a.jsonl --update-baseline", "logs/a.jsonl is not a ctxwin baseline"],
  ["logs --baseline bad.json", "a count of at least 1 in entry 1"],
  ["logs --baseline logs --update-baseline", "cannot read the baseline logs"],
  ["logs --baseline new.json --update-baseline --report new.json", "new.json is the baseline"],
  ["nope/*.jsonl --baseline new.json --update-baseline", "no transcript was found"],
  ["- --baseline new.json --update-baseline", "cannot check a pipe"],
])("validate %s is refused", (args, message) => {
  const bad = '{"version":1,"findings":[{"file":"a"}]}';
  new Workdir({ "logs/a.jsonl": BROKEN, "logs/b.jsonl": CHAT, "bad.json": bad }).refuses(`validate ${args}`, message);
});
