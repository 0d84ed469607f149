import { existsSync, lstatSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runWith, shell } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { CHAT, ORPHAN, PROMPT, STORE, Workdir } from "../support/workdir.js";

describe("a disk that fills during a write", () => {
  test.runIf(existsSync("/dev/full"))("is not blamed on the input", () => {
    const { stderr } = shell(new Workdir({ "a.jsonl": CHAT }), "ctxwin compact a.jsonl --discard > /dev/full");
    expect(stderr).toContain("cannot write to stdout: no space left");
  });

  test("leaves everything as it was", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    const { status, stderr } = shell(dir, "ulimit -f 8; ctxwin compact a.jsonl --in-place");
    expect(stderr).toMatch(/^ctxwin: a.jsonl: cannot write a.jsonl: file too large.*\n$/);
    expect({ status, files: dir.snapshot() }).toEqual({ status: 2, files: { "a.jsonl": CHAT } });
  });

  test.each(["compact a.jsonl --discard", "stats a.jsonl --json"])("is noticed behind the stdout of %s", (args) => {
    const { status, stderr } = shell(new Workdir({ "a.jsonl": CHAT }), `ulimit -f 1; ctxwin ${args} > out`);
    expect(stderr).toMatch(/^ctxwin: .*cannot write to stdout: file too large.*\n$/);
    expect(status).toBe(2);
  });
});

test("a symlinked input stays a link, and its store lies beside the real file", () => {
  const dir = new Workdir({ "real/a.jsonl": CHAT });
  symlinkSync("real/a.jsonl", dir.path("link.jsonl"));
  expect(dir.report("compact link.jsonl --in-place").file?.store).toBe(dir.path(`real/${STORE}`));
  expect(dir.read("real/a.jsonl")).toContain(`moved to ${STORE}/`);
  expect(dir.report("validate link.jsonl").file?.findings).toEqual([]);
  dir.ok("restore link.jsonl --in-place");
  expect(lstatSync(dir.path("link.jsonl")).isSymbolicLink()).toBe(true);
  expect(dir.read("real/a.jsonl")).toBe(CHAT);
});

test.each([
  ["compact good.jsonl", 0],
  ["validate bad.jsonl", 1],
])("a closed pipe ends %s quietly, with exit %i", (args, exit) => {
  const dir = new Workdir({
    "good.jsonl": toJsonl([PROMPT]).repeat(9000),
    "bad.jsonl": toJsonl([ORPHAN]).repeat(3000),
  });
  const { status, stderr } = shell(dir, `set -o pipefail; ctxwin ${args} | head -c 1`);
  expect({ status, stderr }).toEqual({ status: exit, stderr: "" });
});

test("in a read-only working directory the message names the ways out, and they work", () => {
  const dir = new Workdir();
  const compact = (...flags: string[]) => runWith(dir, ["compact", ...flags], { readOnly: dir.cwd }, { input: CHAT });
  expect(compact()).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/permission denied.*--spill-dir.*--discard/),
  });
  expect(compact("--discard")).toMatchObject({ status: 0, stdout: expect.stringContaining("lines discarded]") });
  expect(compact("--spill-dir", new Workdir().cwd)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("moved to"),
  });
});
