import { appendFileSync, existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { clean } from "../../src/cli/clean.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { LONG, say, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

// Random chains of commands on a folder of files that start alike, checked against a model: each file is the top of a
// stack of versions, and `restore` takes one off, keeping what was appended.

const turn = (id: string) => [user(`Do ${id}.`), ...step(id, `${id}\n${LONG.repeat(6)}`), say(`Did ${id}.`)];

/** `append` is absent where a writer replaces the whole file. */
const LAYOUTS: Record<string, { start(messages: unknown[]): string; append?(messages: unknown[]): string }> = {
  "a message on each line": { start: toJsonl, append: toJsonl },
  "lines that end in CRLF": {
    start: (messages) => `\uFEFF${toJsonl(messages).replaceAll("\n", "\r\n")}`,
    append: (messages) => toJsonl(messages).replaceAll("\n", "\r\n"),
  },
  "an envelope on each line": {
    start: (messages) => toJsonl(messages.map((entry) => ({ data: { entry } }))),
    append: (messages) => toJsonl(messages.map((entry) => ({ data: { entry } }))),
  },
  "a dataset": {
    start: (messages) => toJsonl([{ messages }, { messages }]),
    append: (messages) => toJsonl([{ messages }]),
  },
  "a document": { start: (messages) => JSON.stringify({ messages }, null, 1) },
};

const POLICIES: PolicyOptions[] = [
  { prune: { keepLast: 1 } },
  { prune: { keepLast: 0 }, spills: false },
  { prune: { keepLast: 0 }, fold: true },
  { preset: "none", window: { maxMessages: 4 } },
];
const FILES = 3;
const OPERATIONS = ["compact", "grow", "tear", "repair", "clean", "restore"] as const;

interface File {
  path: string;
  text: string;
  /** The runs that are not undone, each with what was appended since. */
  runs: { input: string; appended: string }[];
}

function append(file: File, text: string) {
  const added = file.text.endsWith("\n") ? text : `\n${text}`;
  appendFileSync(file.path, added);
  file.text += added;
  const newest = file.runs.at(-1);
  if (newest) newest.appended += added;
}

async function rewrite(file: File, command: "compact" | "repair", policy?: PolicyOptions) {
  const { error } = await run(command, file.path, { to: "in-place", policy });
  expect(error ?? "").not.toContain("bug");
  const text = readFileSync(file.path, "utf8");
  if (text !== file.text) file.runs.push({ input: file.text, appended: "" });
  file.text = text;
}

async function restore(file: File) {
  const { status, error } = await run("restore", file.path, { to: "in-place" });
  const undone = file.runs.pop();
  expect(status, error).toBe(undone ? "ok" : "failed");
  if (!undone) return;
  const { input, appended } = undone;
  const added = appended === "" || input.endsWith("\n") || appended.startsWith("\n") ? appended : `\n${appended}`;
  file.text = input + added;
  const earlier = file.runs.at(-1);
  if (earlier) earlier.appended += added;
}

const operations = fc.array(
  fc.record({ name: fc.constantFrom(...OPERATIONS), file: fc.nat(FILES - 1), policy: fc.constantFrom(...POLICIES) }),
  { minLength: 10, maxLength: 24 },
);

test.each(Object.entries(LAYOUTS))("every chain of commands is undone exactly, in %s", async (_, layout) => {
  let restores = 0;
  const property = fc.asyncProperty(operations, async (chain) => {
    const dir = new Workdir();
    // Two are the same, and the third goes on from there.
    const files: File[] = Array.from({ length: FILES }, (_, index) => {
      const text = layout.start([...turn("a"), ...turn("b")]) + (index === 2 ? (layout.append?.(turn("c")) ?? "") : "");
      dir.write(`${index}.json${layout.append ? "l" : ""}`, text);
      return { path: dir.path(`${index}.json${layout.append ? "l" : ""}`), text, runs: [] };
    });
    const check = () => {
      for (const { path, text } of files) expect(readFileSync(path, "utf8")).toBe(text);
    };

    for (const [count, { name, file: index, policy }] of chain.entries()) {
      const file = files[index];
      if (name === "grow" && layout.append) append(file, layout.append(turn(`n${count}`)));
      if (name === "tear" && layout.append) append(file, `{"role":"user","content":"torn ${count}`);
      if (name === "compact" || name === "repair") await rewrite(file, name, name === "compact" ? policy : undefined);
      if (name === "clean") await clean(dir.cwd, { unreferenced: true, quiet: true });
      if (name === "restore") await restore(file);
      check();
    }
    for (const file of files) {
      for (; file.runs.length > 0; restores++) {
        for (const [pointer] of file.text.matchAll(/large_tool_results\/\w+\.txt/g))
          expect(existsSync(dir.path(pointer)), pointer).toBe(true);
        await restore(file);
        check();
      }
      await restore(file);
    }
    check();
    rmSync(dir.cwd, { recursive: true });
  });
  await fc.assert(property, { seed: 7, numRuns: 15, endOnFailure: true });
  expect(restores).toBeGreaterThan(10);
});

test("a file that only starts like a repaired one is left alone, wherever the repaired one goes", async () => {
  const start = toJsonl(turn("a"));
  const others = { "twin.jsonl": start, "longer.jsonl": start + toJsonl(turn("b")) };
  const dir = new Workdir({ "logs/torn.jsonl": `${start}{"role":` });
  for (const [name, text] of Object.entries(others)) dir.write(`logs/${name}`, text);
  await run("repair", dir.path("logs/torn.jsonl"), { to: "in-place" });
  appendFileSync(dir.path("logs/torn.jsonl"), toJsonl(turn("c")));
  renameSync(dir.path("logs"), dir.path("moved"));
  for (const name of Object.keys(others))
    expect((await run("restore", dir.path(`moved/${name}`))).error).toMatch(/starts like what a run wrote/);
  await run("restore", dir.path("moved/torn.jsonl"), { to: "in-place" });
  expect(dir.read("moved/torn.jsonl")).toBe(`${start}{"role":\n${toJsonl(turn("c"))}`);
});

test("runs that leave no stub are undone along a chain of copies", async () => {
  const original = toJsonl(["a", "b", "c"].flatMap(turn));
  const dir = new Workdir({ "a.jsonl": original });
  const window = (from: string, to: string, maxMessages: number) =>
    run("compact", dir.path(from), { to: dir.path(to), policy: { preset: "none", window: { maxMessages } } });
  await window("a.jsonl", "b.jsonl", 8);
  await window("b.jsonl", "c.jsonl", 4);
  await run("restore", dir.path("c.jsonl"), { to: dir.path("d.jsonl") });
  await run("restore", dir.path("d.jsonl"), { to: "in-place" });
  expect(dir.read("d.jsonl")).toBe(original);
});
