import { spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { BIN, cleanEnv } from "../support/cli.js";
import { type Plan, runWith } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { chatOf, exchange, PROMPT, Workdir } from "../support/workdir.js";

const ORIGINAL = chatOf(exchange("a", "output\n".repeat(12_000)));
const IN_PLACE = ["compact", "a.jsonl", "--in-place"];
const tempFiles = (dir: Workdir) => dir.list().filter((name) => name.includes(".ctxwin-tmp-"));

let calls: string[] = [];
let compacted = "";
beforeAll(() => {
  const dir = new Workdir({ "a.jsonl": ORIGINAL });
  calls = runWith(dir, IN_PLACE, {}).calls;
  compacted = dir.read("a.jsonl");
});

/** Runs --in-place once for each of its writing calls, with the fault just before that call. */
function* atEveryCall(plan: Plan, count = calls.length) {
  for (let at = 1; at <= count; at++) {
    const dir = new Workdir({ "a.jsonl": ORIGINAL });
    yield { dir, ...runWith(dir, IN_PLACE, { ...plan, at }) };
  }
}

async function stateOf(dir: Workdir) {
  if (dir.read("a.jsonl") === ORIGINAL) return "original";
  expect(dir.read("a.jsonl")).toBe(compacted);
  expect((await run("validate", dir.path("a.jsonl"))).findings).toEqual([]);
  await run("restore", dir.path("a.jsonl"), { to: dir.path("back.jsonl") });
  expect(dir.read("back.jsonl")).toBe(ORIGINAL);
  return "complete";
}

describe("--in-place", () => {
  test("makes the undo record durable before the rename", () => {
    expect(calls.join("\n")).toMatch(
      /fsyncSync\n.*\.undo\n.*large_tool_results\n(?:fsyncSync\n){3}mkdirSync\nrenameSync \S+a\.jsonl\nfsyncSync$/s,
    );
  });

  test("after kill -9 the file is the original or restorable, git ignores the spills, and the next run works", async () => {
    const states = new Set<string>();
    let spillsLeft = 0;
    for (const { dir, signal } of atEveryCall({ signal: "SIGKILL" })) {
      expect(signal).toBe("SIGKILL");
      const spills = dir.files().filter((name) => name.endsWith(".txt"));
      for (const name of spills) expect(dir.files(dirname(name))).toContain(".gitignore");
      spillsLeft += spills.length;
      states.add(await stateOf(dir));
      await run("compact", dir.path("a.jsonl"), { to: "in-place" });
      expect(await stateOf(dir)).toBe("complete");
    }
    expect([...states]).toEqual(["original", "complete"]);
    expect(spillsLeft).toBeGreaterThan(0);
  });

  test("Ctrl-C leaves no temp file either", async () => {
    const states = new Set<string>();
    for (const { dir, signal, stderr } of atEveryCall({ signal: "SIGINT" })) {
      const state = await stateOf(dir);
      states.add(state);
      expect({ stderr, temp: tempFiles(dir) }).toEqual({ stderr: "", temp: [] });
      if (state === "original") expect({ signal, files: dir.list() }).toEqual({ signal: "SIGINT", files: ["a.jsonl"] });
    }
    expect([...states]).toEqual(["original", "complete"]);
  });

  test("a full disk gives one message and leaves the original", () => {
    // The last call comes after the rename.
    for (const { dir, status, stderr } of atEveryCall({ error: "ENOSPC" }, calls.length - 1)) {
      expect(stderr).toMatch(/^ctxwin: a.jsonl: cannot write .*no space left on device.*\n$/);
      expect({ status, temp: tempFiles(dir) }).toEqual({ status: 2, temp: [] });
      expect(dir.read("a.jsonl")).toBe(ORIGINAL);
    }
  });
});

describe("a file that grows during the run", () => {
  const growth = { appendTo: "a.jsonl", text: toJsonl([PROMPT]) };

  test.each([1, -3])("is left alone (call %i)", (position) => {
    const dir = new Workdir({ "a.jsonl": ORIGINAL });
    const { status, stderr } = runWith(dir, IN_PLACE, {
      ...growth,
      at: position > 0 ? position : calls.length + position,
    });
    expect(stderr).toMatch(/changed during the run.*--fork/);
    expect({ status, temp: tempFiles(dir) }).toEqual({ status: 2, temp: [] });
    expect(dir.read("a.jsonl")).toBe(ORIGINAL + growth.text);
  });

  test("is forked as it was at the start", () => {
    const dir = new Workdir({ "a.jsonl": ORIGINAL });
    runWith(dir, "compact a.jsonl --fork", { ...growth, at: 1 });
    expect(dir.ok("restore a.compact.jsonl").stdout).toBe(ORIGINAL);
  });
});

describe("two runs at once", () => {
  test("on one file: the later one stands back", async () => {
    const dir = new Workdir({ "a.jsonl": ORIGINAL });
    expect(runWith(dir, IN_PLACE, { at: 4, rival: IN_PLACE }).stderr).toContain("changed during the run");
    expect(await stateOf(dir)).toBe("complete");
  });

  test.each([2, 4, 10, 12])("on one store: both finish (call %i)", async (at) => {
    const dir = new Workdir({ "a.jsonl": ORIGINAL, "b.jsonl": ORIGINAL });
    expect(runWith(dir, IN_PLACE, { at, rival: ["compact", "b.jsonl", "--in-place"] }).status).toBe(0);
    expect([await stateOf(dir), dir.read("b.jsonl"), tempFiles(dir)]).toEqual(["complete", compacted, []]);
  });
});

describe("a signal ends a wait", () => {
  const long = toJsonl([PROMPT]).repeat(30_000);
  const start = (dir: Workdir, args: string[]) =>
    spawn(process.execPath, [BIN, ...args], { cwd: dir.cwd, env: cleanEnv() });

  test("for more input", async () => {
    const child = start(new Workdir(), ["compact"]);
    // More than a pipe holds, so the command is reading by the time that it has all been written.
    await new Promise((written) => child.stdin.write(long, written));
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  });

  test("for a reader", async () => {
    const dir = new Workdir({ "a.jsonl": ORIGINAL + long });
    const child = start(dir, ["compact", "a.jsonl"]);
    await once(child.stdout, "readable");
    child.stdout.on("readable", () => {});
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([null, "SIGTERM"]);
    expect(tempFiles(dir)).toEqual([]);
  });
});
