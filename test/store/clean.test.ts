import { mkdirSync, renameSync, symlinkSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { cleanStore } from "../../src/store/clean.js";
import { spillName } from "../../src/transcript/spill-names.js";
import { runWith } from "../support/faults.js";
import { restored } from "../support/promises.js";
import { run } from "../support/run.js";
import { CHAT, chatOf, exchange, STORE, Workdir } from "../support/workdir.js";

const DAY = 86_400_000;
const [OLD, SHARED] = ["old\n".repeat(99), "shared\n".repeat(99)];

async function compact(dir: Workdir, name: string, keepLast = 0, pointerPrefix?: string) {
  const report = await run("compact", dir.path(name), {
    to: "in-place",
    policy: { prune: { keepLast } },
    pointerPrefix,
  });
  expect(report.error ?? report.status).toBe("ok");
}

/** A run of 40 days ago and one of today, which share a spill. */
async function twoRuns() {
  const dir = new Workdir({
    "old.jsonl": chatOf(exchange("a", OLD), exchange("b", SHARED)),
    "new.jsonl": chatOf(exchange("c", SHARED)),
  });
  await compact(dir, "old.jsonl");
  const earlier = dir.files();
  await compact(dir, "new.jsonl");
  for (const name of earlier) dir.age(name, 40);
  return dir;
}

test("removes old undo records, and the spills that no newer run uses", async () => {
  const dir = await twoRuns();
  const before = dir.bytes();
  const { stores } = JSON.parse(dir.ok("clean --older-than 30d --json").stdout);
  expect(stores).toEqual([
    { store: dir.path(STORE), undoRecords: 1, spills: 1, bytes: before - dir.bytes(), referencedBy: 1 },
  ]);
  expect(dir.files(STORE).filter((name) => name.endsWith(".txt"))).toEqual([spillName(SHARED, "txt")]);
  expect(await restored(dir.path("new.jsonl"))).toBe(chatOf(exchange("c", SHARED)));
});

test.each(["/mnt/store/", "store:"])("keeps a spill behind an earlier pointer with the prefix %s", async (prefix) => {
  const dir = new Workdir({ "a.jsonl": chatOf(exchange("a", OLD), exchange("b", SHARED)) });
  await compact(dir, "a.jsonl", 1, prefix);
  for (const name of dir.files()) dir.age(name, 40);
  await compact(dir, "a.jsonl", 0, prefix);
  dir.ok("clean --older-than 30d");
  expect(dir.files(STORE)).toContain(spillName(OLD, "txt"));
  dir.ok("validate a.jsonl --rule missing-spill=error");
});

test("--dry-run only tells", async () => {
  const dir = await twoRuns();
  const before = dir.snapshot();
  expect(dir.ok("clean --older-than 30d --dry-run").stdout).toMatch(/^Would remove 1 undo record and 1 spill file /);
  expect(dir.snapshot()).toEqual(before);
});

test.each([true, false])("a new spill that no record lists yet stays (dry run: %s)", async (dryRun) => {
  const dir = new Workdir({ [`${STORE}/${spillName(SHARED, "txt")}`]: SHARED });
  expect((await cleanStore(dir.path(STORE), Date.now() - DAY, dryRun)).removed).toEqual([]);
});

test("an old spill stays if a run that uses it ends while clean is deciding", async () => {
  const dir = new Workdir({ "a.jsonl": chatOf(exchange("a", OLD)) });
  await compact(dir, "a.jsonl");
  const spill = spillName(OLD, "txt");
  dir.age(`${STORE}/${spill}`, 40);
  renameSync(dir.path(`${STORE}/undo`), dir.path("unpublished"));
  const spills = new Set<string>();
  // `clean` asks this after it has read the records.
  vi.spyOn(spills, "has").mockImplementationOnce(() => {
    renameSync(dir.path("unpublished"), dir.path(`${STORE}/undo`));
    return true;
  });
  await cleanStore(dir.path(STORE), Date.now() - DAY, false, { records: new Set(), spills });
  expect(dir.list(STORE)).toEqual(expect.arrayContaining([spill, "undo"]));
});

test("finds the stores below a folder, and what killed runs left there long ago", () => {
  const dir = new Workdir({ "x/a.jsonl": CHAT, "y/a.jsonl": CHAT, "x/.ctxwin-tmp-dead": "", "x/.ctxwin-tmp-live": "" });
  dir.ok("compact . --in-place");
  for (const name of dir.files()) if (!name.endsWith("live")) dir.age(name, 2);
  dir.ok("clean . --older-than 0");
  expect(dir.files()).toEqual([
    "x/.ctxwin-tmp-live",
    "x/a.jsonl",
    `x/${STORE}/.gitignore`,
    "y/a.jsonl",
    `y/${STORE}/.gitignore`,
  ]);
});

test("keeps the user's own files in a folder that served as a store", () => {
  const dir = new Workdir({ "a.jsonl": CHAT, "assets/.gitignore": "tmp", "assets/0123456789abcdef.png": "mine" });
  dir.ok("compact a.jsonl --in-place --spill-dir assets");
  for (const name of dir.files()) dir.age(name, 2);
  dir.ok("clean assets --older-than 1d");
  expect(dir.files("assets")).toEqual([".gitignore", "0123456789abcdef.png"]);
});

test("a folder in which nothing has been cut yet is no failure", () => {
  const dir = new Workdir({ "logs/a.jsonl": CHAT });
  expect(dir.ok("clean logs --older-than 1d").stdout).toContain("There is no store under");
});

test.each([
  ["clean", "--older-than"],
  ["clean --older-than 1d", "there is no store at"],
  ["clean a.jsonl --older-than 1d", "there is no store at"],
])("refuses %s", (args, message) => {
  new Workdir({ "a.jsonl": CHAT }).refuses(args, message);
});

test("a damaged newer record keeps the spills, and says so, but old records go", async () => {
  const dir = await twoRuns();
  const damaged = `${STORE}/undo/1-${"0".repeat(16)}-${"0".repeat(16)}.undo`;
  dir.write(damaged, "torn");
  const { stdout, stderr } = dir.ok("clean --older-than 30d");
  expect(stdout).toContain("Removed 1 undo record and 0 spill files");
  expect(stderr).toContain(`${damaged} cannot be read`);
});

test("finds a store behind links, once", () => {
  const dir = new Workdir({ "x/a.jsonl": CHAT, "y/a.jsonl": CHAT });
  mkdirSync(dir.path("disk"));
  for (const folder of ["x", "y"]) symlinkSync("../disk", dir.path(`${folder}/${STORE}`));
  dir.ok("compact . --in-place");
  expect(JSON.parse(dir.ok("clean . --older-than 0 --json").stdout).stores).toMatchObject([{ undoRecords: 2 }]);
  expect(dir.files("disk")).toEqual([".gitignore"]);
});

test("puts back what a killed clean had set aside", async () => {
  const dir = await twoRuns();
  const spill = `${STORE}/${spillName(SHARED, "txt")}`;
  renameSync(dir.path(spill), dir.path(`${spill}.0123abcd.ctxwin-aside`));
  dir.ok("clean --older-than 30d");
  expect(dir.read(spill)).toBe(SHARED);
});

describe("at the same time as", () => {
  const ORIGINAL = chatOf(exchange("a", OLD), exchange("b", SHARED));
  const [COMPACT, CLEAN] = ["compact a.jsonl -o b.jsonl --keep-last 0", "clean --older-than 30d"];

  /** Over the store of the same run 40 days ago, runs `rival` before each writing call of `args` in turn. */
  async function* races(args: string, rival: string) {
    for (let at = 1; ; at++) {
      const dir = new Workdir({ "a.jsonl": ORIGINAL });
      await run("compact", dir.path("a.jsonl"), { to: dir.path("b.jsonl"), policy: { prune: { keepLast: 0 } } });
      for (const name of dir.files()) dir.age(name, 40);
      const { calls, status, stderr } = runWith(dir, args, { at, rival: rival.split(" ") });
      if (calls.length < at) return expect(at).toBeGreaterThan(3);
      expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
      yield dir;
    }
  }

  test.each([
    [COMPACT, CLEAN],
    [CLEAN, COMPACT],
  ])("compact leaves its spills and record (during %s)", async (args, rival) => {
    for await (const dir of races(args, rival)) {
      expect(dir.files(STORE)).toHaveLength(4);
      expect((await run("validate", dir.path("b.jsonl"))).findings).toEqual([]);
      expect((await run("restore", dir.path("b.jsonl"))).status).toBe("ok");
    }
  });

  test("another clean is no failure", async () => {
    for await (const dir of races(CLEAN, CLEAN)) expect(dir.files(STORE)).toEqual([".gitignore"]);
  });
});
