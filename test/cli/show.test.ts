import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { CutItem } from "../../src/commands/show.js";
import { toJsonl } from "../support/files.js";
import { LONG, say, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const outputOf = (id: string) => `${LONG.repeat(3)}needle ${id}\n`;
const STEPS = ["a", "b", "c"].flatMap((id) => step(id, outputOf(id), "read", `{"path":"${id}.ts"}`));
const CHAT = toJsonl([user("first"), say("Hello."), user("go"), ...STEPS, say("Done.")]);

function compacted(flags: string): Workdir {
  const dir = new Workdir({ "a.jsonl": CHAT });
  dir.ok(`compact a.jsonl --in-place ${flags}`);
  return dir;
}

function listed(dir: Workdir): string[] {
  const items: CutItem[] = JSON.parse(dir.ok("show a.jsonl --json").stdout).items;
  return items.map(({ line, kind, target, source }) => [line, kind, target, source].filter(Boolean).join(" "));
}

const dropUndo = (dir: Workdir) => rmSync(join(dir.cwd, "large_tool_results/undo"), { recursive: true });

test.each([
  ["spill", ""],
  ["undo", " --no-spills"],
])("lists, searches and prints from the %s alone", (source, flag) => {
  const dir = compacted(`--keep-last 1${flag}`);
  if (source === "spill") dropUndo(dir);
  expect(listed(dir)).toEqual([`5 result a.ts ${source}`, `7 result b.ts ${source}`]);
  expect(dir.ok("show a.jsonl --grep ne+dle.b").stdout).toBe("line 7: read result, b.ts\n  31: needle b\n");
  expect(dir.ok("show a.jsonl --line 5").stdout).toBe(outputOf("a"));
});

test("goes back through every run, also after the file has grown", () => {
  const dir = compacted("--keep-last 2");
  dir.write("a.jsonl", dir.read("a.jsonl") + toJsonl([user("go")]));
  dir.ok("compact a.jsonl --in-place --max-messages 9");
  dir.write("a.jsonl", dir.read("a.jsonl") + toJsonl([say("Hello.")]));
  expect(listed(dir)).toEqual(["1 prompt undo", "1 reply undo", "3 result a.ts undo"]);
});

test("finds folded calls at their note", () => {
  const dir = compacted("--keep-last 1 --fold");
  expect(listed(dir)).toEqual(["input a.ts", "result a.ts", "input b.ts", "result b.ts"].map((it) => `4 ${it} undo`));
  dropUndo(dir);
  expect(listed(dir)).toEqual(["4 folded calls spill"]);
  expect(dir.ok("show a.jsonl --line 4").stdout).toContain(outputOf("b"));
});

test.each([
  ["--grep nothing", 1, "nothing that was cut matches"],
  ["--grep (", 2, "needs a regular expression"],
  ["--line 1", 2, "nothing was cut at line 1"],
  ["--line 5", 2, "in no spill file or undo record"],
])("%s exits %i", (flags, status, message) => {
  const result = compacted("--keep-last 1 --discard").run(`show a.jsonl ${flags}`);
  expect([result.status, result.stderr]).toEqual([status, expect.stringContaining(message)]);
});

test("lists results first, and sums up the reasoning", () => {
  const thinking = (record) => (record.tool_calls ? { ...record, reasoning_content: LONG } : record);
  const dir = new Workdir({
    "a.jsonl": toJsonl([user("first"), say("Hello."), user("go"), ...STEPS.map(thinking), say("Done."), user("more")]),
  });
  dir.ok("compact a.jsonl --in-place --keep-last 1 --reasoning drop --max-messages 9");
  const { stdout } = dir.ok("show a.jsonl");
  expect(stdout.match(/(?<=^ +\d+ +)(?:read )?\w+/gm)).toEqual(["read result", "read result", "prompt", "reply"]);
  expect(stdout).toContain("3 blocks of reasoning (300 characters), from line");
});

test("reads a file with the flags that compact was given", () => {
  const rows = ["x", "y"].flatMap((run) =>
    [user("go"), ...STEPS, say("Done.")].map((message) => ({ run, ...message })),
  );
  const dir = new Workdir({
    "a.jsonl": toJsonl(rows),
    "b.json": JSON.stringify({ old: [user("go")], new: [user("go"), ...STEPS, say("Done.")] }),
  });
  for (const [args, count] of [
    ["a.jsonl --group-by run", 4],
    ["b.json --messages-at new --text-calls off", 2],
  ]) {
    dir.ok(`compact ${args} --in-place --keep-last 1`);
    expect(JSON.parse(dir.ok(`show ${args} --json`).stdout).items).toHaveLength(Number(count));
  }
});

test("--explain gives each edit's line, tool, target, size and reason", () => {
  const dir = new Workdir({ "a.jsonl": CHAT.replace("b.ts", "<b>\\\\u001b.ts") });
  const command = "compact a.jsonl --dry-run --keep-last 1 --explain";
  const { stdout } = dir.ok(`${command} --report r.html`);
  expect(stdout).toMatch(/^ +5 +read result +a\.ts +78 +\d+ +older than the last 1$/m);
  expect(stdout).toContain("<b>\\u001b.ts");
  expect(dir.read("r.html")).toMatch(/a\.ts.*&(?:lt|#60);b/s);
  expect(dir.report(command).report.files[0]?.edits?.[0]).toMatchObject({ line: 5, tool: "read", target: "a.ts" });
});

test("spills: false in a config holds without the flag", () => {
  const dir = new Workdir({ "a.jsonl": CHAT, "ctxwin.config.yaml": "spills: false" });
  expect(dir.report("compact a.jsonl --in-place --keep-last 1").report.total.spillFiles).toBe(0);
});
