import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { LineStream } from "../../src/io/line-stream.js";
import { datasetRows } from "../bench/dataset.js";
import { BIN, cleanEnv } from "../support/cli.js";
import { toJsonl } from "../support/files.js";
import { LONG, say, step, user } from "../support/sketch.js";
import { ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const FIT = "compact --budget 60 --tokenizer estimate --discard --rejects rejects.jsonl";
const row = (id: number) => toJsonl([{ id, messages: [user("Go."), ...step("a", LONG.repeat(9)), say("Done.")] }]);
const UNPAIRED = toJsonl([{ messages: [PROMPT, ORPHAN] }]);
const TORN = '{"messages":[{"role":"us\n';

function start(dir: Workdir) {
  const child = spawn(process.execPath, [BIN, ...FIT.split(" "), "--quiet"], { cwd: dir.cwd, env: cleanEnv() });
  onTestFinished(() => void child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  child.stdin.on("error", () => {});
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ended = once(child, "close").then(([status, signal]) => ({ status, signal, stderr }));
  return { child, ended, nextRow: async () => JSON.parse((await lines.next()).value) };
}

test("each row comes out before the next goes in", async () => {
  const dir = new Workdir();
  const { child, ended, nextRow } = start(dir);
  child.stdin.write(TORN);
  for (const id of [1, 2, 3]) {
    child.stdin.write(row(id));
    expect(await nextRow()).toMatchObject({ id, messages: { 2: { content: expect.stringContaining("[ctxwin") } } });
  }
  child.stdin.end(UNPAIRED);
  expect(await ended).toMatchObject({ status: 0, stderr: "" });
  expect(dir.read("rejects.jsonl")).toBe(TORN + UNPAIRED);
});

test.each(["closed pipe", "signal"])("a %s ends it quietly, and the rejects so far are kept", async (how) => {
  const dir = new Workdir();
  const { child, ended, nextRow } = start(dir);
  child.stdin.write(UNPAIRED + row(1));
  await nextRow();
  if (how === "signal") child.kill("SIGTERM");
  else {
    await once(child.stdout.destroy(), "close");
    child.stdin.write(row(2));
  }
  expect(await ended).toMatchObject({ ...(how === "signal" ? { signal: "SIGTERM" } : { status: 0 }), stderr: "" });
  expect(dir.snapshot()).toEqual({ "rejects.jsonl": UNPAIRED });
});

test("a pipe gives the bytes and findings of a file, with threads and without", () => {
  const rows = datasetRows();
  const sound = (count: number) => Array.from({ length: count }, () => rows.next().value).join("");
  const input = `\uFEFF${UNPAIRED}${sound(200)}\n${TORN}${sound(150).replaceAll("\n", "\r\n")}${UNPAIRED}${row(1).trim()}`;
  const dir = new Workdir({ "in.jsonl": input });
  const outcome = (flags: string) => {
    const { bytes, stderr } = dir.ok(`${FIT.replace("60", "3k")} --json ${flags}`, { input });
    const { findings, before, after } = JSON.parse(stderr).files[0];
    return { output: bytes.toString(), rejects: dir.read("rejects.jsonl"), findings, before, after };
  };
  const ofFile = outcome("in.jsonl --jobs 1");
  expect(ofFile.after.tokens).toBeLessThan(ofFile.before.tokens);
  for (const flags of ["in.jsonl --jobs 2", "--jobs 1", "--jobs 2"]) expect(outcome(flags)).toEqual(ofFile);
});

test("a pipe that is no dataset is refused", () => {
  new Workdir().refuses(FIT, "--rejects needs a file with a conversation", { input: toJsonl([PROMPT, say("a")]) });
  new Workdir().refuses(FIT, "the input is empty");
});

test.each([
  ["nothing", ""],
  ["a torn row", TORN],
  ["other JSON", '{"price":1}\n'],
])("with --dataset, a partition of %s goes to the rejects", (_, input) => {
  const dir = new Workdir();
  expect(dir.ok(`${FIT} --dataset`, { input }).stdout).toBe("");
  expect(dir.read("rejects.jsonl")).toBe(input);
});

test("a stream gives whole lines with their numbers, and forgets them", async () => {
  const long = `${"x".repeat(5 * 2 ** 20)}\n`;
  const chunks = ["a", "b\n\n", `${long}c`, "d"].map((text) => Buffer.from(text));
  const stream = new LineStream(Readable.from(chunks).iterator(), () => {});
  let text = "";
  for await (const { start, end, line } of stream.batches()) {
    expect([start, line]).toEqual([text.length, text.split("\n").length]);
    expect(text).toMatch(/^$|\n$/);
    text += stream.cursor()(start, end);
  }
  expect(text).toBe(`ab\n\n${long}cd`);
  expect(() => stream.cursor()(0, 1)).toThrow("no longer held");
});
