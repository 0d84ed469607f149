import { expect, test } from "vitest";
import { spillName } from "../../src/transcript/spill-names.js";
import { CHAT, chatOf, exchange, STORE, Workdir } from "../support/workdir.js";

const [OLD, SHARED] = ["old\n".repeat(99), "shared\n".repeat(99)];

/** A run of 40 days ago and one of today, which share a spill. */
function twoRuns() {
  const dir = new Workdir({
    "old.jsonl": chatOf(exchange("a", OLD), exchange("b", SHARED)),
    "new.jsonl": chatOf(exchange("c", SHARED)),
  });
  dir.ok("compact old.jsonl --in-place --keep-last 0");
  const earlier = dir.files();
  dir.ok("compact new.jsonl --in-place --keep-last 0");
  for (const name of earlier) dir.age(name, 40);
  return dir;
}

test("removes old undo records, and the spills that no newer run uses", () => {
  const dir = twoRuns();
  const before = dir.bytes();
  const { stores } = JSON.parse(dir.ok("clean --older-than 30d --json").stdout);
  expect(stores).toEqual([{ store: dir.path(STORE), undoRecords: 1, spills: 1, bytes: before - dir.bytes() }]);
  expect(dir.files(STORE).filter((name) => name.endsWith(".txt"))).toEqual([spillName(SHARED, "txt")]);
  expect(dir.ok("restore new.jsonl").stdout).toBe(chatOf(exchange("c", SHARED)));
});

test.each(["/mnt/store/", "store:"])("keeps a spill behind an earlier pointer with the prefix %s", (prefix) => {
  const dir = new Workdir({ "a.jsonl": chatOf(exchange("a", OLD), exchange("b", SHARED)) });
  dir.ok(`compact a.jsonl --in-place --keep-last 1 --pointer-prefix ${prefix}`);
  for (const name of dir.files()) dir.age(name, 40);
  dir.ok(`compact a.jsonl --in-place --keep-last 0 --pointer-prefix ${prefix}`);
  dir.ok("clean --older-than 30d");
  expect(dir.files(STORE)).toContain(spillName(OLD, "txt"));
  dir.ok("validate a.jsonl --rule missing-spill=error");
});

test("--dry-run only tells", () => {
  const dir = twoRuns();
  const before = dir.snapshot();
  expect(dir.ok("clean --older-than 30d --dry-run").stdout).toMatch(/^Would remove 1 undo record and 1 spill file /);
  expect(dir.snapshot()).toEqual(before);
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

test("spares the user's own files in a folder that served as a store", () => {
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
