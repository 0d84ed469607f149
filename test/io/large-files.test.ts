import { spawn } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { LARGE_BYTES } from "../../src/io/v8-flags.js";
import { generateSession } from "../bench/generate.js";
import { BIN, cleanEnv } from "../support/cli.js";
import { shell } from "../support/faults.js";
import { scratch } from "../support/files.js";
import { STORE, Workdir } from "../support/workdir.js";

const SESSION = join(scratch(), "large.jsonl");
const COMPACT = "compact a.jsonl -o out.jsonl --pointer-prefix store/ --json";
const digestOf = (path: string) => hash("sha256", readFileSync(path));

beforeAll(() => generateSession(SESSION, LARGE_BYTES * 1.2));

function withSession() {
  const dir = new Workdir();
  copyFileSync(SESSION, dir.path("a.jsonl"));
  return dir;
}

test("a large session is restored exactly", () => {
  const dir = withSession();
  expect(JSON.parse(dir.ok(COMPACT).stdout).files[0].spillFiles).toBeGreaterThan(1000);
  dir.ok("restore out.jsonl -o back.jsonl");
  expect(digestOf(dir.path("back.jsonl"))).toBe(digestOf(SESSION));
});

test("faults are found, also in values that nobody reads", () => {
  const lines = readFileSync(SESSION, "utf8").split("\n");
  const spoil = (from: number, text: string, spoilt: string) => {
    const index = lines.findIndex((line, at) => at > from && line.includes(text));
    lines[index] = lines[index].replace(text, spoilt);
    return index + 1;
  };
  const expected = [
    ["invalid-json", spoil(2000, '"stdout":"', '"stdout":"\\x')],
    ["invalid-json", spoil(3000, '"stdout":"', '"stdout":"\t')],
    ["lone-surrogate", spoil(4000, '"text":"', '"text":"\\ud800')],
  ];
  const dir = new Workdir({ "a.jsonl": lines.join("\n") });
  const { findings } = dir.report("validate a.jsonl").file;
  expect(findings.map(({ rule, line }) => [rule, line])).toEqual(expect.arrayContaining(expected));
});

test.runIf(process.platform === "linux")("a cap on address space is no failure", () => {
  const { status, stderr } = shell(withSession(), `ulimit -v 4000000; ctxwin ${COMPACT}`);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
});

test("a write that fails halfway gives the usual message, and leaves nothing", () => {
  const dir = withSession();
  const { status, stderr } = shell(dir, "ulimit -f 500; ctxwin compact a.jsonl --in-place");
  expect(stderr).toMatch(/^ctxwin: a.jsonl: cannot write .*: file too large.*\n$/);
  expect({ status, files: dir.list() }).toEqual({ status: 2, files: ["a.jsonl"] });
  expect(digestOf(dir.path("a.jsonl"))).toBe(digestOf(SESSION));
});

test.each(["a new", "an existing"])("Ctrl-C while writing to %s store leaves no temp file", async (store) => {
  const dir = withSession();
  if (store === "an existing") dir.write(`${STORE}/.gitignore`, "*");
  const isTemp = (name: string) => name.includes(".ctxwin-tmp-");
  const child = spawn(process.execPath, [BIN, ...COMPACT.split(" ")], { cwd: dir.cwd, env: cleanEnv() });
  const exited = once(child, "exit");
  while (child.exitCode === null && !readdirSync(dir.cwd).some(isTemp)) await setTimeout(2);
  child.kill("SIGINT");
  await exited;
  expect(dir.list().filter(isTemp)).toEqual([]);
});
