import { chmodSync, symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { planJobs } from "../../src/cli/destinations.js";
import { findFiles } from "../../src/io/find-files.js";
import { asUser } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { CHAT, chatOf, exchange, ORPHAN, PROMPT, STORE, Workdir } from "../support/workdir.js";

const tree = () =>
  new Workdir({
    "logs/b.jsonl": CHAT,
    "logs/a.ndjson": CHAT,
    "logs/old/c.jsonl.gz": gzipSync(CHAT),
    "logs/.d/e.jsonl": CHAT,
  });
const ALL = ["logs/.d/e.jsonl", "logs/a.ndjson", "logs/b.jsonl", "logs/old/c.jsonl.gz"];
const statuses = (dir: Workdir, args: string) => {
  const { status, report } = dir.report(args);
  return { exit: status, ...Object.fromEntries(report.files.map((file) => [file.path, file.status])) };
};

describe("finding files", () => {
  test.each([
    ["logs", ALL],
    ["logs/**/*.jsonl", ["logs/.d/e.jsonl", "logs/b.jsonl"]],
    ["logs/{a,b}.*", ["logs/a.ndjson", "logs/b.jsonl"]],
    ["logs/b.jsonl logs/*.jsonl ./logs/b.jsonl", ["logs/b.jsonl"]],
    ["logs --ignore old --ignore *.ndjson", ["logs/.d/e.jsonl", "logs/b.jsonl"]],
    ["logs --ignore logs/old/", ALL.slice(0, 3)],
    ["logs/a.ndjson logs/b.jsonl --ignore b.*", ["logs/a.ndjson"]],
  ])("%s", (args, paths) => {
    expect(
      tree()
        .report(`validate ${args}`)
        .report.files.map(({ path }) => path),
    ).toEqual(paths);
  });

  test("a walk leaves out stores, own outputs and link loops, unless a glob asks for the outputs", () => {
    const others = [`${STORE}/x.jsonl`, "node_modules/x.jsonl", "a.compact.jsonl", "a.restored.jsonl"];
    const dir = new Workdir(Object.fromEntries(["a.jsonl", ...others].map((name) => [name, CHAT])));
    symlinkSync(".", dir.path("again"));
    expect(statuses(dir, "validate .")).toEqual({ exit: 0, "a.jsonl": "ok" });
    expect(statuses(dir, "validate *.compact.jsonl")).toEqual({ exit: 0, "a.compact.jsonl": "ok" });
  });

  test.each(["validate .", "validate *.jsonl", "compact . --in-place --older-than 0s"])(
    "%s names the links that lead nowhere, and fails",
    (args) => {
      const dir = new Workdir({ "a.jsonl": CHAT });
      symlinkSync("loop.jsonl", dir.path("loop.jsonl"));
      symlinkSync("unmounted/a.jsonl", dir.path("gone.jsonl"));
      expect(statuses(dir, args)).toEqual({ exit: 2, "a.jsonl": "ok", "gone.jsonl": "failed", "loop.jsonl": "failed" });
    },
  );

  test("a folder or file without permission fails by name, and stops no other", async () => {
    const dir = new Workdir({ "a/x.jsonl": CHAT, "b.jsonl": CHAT, "c/x.jsonl": CHAT, "out/a/y": "" });
    chmodSync(dir.cwd, 0o755);
    for (const name of ["a", "b.jsonl"]) chmodSync(dir.path(name), 0);
    await asUser(1001, async () => {
      const found = findFiles(dir.cwd, true, []);
      const inputs = found.map((file) => ({ ...file, by: "walk" as const }));
      const jobs = planJobs(inputs, { outDir: dir.path("out") }, true);
      expect(await Promise.all(jobs.map(({ path }) => run("validate", path)))).toMatchObject([
        { path: dir.path("a"), status: "failed", error: expect.stringMatching(/searched: permission denied/) },
        { path: dir.path("b.jsonl"), status: "failed", error: expect.stringMatching(/read: permission denied/) },
        { path: dir.path("c/x.jsonl"), status: "ok" },
      ]);
      expect(findFiles(dir.cwd, true, ["a"])).toHaveLength(2);
    });
    chmodSync(dir.path("a"), 0o755);
  });

  test("other data is skipped, but a .jsonl has to parse", () => {
    const dir = new Workdir({
      "a.jsonl": CHAT,
      "log.jsonl": '{"n":1}\n',
      "ts.json": "// comment\n{}",
      "notes.md": "# Notes",
    });
    const skipped = { "a.jsonl": "ok", "log.jsonl": "skipped", "ts.json": "skipped" };
    expect(statuses(dir, "validate *")).toEqual({ exit: 0, ...skipped, "notes.md": "skipped" });
    dir.write("torn.jsonl", '{"role":');
    expect(statuses(dir, "validate .")).toEqual({ exit: 1, ...skipped, "torn.jsonl": "invalid" });
  });

  test("a run that finds no transcript fails", () => {
    const { status, stdout, stderr } = new Workdir({ "log.jsonl": '{"n":1}\n' }).run("validate .");
    expect({ status, stdout }).toEqual({
      status: 2,
      stdout: "log.jsonl: skipped: unknown format\nNo transcript was checked.\n",
    });
    expect(stderr).toContain("no transcript was found");
  });

  test("--older-than spares recent files, and finding only those is no failure", () => {
    const dir = new Workdir({ "new.jsonl": CHAT, "old.jsonl": CHAT });
    dir.age("old.jsonl", 8);
    expect(statuses(dir, "compact . --in-place --older-than 7d")).toEqual({
      exit: 0,
      "new.jsonl": "skipped",
      "old.jsonl": "ok",
    });
    expect(dir.read("new.jsonl")).toBe(CHAT);
    expect(dir.ok("compact new.jsonl --in-place --older-than 1w").stdout).toContain("skipped: newer than --older-than");
  });
});

describe("writing", () => {
  test("--out-dir mirrors the tree around one store, and restore mirrors it back", () => {
    const dir = tree();
    dir.ok("compact logs --out-dir out");
    expect(dir.files("out").filter((name) => !name.startsWith(STORE))).toEqual(dir.files("logs"));
    expect(dir.read("out/.d/e.jsonl")).toContain(`moved to ../${STORE}/`);
    expect(dir.report("validate out").report.total).toMatchObject({ ok: 4, warnings: 0 });
    dir.ok("restore out --out-dir back");
    expect(dir.files("back")).toEqual(dir.files("logs"));
    expect(dir.read("back/.d/e.jsonl")).toBe(CHAT);
  });

  test("an --out-dir inside the tree is not read on the next run", () => {
    const dir = tree();
    dir.ok("compact logs --out-dir logs/out");
    expect(dir.report("compact logs --out-dir logs/out").report.files.map(({ path }) => path)).toEqual(ALL);
  });

  test("one bad file stops no other, and the worst sets the exit code", () => {
    const dir = new Workdir({ "bad.jsonl": toJsonl([PROMPT, ORPHAN]), "z.jsonl": CHAT });
    expect(statuses(dir, "compact . --out-dir out")).toEqual({ exit: 1, "bad.jsonl": "invalid", "z.jsonl": "ok" });
    expect(statuses(dir, "compact z.jsonl/x bad.jsonl z.jsonl --in-place")).toMatchObject({
      exit: 2,
      "z.jsonl/x": "failed",
    });
    expect(dir.read("z.jsonl")).toBe(dir.read("out/z.jsonl"));
  });

  test.each(["--in-place", "--fork", "--out-dir out", "--in-place --discard --preset balanced"])(
    "the total of %s is the change on disk",
    (flags) => {
      const dir = tree();
      const before = dir.bytes();
      const { diskBytes } = dir.report(`compact logs ${flags}`).report.total;
      expect(diskBytes).toBe(dir.bytes() - before);
    },
  );

  test("one thread and two write the same files, and report them in the same order", () => {
    const dir = new Workdir();
    for (let n = 0; n < 200; n++)
      dir.write(`logs/${n}.jsonl`, chatOf(exchange("a", "shared\n".repeat(99)), exchange("b", `${n}\n`.repeat(999))));
    const outcome = (jobs: number) => {
      const { report } = dir.report(`compact logs --out-dir out${jobs} --keep-last 0 --jobs ${jobs}`);
      const written = dir.files(`out${jobs}`).filter((name) => !name.endsWith(".undo"));
      return {
        rows: report.files.map(({ path, status, after, passes }) => ({ path, status, after, passes })),
        files: written.map((name) => [name, dir.read(`out${jobs}/${name}`)]),
      };
    };
    const single = outcome(1);
    expect(single.files).toHaveLength(200 + 201 + 1);
    expect(outcome(2)).toEqual(single);
  });

  test("the report lists the largest of many files", () => {
    const dir = new Workdir({ "z.jsonl": CHAT });
    for (let n = 0; n < 12; n++) dir.write(`${n}.jsonl`, toJsonl([PROMPT]));
    expect(dir.ok("compact . --dry-run").stdout).toMatch(/^Would compact 13 files .*z\.jsonl.*and 3 smaller files/s);
  });
});
