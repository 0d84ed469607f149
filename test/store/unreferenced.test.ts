import { execFileSync } from "node:child_process";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { clean } from "../../src/cli/clean.js";
import { CHUNK_BYTES, memorySource } from "../../src/io/source.js";
import { spillsNamedIn } from "../../src/store/references.js";
import { CODEX_DAY, homeWithSessions } from "../agents/home.js";
import { runWith } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { chatOf, exchange, PROMPT, Workdir } from "../support/workdir.js";

const [A, TURN] = ["logs/a.jsonl", toJsonl([PROMPT])];
const ORIGINAL = chatOf(exchange("a", "one\n".repeat(99)), exchange("b", "two\n".repeat(99)));
const compact = (dir: Workdir, name: string, keepLast: number, to = "in-place") =>
  run("compact", dir.path(name), { to, policy: { prune: { keepLast } } });

async function compacted() {
  const dir = new Workdir({ [A]: ORIGINAL });
  await compact(dir, A, 1);
  return dir;
}

function move(dir: Workdir, to: string, change: (text: string) => string | Buffer = (text) => text) {
  const content = change(dir.read(A));
  rmSync(dir.path(A));
  dir.write(to, content);
}

const removedBy = (dir: Workdir, args = "logs --unreferenced") =>
  JSON.parse(dir.ok(`clean ${args} --json`).stdout).stores[0];

async function expectAllKept(dir: Workdir, place = "logs") {
  // What was written in this very millisecond would stay for being new.
  const store = "logs/large_tool_results";
  for (const name of dir.files(store)) dir.age(`${store}/${name}`, 1);
  const before = dir.files(store);
  expect(before).toContainEqual(expect.stringMatching(/\.undo$/));
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  await clean(dir.path(place), { unreferenced: true, quiet: true }).finally(() => stderr.mockRestore());
  expect(dir.files(store)).toEqual(before);
}

test.each<[string, (dir: Workdir) => unknown]>([
  ["deleted", (dir) => rmSync(dir.path(A))],
  ["restored", (dir) => run("restore", dir.path(A), { to: "in-place" })],
])("frees what was stored for a transcript that was %s", async (_, change) => {
  const dir = await compacted();
  await change(dir);
  symlinkSync("nowhere", dir.path("logs/link.jsonl"));
  expect(removedBy(dir, "logs --unreferenced --older-than 1d")).toMatchObject({ bytes: 0 });
  for (const flag of [" --dry-run", ""])
    expect(removedBy(dir, `logs --unreferenced${flag}`)).toMatchObject({ undoRecords: 1, spills: 1 });
});

test.each<[string, (dir: Workdir) => unknown]>([
  ["left as it was", () => {}],
  ["moved, renamed and grown", (dir) => move(dir, "logs/old/a.bak", (text) => text + TURN)],
  ["gzipped", (dir) => move(dir, `${A}.gz`, (text) => gzipSync(text))],
  ["edited", (dir) => dir.write(A, TURN)],
  ["edited and renamed", (dir) => move(dir, "logs/b.jsonl", (text) => TURN + text)],
  [
    "compacted again to a file that was then edited",
    async (dir) => {
      await compact(dir, A, 0, dir.path("logs/b.jsonl"));
      rmSync(dir.path(A));
      dir.write("logs/b.jsonl", TURN);
    },
  ],
  [
    "renamed, grown and compacted again into another folder",
    async (dir) => {
      move(dir, "logs/b.jsonl", (text) => text + TURN);
      await compact(dir, "logs/b.jsonl", 0, dir.path("logs/out/c.jsonl"));
      rmSync(dir.path("logs/b.jsonl"));
    },
  ],
])("keeps it for one that was %s", async (_, change) => {
  const dir = await compacted();
  await change(dir);
  for (const place of ["logs", "logs/large_tool_results"]) await expectAllKept(dir, place);
});

describe("keeps the record of a run without spills, if its output", () => {
  const TAR_HEAD = Buffer.concat([Buffer.alloc(257, "a"), Buffer.from("ustar\0"), Buffer.alloc(249)]);
  const git = (dir: Workdir, args: string) =>
    execFileSync("git", `-c user.name=a -c user.email=a@example.com ${args}`.split(" "), { cwd: dir.cwd });

  test.each<[string, (dir: Workdir) => unknown]>([
    [
      "is in a tar.gz",
      (dir) => move(dir, "logs/old.tgz", (text) => gzipSync(Buffer.concat([TAR_HEAD, Buffer.from(text)]))),
    ],
    ["is packed in an unknown way", (dir) => move(dir, "logs/a.br", (text) => brotliCompressSync(text))],
    ["was saved as UTF-16", (dir) => move(dir, "logs/b.txt", (text) => Buffer.from(text, "utf16le"))],
    ["is a string in another file", (dir) => move(dir, "logs/all.json", (text) => JSON.stringify({ text }))],
    ["was joined to another file", (dir) => move(dir, "logs/all.jsonl", (text) => TURN + text)],
    ["was moved into the store", (dir) => move(dir, "logs/large_tool_results/old/a.jsonl")],
    [
      "is in a linked folder",
      (dir) => {
        move(dir, "cold/a.jsonl");
        symlinkSync("../cold", dir.path("logs/old"));
        symlinkSync("../logs", dir.path("cold/back"));
      },
    ],
    [
      "is in git's history",
      (dir) => {
        for (const args of ["init -q", "add logs", "commit -qm logs", `rm -q ${A}`]) git(dir, args);
      },
    ],
  ])("%s", async (_, change) => {
    const dir = new Workdir({ [A]: ORIGINAL });
    await run("compact", dir.path(A), { to: "in-place", policy: { prune: { keepLast: 0 }, spills: false } });
    change(dir);
    await expectAllKept(dir);
  });
});

test("names an archive that keeps it from freeing anything, and is not held up by an image", async () => {
  const dir = await compacted();
  move(dir, "logs/shot.png", () => Buffer.from("89504e470d0a1a0a0000000d", "hex"));
  dir.write("logs/old.zip", Buffer.from("504b030414000000", "hex"));
  expect(dir.ok("clean logs --unreferenced").stderr).toMatch(/everything was kept, since \S+old\.zip may hold/);
  rmSync(dir.path("logs/old.zip"));
  expect(removedBy(dir)).toMatchObject({ undoRecords: 1, spills: 1 });
});

test("frees what a deleted file left in a repository that never held it", async () => {
  const dir = await compacted();
  execFileSync("git", ["init", "-q"], { cwd: dir.cwd });
  rmSync(dir.path(A));
  expect(removedBy(dir)).toMatchObject({ undoRecords: 1, spills: 1 });
});

test.each([true, false])("keeps a spill that only another spill points at (with its record: %s)", async (hasRecord) => {
  const dir = await compacted();
  const earlier = dir.files();
  dir.write("logs/b.jsonl", chatOf(exchange("cat", dir.read(A))));
  await compact(dir, "logs/b.jsonl", 0);
  rmSync(dir.path(A));
  if (!hasRecord) rmSync(dir.path(dir.files().find((name) => name.endsWith(".undo") && !earlier.includes(name))));
  for (const name of dir.files()) dir.age(name, 1);
  await clean(dir.path("logs"), { unreferenced: true, quiet: true });
  const spillsIn = (names: string[]) => names.filter((name) => name.endsWith(".txt"));
  expect(spillsIn(dir.files())).toHaveLength(spillsIn(earlier).length + 1);
});

test("a spill's name is found also where it lies across two chunks of a file", () => {
  const name = "0123456789ab.txt";
  for (const before of [1, 8, 14]) {
    const source = memorySource(Buffer.from(" ".repeat(CHUNK_BYTES - before) + name));
    expect(spillsNamedIn(source)).toContain(name);
  }
});

test("keeps it for an output that went to stdout, and keeps spills that no run lists", () => {
  const dir = new Workdir();
  dir.ok("compact --keep-last 0", { input: ORIGINAL });
  expect(removedBy(dir, "--unreferenced")).toMatchObject({ bytes: 0 });
  rmSync(dir.path("large_tool_results/undo"), { recursive: true });
  expect(removedBy(dir, "--unreferenced")).toMatchObject({ bytes: 0 });
});

test("keeps everything if a file cannot be read", async () => {
  const dir = await compacted();
  move(dir, `${A}.gz`, (text) => gzipSync(text).subarray(0, 50));
  const { status, stdout, stderr } = dir.run("clean logs --unreferenced");
  expect(status).toBe(2);
  expect(stdout + stderr).toMatch(/^Removed 0 undo records.*a\.jsonl\.gz or its undo record cannot be read/s);
});

test("keeps it for a session that Codex has archived", () => {
  const { dir, paths, home } = homeWithSessions();
  const fork = dir.report(["compact", paths.codex, "--fork"], home).file?.output ?? "";
  dir.write(".codex/archived_sessions/.keep", "");
  renameSync(dir.path(fork), dir.path(".codex/archived_sessions/rollout-a.jsonl"));
  expect(dir.ok(`clean ${CODEX_DAY} --unreferenced`, home).stdout).toContain("Removed 0 undo records and 0 spill");
});

test("keeps the files of a run that is in progress, at whichever step", async () => {
  for (let at = 1; ; at++) {
    const dir = await compacted();
    const rival = ["clean", "logs", "--unreferenced"];
    const { calls, status } = runWith(dir, `compact ${A} -o logs/b.jsonl --keep-last 0`, { at, rival });
    if (calls.length < at) return expect(at).toBeGreaterThan(3);
    expect(status).toBe(0);
    expect((await run("validate", dir.path("logs/b.jsonl"))).findings).toEqual([]);
    expect((await run("restore", dir.path("logs/b.jsonl"))).status).toBe("ok");
  }
});

test("--older-than counts the transcripts that still point at what goes", async () => {
  const dir = await compacted();
  dir.write("logs/copy.jsonl", TURN + dir.read(A));
  dir.write("logs/other.jsonl", TURN);
  for (const flag of [" --dry-run", ""])
    expect(dir.ok(`clean logs --older-than 0${flag}`).stdout).toContain("2 transcripts still point at these");
});
