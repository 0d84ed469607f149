import { cpSync, readFileSync, renameSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Progress } from "../../src/io/progress.js";
import { memorySource } from "../../src/io/source.js";
import { findRun } from "../../src/store/find-run.js";
import { UndoIndex } from "../../src/store/undo-index.js";
import { fixture, toJsonl } from "../support/files.js";
import { restored } from "../support/promises.js";
import { type RunOptions, run } from "../support/run.js";
import { CHAT, chatOf, exchange, fixtureText, PROMPT, STORE, Workdir } from "../support/workdir.js";

const TURN = toJsonl([PROMPT]);

async function inPlace(dir: Workdir, command: "compact" | "repair" | "restore", options: RunOptions = {}) {
  const report = await run(command, dir.path("a.jsonl"), { to: "in-place", ...options });
  expect(report.error ?? report.status).toBe("ok");
}

async function expectRefusal(dir: Workdir, message: string) {
  const before = dir.snapshot();
  const report = await run("restore", dir.path("a.jsonl"), { to: "in-place" });
  expect(report).toMatchObject({ status: "failed", error: expect.stringContaining(message) });
  expect(report.error).not.toContain("\n");
  expect(dir.snapshot()).toEqual(before);
}

async function compacted(original = CHAT) {
  const dir = new Workdir({ "a.jsonl": original });
  await inPlace(dir, "compact");
  return { dir, record: dir.files().find((name) => name.endsWith(".undo")) ?? "" };
}

test("repeated runs are undone one at a time", async () => {
  const { dir } = await compacted();
  const once = dir.read("a.jsonl");
  await inPlace(dir, "compact", { policy: { window: { maxMessages: 4 } } });
  for (const earlier of [once, CHAT]) {
    await inPlace(dir, "restore");
    expect(dir.read("a.jsonl")).toBe(earlier);
  }
  await expectRefusal(dir, "no undo record matches");
});

test("a file is matched by content: moved, renamed or piped", async () => {
  const { dir } = await compacted();
  dir.write("elsewhere/b.jsonl", dir.read("a.jsonl"));
  expect(dir.ok("restore elsewhere/b.jsonl").stdout).toBe(CHAT);
  expect(dir.ok("restore", { input: dir.read("a.jsonl") }).stdout).toBe(CHAT);
});

test("lines appended between and after runs are kept", async () => {
  const { dir } = await compacted();
  dir.write("a.jsonl", dir.read("a.jsonl") + TURN);
  await inPlace(dir, "compact", { policy: { prune: { keepLast: 1 } } });
  dir.write("a.jsonl", dir.read("a.jsonl") + TURN);
  await inPlace(dir, "restore");
  expect(await restored(dir.path("a.jsonl"))).toBe(CHAT + TURN + TURN);
});

test.each(["", "\n", "\r\n"])("a line appended after %j to an output without a final newline is kept", async (gap) => {
  const { dir } = await compacted(CHAT.trimEnd());
  dir.write("a.jsonl", dir.read("a.jsonl") + gap + TURN);
  expect(await restored(dir.path("a.jsonl"))).toBe(CHAT.trimEnd() + (gap || "\n") + TURN);
});

test.each([" ", "\t ", "\n  ", " ".repeat(99)])("a line appended to an output that ends in %j is kept", async (end) => {
  const { dir } = await compacted(CHAT.trimEnd() + end);
  dir.write("a.jsonl", dir.read("a.jsonl") + TURN);
  expect(await restored(dir.path("a.jsonl"))).toBe(`${CHAT.trimEnd()}${end}\n${TURN}`);
});

test("a repair that dropped a torn last line is undone once only", async () => {
  const dir = new Workdir({ "a.jsonl": `${CHAT}{"role":` });
  await inPlace(dir, "repair");
  await inPlace(dir, "restore");
  expect(dir.read("a.jsonl")).toBe(`${CHAT}{"role":`);
  await expectRefusal(dir, "already the original");
});

test("a file that needed --from comes back without it", async () => {
  const mixed = `${CHAT}{"role":"user","content":[{"type":"input_text","text":"Go on."}]}\n`;
  const dir = new Workdir({ "a.jsonl": mixed });
  await inPlace(dir, "compact", { from: "openai-chat", policy: { prune: { keepLast: 1 } } });
  expect(await restored(dir.path("a.jsonl"))).toBe(mixed);
});

test("of two inputs with one output the recorded path wins, and a tie is refused", () => {
  const original = (name: string) => chatOf(exchange("a", name)) + TURN;
  const dir = new Workdir({ "a.jsonl": original("a"), "b.jsonl": original("b") });
  dir.ok("compact . --in-place --max-messages 1");
  expect([dir.read("a.jsonl"), dir.read("b.jsonl")]).toEqual([TURN, TURN]);
  for (const name of ["a", "b"]) expect(dir.ok(`restore ${name}.jsonl`).stdout).toBe(original(name));
  renameSync(dir.path("a.jsonl"), dir.path("c.jsonl"));
  expect(dir.ok("restore c.jsonl").stdout).toBe(original("a"));
  rmSync(dir.path("b.jsonl"));
  dir.refuses("restore c.jsonl --in-place", /different inputs gave this same output.*from .*[ab]\.jsonl/);
});

test("a dataset that was compacted in pieces, through pipes, comes back whole", () => {
  const pieces = ["a", "b", "c"].map((id) =>
    toJsonl([{ messages: [PROMPT, ...exchange(id, id.repeat(900)), PROMPT, { role: "assistant", content: id }] }]),
  );
  const dir = new Workdir();
  const outputs = pieces.map((input) => dir.ok("compact --keep-last 0", { input }).stdout);
  expect(outputs.join("").match(/moved to/g)).toHaveLength(3);
  expect(dir.ok("restore", { input: outputs.join("") }).stdout).toBe(pieces.join(""));
  const unchanged = toJsonl([{ messages: [PROMPT] }]);
  const withGaps = (texts: string[]) => ["", ...texts, ""].join(unchanged);
  expect(dir.ok("restore", { input: withGaps(outputs) }).stdout).toBe(withGaps(pieces));
  dir.refuses("restore", "joined from pieces", { input: outputs.join("").replace('"content":"b"', '"content":"B"') });
});

test("a store is listed once, however many files are looked up", async () => {
  const { dir, record } = await compacted();
  const indexes = [new UndoIndex(dir.path(STORE))];
  const find = (tail: string) => {
    const source = memorySource(Buffer.from(dir.read("a.jsonl") + tail));
    return findRun({ source, path: dir.path("a.jsonl"), indexes, progress: new Progress() });
  };
  expect(await find("")).toMatchObject({ run: { record: dir.path(record) } });
  rmSync(dir.path(STORE), { recursive: true });
  expect(await find(TURN)).toMatchObject({ run: { record: dir.path(record) } });
});

test("a walk skips files that were never compacted", async () => {
  const { dir } = await compacted();
  dir.write("b.jsonl", TURN);
  expect(dir.report("restore . --in-place").report.total).toMatchObject({ ok: 1, skipped: 1, failed: 0 });
  expect(dir.read("a.jsonl")).toBe(CHAT);
});

describe("refuses, and says why", () => {
  test("a missing record", async () => {
    const { dir, record } = await compacted();
    rmSync(dir.path(record));
    dir.refuses("restore a.jsonl --in-place", /no undo record matches.*--spill-dir/);
  });

  test("an edited file", async () => {
    const { dir } = await compacted();
    dir.write("a.jsonl", dir.read("a.jsonl").replace("coding", "CODING"));
    await expectRefusal(dir, "edited since");
  });

  test.each<[string, (record: string) => string, string]>([
    ["altered content", (record) => `${record.slice(0, 200)}TALLY${record.slice(205)}`, "altered or cut short"],
    ["an altered offset", (record) => record.replace(/\n\d/, "\n9"), "altered or cut short"],
    ["an altered summary", (record) => record.replace('"rounds"', '"Rounds"'), "altered or cut short"],
    ["half its length", (record) => record.slice(0, record.length / 2), "altered or cut short"],
    ["nothing in it", () => "", "altered or cut short"],
    ["a later version", (record) => record.replace("undo 2", "undo 3"), "from a newer ctxwin"],
  ])("a record with %s", async (_, alter, message) => {
    const { dir, record } = await compacted();
    dir.write(record, Buffer.from(alter(readFileSync(dir.path(record), "latin1")), "latin1"));
    await expectRefusal(dir, message);
  });
});

describe("what version 1 stored", () => {
  function stored() {
    const dir = new Workdir({ "a.jsonl": fixtureText("stored/v1/compacted.jsonl") });
    cpSync(fixture("stored/v1/store"), dir.path(STORE), { recursive: true });
    return dir;
  }

  test("is still restored", () => {
    expect(stored().ok("restore a.jsonl").stdout).toBe(fixtureText("stored/v1/original.jsonl"));
  });

  test("still has its stubs and pointers recognised", () => {
    const dir = stored();
    expect(dir.report("validate a.jsonl").file?.findings).toEqual([]);
    expect(dir.ok("compact a.jsonl --keep-last 1 --evict-over 200").stdout).toBe(dir.read("a.jsonl"));
    rmSync(dir.path(STORE), { recursive: true });
    expect(dir.report("validate a.jsonl").file?.findings).toMatchObject([
      { rule: "missing-spill" },
      { rule: "missing-spill" },
    ]);
  });
});

test("the report says when an earlier run is left to undo", async () => {
  const { dir } = await compacted();
  await inPlace(dir, "compact", { policy: { window: { maxMessages: 4 } } });
  const saysSo = () => dir.ok("restore a.jsonl --in-place").stdout.includes("An earlier run can be undone too");
  expect([saysSo(), saysSo()]).toEqual([true, false]);
});

test("a mirrored tree comes back whole, with the files that no run changed", () => {
  const dir = new Workdir({ "logs/a.jsonl": CHAT, "logs/short.jsonl": TURN });
  dir.ok("compact logs --out-dir out");
  const { report } = dir.report("restore out --out-dir back");
  expect(report.files.map(({ status }) => status)).toEqual(["ok", "skipped"]);
  expect([dir.read("back/a.jsonl"), dir.read("back/short.jsonl")]).toEqual([CHAT, TURN]);
});
