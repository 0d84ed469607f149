import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { spillName } from "../../src/transcript/spill-names.js";
import { asUser, isRoot } from "../support/faults.js";
import { restored } from "../support/promises.js";
import { type RunOptions, run } from "../support/run.js";
import { CHAT, chatOf, exchange, STORE, Workdir } from "../support/workdir.js";

const TEXT = "one line of output\n".repeat(50);
const NAME = spillName(TEXT, "txt");
const SMALL = chatOf(exchange("a", TEXT));
const PRUNE = { policy: { prune: { keepLast: 0 } } };
const pointerIn = (text: string) => /moved to (\S+?)\]/.exec(text)?.[1] ?? "";

async function compact(dir: Workdir, from: string, to: string, options: RunOptions = {}) {
  const place = to === from ? "in-place" : dir.path(to);
  const report = await run("compact", dir.path(from), { to: place, ...options });
  expect(report.error ?? report.status).toBe("ok");
  return report;
}

describe("spills", () => {
  test("equal results are stored once, across runs that share a store", () => {
    const dir = new Workdir({ "a.jsonl": SMALL, "b.jsonl": chatOf(exchange("b", TEXT), exchange("c", TEXT)) });
    const added = ["a", "b"].map(
      (name) => dir.report(`compact ${name}.jsonl --in-place --keep-last 0 --spill-dir kept`).file?.spillFiles,
    );
    expect(added).toEqual([1, 0]);
    expect(dir.read(`kept/${NAME}`)).toBe(TEXT);
    expect(dir.read("kept/.gitignore")).toMatch(/^\*$/m);
    expect(dir.ok("restore a.jsonl --spill-dir kept").stdout).toBe(SMALL);
  });

  test("a name that other content has gets more digits", () => {
    const dir = new Workdir({ "a.jsonl": SMALL, [`${STORE}/${NAME}`]: "other" });
    const pointer = pointerIn(dir.ok("compact a.jsonl --keep-last 0").stdout);
    expect(pointer).toBe(`${STORE}/${spillName(TEXT, "txt", 16)}`);
    expect([dir.read(pointer), dir.read(`${STORE}/${NAME}`)]).toEqual([TEXT, "other"]);
  });

  test("a folder that holds other files is not hidden from git", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    dir.ok("compact a.jsonl --spill-dir .");
    expect(dir.list()).not.toContain(".gitignore");
  });

  test("a run that repeats an earlier one reports that it added nothing", async () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    await compact(dir, "a.jsonl", "b.jsonl");
    expect(await compact(dir, "a.jsonl", "b.jsonl")).toMatchObject({ storeBytes: 0, diskBytes: 0 });
  });

  test("all that is written is as private as the input", () => {
    const dir = new Workdir({ "a.jsonl": CHAT });
    chmodSync(dir.path("a.jsonl"), 0o600);
    dir.ok("compact a.jsonl --fork");
    expect(new Set(dir.files().map((name) => dir.mode(name)))).toEqual(new Set([0o600]));
    expect([dir.mode(STORE), dir.mode(`${STORE}/undo`)]).toEqual([0o700, 0o700]);
  });
});

test.runIf(isRoot).each([0o644, 0o600])(
  "two users share a group-writable store, with inputs of mode %i",
  async (mode) => {
    const dir = new Workdir();
    mkdirSync(dir.path(STORE));
    for (const folder of [".", STORE]) chmodSync(dir.path(folder), 0o775);
    for (const uid of [1001, 1002]) {
      await asUser(uid, async () => {
        const path = dir.path(`${uid}.jsonl`);
        writeFileSync(path, SMALL, { mode });
        const { error } = await run("compact", path, { to: "in-place", policy: { prune: { keepLast: 0 } } });
        expect(error).toBeUndefined();
        expect(dir.read(pointerIn(dir.read(`${uid}.jsonl`)))).toBe(TEXT);
        await run("restore", path, { to: "in-place" });
        expect(dir.read(`${uid}.jsonl`)).toBe(SMALL);
      });
    }
  },
);

describe("pointers", () => {
  test.each(["/mnt/spills/", "/mnt/spills"])("--pointer-prefix %s", (prefix) => {
    const { stdout } = new Workdir().ok(`compact --keep-last 0 --pointer-prefix ${prefix}`, { input: SMALL });
    expect(pointerIn(stdout)).toBe(`/mnt/spills/${NAME}`);
  });

  test("keep working after compacting into another folder", async () => {
    const dir = new Workdir({ "one/a.jsonl": SMALL });
    await compact(dir, "one/a.jsonl", "one/a.jsonl", PRUNE);
    await compact(dir, "one/a.jsonl", "two/a.jsonl");
    rmSync(dir.path("one"), { recursive: true });
    expect(dir.read(`two/${pointerIn(dir.read("two/a.jsonl"))}`)).toBe(TEXT);
  });

  test("lead to the store from a linked folder", () => {
    const dir = new Workdir({ "a.jsonl": SMALL });
    mkdirSync(dir.path("far/away"), { recursive: true });
    symlinkSync("far/away", dir.path("out"));
    dir.ok("compact a.jsonl -o out/a.jsonl --keep-last 0 --spill-dir kept");
    expect(pointerIn(dir.read("out/a.jsonl"))).toBe(`../../kept/${NAME}`);
  });

  test("one whose spill is gone is a warning, and restore does without it", async () => {
    const dir = new Workdir({ "a.jsonl": SMALL });
    await compact(dir, "a.jsonl", "a.jsonl", PRUNE);
    rmSync(dir.path(`${STORE}/${NAME}`));
    expect((await run("validate", dir.path("a.jsonl"))).findings).toMatchObject([
      { rule: "missing-spill", severity: "warning" },
    ]);
    expect(await restored(dir.path("a.jsonl"))).toBe(SMALL);
  });
});

describe("hostile text", () => {
  test.each([
    ["../", "../../escaped"],
    ["control characters", "a\u0000\u001b[2J\n"],
    ["2 KB", "x".repeat(2048)],
  ])("an id and a tool name with %s shape no path and no long pointer", async (_, name) => {
    const chat = chatOf(exchange(name, TEXT.repeat(20), name));
    const dir = new Workdir({ "x/y/a.jsonl": chat });
    await compact(dir, "x/y/a.jsonl", "x/y/a.jsonl", { policy: { evict: { tokenLimit: 1000 } } });
    expect(dir.files().filter((path) => !path.endsWith(".undo"))).toEqual([
      "x/y/a.jsonl",
      `x/y/${STORE}/.gitignore`,
      `x/y/${STORE}/${spillName(TEXT.repeat(20), "txt")}`,
    ]);
    expect(JSON.parse(dir.read("x/y/a.jsonl").split("\n")[2] ?? "").content.length).toBeLessThan(2200);
    expect(await restored(dir.path("x/y/a.jsonl"))).toBe(chat);
  });

  test("a pointer never brings in a file from outside the store", () => {
    const pointers = [
      `../secret/${NAME}`,
      `${STORE}/../../secret/${NAME}`,
      `${STORE}/${NAME}`,
      `\u0000/${NAME}`,
      `${"x".repeat(2048)}/${NAME}`,
    ];
    const chat = chatOf(...pointers.map((pointer, n) => exchange(`${n}`, `[ctxwin: 50 lines moved to ${pointer}]`)));
    const dir = new Workdir({ "in/a.jsonl": chat, [`secret/${NAME}`]: TEXT, [`in/${STORE}/.gitignore`]: "*" });
    symlinkSync(dir.path(`secret/${NAME}`), dir.path(`in/${STORE}/${NAME}`));
    const { file } = dir.report("compact in/a.jsonl -o out/a.jsonl");
    expect(file?.findings.map(({ rule }) => rule)).toEqual(pointers.map(() => "missing-spill"));
    expect(dir.list("out")).toEqual(["a.jsonl"]);
  });
});
