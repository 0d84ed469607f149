import { rmSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { StartWorkers } from "../../src/commands/blocks.js";
import { compactor } from "../../src/commands/compact.js";
import { BlockProcessor } from "../../src/commands/process-records.js";
import { blocksOf, linesOf } from "../../src/io/lines.js";
import { Progress } from "../../src/io/progress.js";
import { memorySource } from "../../src/io/source.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { datasetRows } from "../bench/dataset.js";
import { runWith } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { ORPHAN, PROMPT, STORE, Workdir } from "../support/workdir.js";

// A small dataset is cut into small blocks, of a row or two, once --jobs asks for threads.

const rows = datasetRows();
const ROWS = Array.from({ length: 40 }, () => rows.next().value);
const SOUND = ROWS.join("");
const UNPAIRED = toJsonl([{ messages: [PROMPT, ORPHAN] }]);
const FAULTS = [UNPAIRED, '{"messages":[{"ro\n', '{"price":1}\n', "\n"];
const FAULTY = ROWS.map((row, index) => (index % 5 === 0 ? FAULTS[(index / 5) % FAULTS.length] : "") + row).join("");
const AS_SAVED = `\uFEFF${FAULTY.replaceAll("\n", "\r\n")}\uFEFF${UNPAIRED}${ROWS[0].trimEnd()}`;
const COMPACT = "compact a.jsonl -o out.jsonl --keep-last 1";

/** Runs a command without threads and with them, from the same start, and gives what both came to. */
function sameWithThreads(dir: Workdir, args: string, input?: Buffer) {
  const start = dir.snapshot();
  const [alone, shared] = [1, 3].map((jobs) => {
    for (const name of dir.list())
      if (!(name in start)) rmSync(dir.path(name), { recursive: true, force: true });
      else if (start[name] !== null) dir.write(name, start[name]);
    // A thread that fails says so under this setting.
    const { status, stdout, stderr } = dir.run(`${args} --json --jobs ${jobs}`, { input, env: { CTXWIN_DEBUG: "1" } });
    return { status, stdout, stderr, files: dir.snapshot() };
  });
  expect(shared).toEqual(alone);
  return shared;
}

describe("threads change nothing", () => {
  test.each([
    ["validate a.jsonl", AS_SAVED, 1],
    ["stats a.jsonl --report page.html", SOUND, 0],
    [`${COMPACT} --explain --report page.html`, SOUND, 0],
    [`${COMPACT} --dry-run`, SOUND, 0],
    [COMPACT, SOUND + UNPAIRED + SOUND, 1],
    [`${COMPACT} --rejects bad.jsonl`, AS_SAVED, 0],
    ["compact a.jsonl --in-place --budget 2k --rejects bad.jsonl", FAULTY, 0],
    ["compact a.jsonl --budget 2k --discard --rejects bad.jsonl", FAULTY, 0],
    [`${COMPACT} --repair --rejects bad.jsonl`, FAULTY, 0],
  ])("%s", (args, dataset, status) => {
    expect(sameWithThreads(new Workdir({ "a.jsonl": dataset }), args).status).toBe(status);
  });

  test("in a packed pipe that is too long to be held in memory", () => {
    const { stdout } = sameWithThreads(new Workdir(), "compact --keep-last 1", gzipSync(SOUND.repeat(8)));
    expect(stdout).toContain("[ctxwin: ");
  });

  test("where earlier pointers move to another folder", () => {
    const dir = new Workdir({ "a.jsonl": SOUND });
    dir.ok("compact a.jsonl -o first.jsonl --keep-last 4");
    rmSync(dir.path(`${STORE}/undo`), { recursive: true });
    sameWithThreads(dir, "compact first.jsonl -o far/second.jsonl --keep-last 1");
    expect(dir.files(`far/${STORE}`)).toEqual(expect.arrayContaining(dir.files(STORE)));
  });

  test("where other content has a spill's name", () => {
    const dir = new Workdir({ "a.jsonl": SOUND });
    dir.ok(COMPACT);
    rmSync(dir.path(`${STORE}/undo`), { recursive: true });
    for (const name of dir.files(STORE).filter((_, index) => index % 20 === 1)) dir.write(`${STORE}/${name}`, "other");
    expect(sameWithThreads(dir, COMPACT).files["out.jsonl"]).toMatch(/\/[0-9a-f]{16}\.txt/);
  });

  test.each([
    ["a late line is refused", `${SOUND}${"[".repeat(2000)}${"]".repeat(2000)}\n`, "line 41 nests"],
    ["most lines are other data", ROWS[0] + '{"price":1}\n'.repeat(9000), "cannot be read. Line 2:"],
  ])("where %s, and nothing is left behind", (_, dataset, reason) => {
    const { stderr, files } = sameWithThreads(new Workdir({ "a.jsonl": dataset }), `${COMPACT} --rejects bad.jsonl`);
    expect(stderr).toContain(reason);
    expect(Object.keys(files)).toEqual(["a.jsonl"]);
  });
});

test("one restore undoes the work of all threads", () => {
  const dir = new Workdir({ "a.jsonl": AS_SAVED });
  dir.ok(`${COMPACT} --rejects bad.jsonl --jobs 3`);
  dir.ok("restore out.jsonl -o back.jsonl");
  expect(dir.read("back.jsonl")).toBe(AS_SAVED);
});

test.each([
  ["Ctrl-C", { signal: "SIGINT" }, { signal: "SIGINT", stderr: "" }],
  ["a full disk", { error: "ENOSPC" }, { status: 2, stderr: expect.stringContaining("no space left") }],
] as const)("%s in the midst of the blocks leaves only the original", (_, fault, ending) => {
  const dir = new Workdir({ "a.jsonl": SOUND });
  const args = "compact a.jsonl --in-place --keep-last 1 --rejects bad.jsonl --jobs 3".split(" ");
  expect(runWith(dir, args, { ...fault, at: 60 })).toMatchObject(ending);
  expect(dir.snapshot()).toEqual({ "a.jsonl": SOUND });
});

describe("a worker", () => {
  const path = () => new Workdir({ "a.jsonl": SOUND }).path("a.jsonl");
  /** Works under another policy than the main thread's, so that the report shows whose work was taken. */
  const workers =
    (answers: (result: unknown) => unknown): StartWorkers =>
    async (source) => {
      const job = { path: "a.jsonl", found: false, destination: { kind: "stdout" } } as const;
      const settings = { command: "compact", policy: resolvePolicy({ window: { maxMessages: 2 } }) } as const;
      const blocks = new BlockProcessor(compactor(job, settings, new Progress()), source);
      return [{ process: async (block) => answers(await blocks.record(block)), stop() {} }];
    };

  test("has its results taken, and not done again", async () => {
    const { passes } = await run("compact", path(), { startWorkers: workers(structuredClone) });
    expect(passes.map(({ name }) => name)).toContain("window");
  });

  test("that fails leaves its blocks to the main thread", async () => {
    const file = path();
    expect(await run("compact", file, { startWorkers: workers(() => undefined) })).toEqual(await run("compact", file));
  });
});

test.each([1, 50, 30_000, 10 ** 7])("blocks of %i bytes hold each line once, under its own number", (bytes) => {
  const source = memorySource(Buffer.from(AS_SAVED.repeat(3)));
  const inBlocks = [...blocksOf(source, bytes)].flatMap((block) => [...linesOf(source, block)]);
  const places = (lines: typeof inBlocks) => lines.map(({ number, start, end }) => [number, start, end]);
  expect(places(inBlocks)).toEqual(places([...linesOf(source)]));
});
