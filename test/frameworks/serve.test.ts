import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { answers } from "../../src/frameworks/line-protocol.js";
import { type CompactorOptions, createCompactor, MemoryBackend } from "../../src/index.js";
import { MAX_RECORD_BYTES, MIB } from "../../src/limits.js";
import { chat, exchange, log, pointerIn } from "../library/conversations.js";
import { BIN, cleanEnv, ctxwin } from "../support/cli.js";
import { ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

async function serve(chunks: Iterable<string | Buffer>, options: CompactorOptions = {}) {
  const lines: string[] = [];
  const input = Readable.from(chunks).map((chunk) => (Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk)));
  for await (const line of answers(input, { backend: new MemoryBackend(), ...options })) lines.push(line);
  return lines;
}
const served = async (...args: Parameters<typeof serve>) => (await serve(...args)).map((line) => JSON.parse(line));
const request = (id: unknown, messages: unknown = [PROMPT], more = {}) =>
  `${JSON.stringify({ id, messages, ...more })}\n`;
const FLOODED = [PROMPT, ...exchange("a", log(0, 2500))];

test("each step gets what the library gives, also where conversations take turns", async () => {
  const options = { trigger: 2000, prune: { keepLast: 2 } };
  const [whole, other] = [chat(30), [PROMPT, ...chat(30).slice(1)]];
  const histories = Array.from({ length: 30 }, (_, step) =>
    [whole, other].map((each) => each.slice(0, 2 + 2 * step)),
  ).flat();
  const compactor = createCompactor({ ...options, backend: new MemoryBackend() });
  const expected = [];
  for (const [id, history] of histories.entries()) expected.push({ id, ...(await compactor.compact(history)) });
  expect(expected.some(({ report }) => report.cut.happened)).toBe(true);
  expect(
    await served(
      histories.map((history, id) => request(id, history)),
      options,
    ),
  ).toEqual(expected);
});

test("a BOM, CRLF, blank lines, no last newline and any chunking change nothing", async () => {
  const [first, second] = [request(1, [{ role: "user", content: "Grüße 😀" }]), request(2)];
  const saved = Buffer.from(`\ufeff${first.trim()}\r\n\r\n \n${second.trim()}`);
  expect(await serve(Array.from(saved, (byte) => Buffer.of(byte)))).toEqual(await serve([first + second]));
});

test.each(["9007199254740993", "1.0", '"\\u00e9"', "null", "false", '{"run": [1, 2e3]}'])(
  "the id %s comes back as it was written",
  async (id) => {
    const [good, bad] = await serve([`{"messages":[],"id": ${id}}\n{"id":${id}}\n`]);
    expect(good).toContain(`{"id":${id},"messages":[]`);
    expect(bad).toContain(`{"id":${id},"error":`);
  },
);

describe("what is not edited comes back as it was written", () => {
  const input = (order: string) => `{"order": ${order}, "ratio": 1.0, "2": "caf\\u00e9"}`;
  const round = (step: number, order: string) => [
    `{"role": "assistant", "content": [{"type": "tool_use", "id": "c${step}", "name": "run", "input": ${input(order)}}]}`,
    `{"role": "user", "seq": ${order}, "cost": 1.0, "content": [{"type": "tool_result", "tool_use_id": "c${step}", "content": ${JSON.stringify(log(step))}}]}`,
  ];
  const history = (order: string) => [
    '{ "role": "user", "content": "Go \\/ on." }',
    ...Array.from({ length: 30 }, (_, step) => round(step, order)).flat(),
  ];
  const line = (order: string) => `{"id": 1, "messages": [${history(order).join(", ")}]}\n`;
  const ORDERS = ["12345678901234567890", "12345678901234567891"];

  test("in whole messages and beside a stub, even after a history that parses to the same values", async () => {
    const lines = await serve(ORDERS.map(line), { trigger: 2000, prune: { keepLast: 2 } });
    for (const [index, order] of ORDERS.entries()) {
      const [prompt, call, result] = history(order);
      expect(lines[index]).toContain(`[${prompt},${call},${result.slice(0, result.indexOf('"job'))}"[ctxwin:`);
      expect(lines[index]).not.toContain(ORDERS[1 - index]);
    }
  });

  test("in the files that calls are moved to", async () => {
    const backend = new MemoryBackend();
    const [answer] = await serve([line(ORDERS[0])], { backend, budget: 1500, tokenizer: "estimate" });
    expect(answer).not.toContain('"id": "c0"');
    expect([...backend.files.values()].join()).toContain(`order: ${ORDERS[0]}\nratio: 1.0`);
  });
});

test.each<[string, string | Buffer, unknown, RegExp]>([
  ["torn JSON", '{"id": 7, "messages": [{"content": "secret\n', null, /^line 1 is not valid JSON/],
  ["Python's NaN", '{"id": 7, "messages": [], "secret": NaN}\n', null, /^line 1 is not valid JSON/],
  ["Latin-1", Buffer.from('{"id": "é"}\n', "latin1"), null, /not UTF-8/],
  ["a bare list", "[]\n", null, /^line 1 is not a JSON object/],
  ["deep nesting", `${"[".repeat(5000)}${"]".repeat(5000)}\n`, null, /levels deep/],
  ["no list", request(7, "secret"), 7, /no list of messages/],
  ["a list of no messages", request(7, [1, null]), 7, /unknown format/],
  ["a model that is no name", request(7, [], { model: 4 }), 7, /model must be a name/],
  ["an invalid history", request(7, [PROMPT, ORPHAN]), 7, /^message 2: /],
])("%s gets an error, and the next line an answer", async (_, line, id, error) => {
  const [bad, good] = await served([line, request(8)]);
  expect(bad).toMatchObject({ id, error: expect.stringMatching(error) });
  expect(bad.error).not.toMatch(/secret|bug/);
  expect(good).toMatchObject({ id: 8, messages: [PROMPT] });
});

test("an over-long line gets an error, and the next line an answer", async () => {
  const long = Array<Buffer>(MAX_RECORD_BYTES / MIB + 1).fill(Buffer.alloc(MIB, "x"));
  expect(await served([...long, `\n${request(8)}`])).toMatchObject([
    { id: null, error: expect.stringContaining("line 1 is over 128 MiB") },
    { id: 8, messages: [PROMPT] },
  ]);
});

test("a request's model takes the place of the option's", async () => {
  async function cutsWith(options: CompactorOptions, more = {}) {
    const requests = Array.from({ length: 30 }, (_, step) => request(step, chat(step).slice(0, -1), more));
    const all = await served(requests, { trigger: 2000, ...options });
    return all.filter(({ report }) => report.cut.happened).map(({ id }) => id);
  }
  const named = await cutsWith({ model: "claude-sonnet-4-5" }, { model: "gpt-4o" });
  expect(named).toEqual(await cutsWith({ model: "gpt-4o" }));
  expect(named).not.toEqual(await cutsWith({ model: "claude-sonnet-4-5" }));
});

test("no request is read while an answer waits to be taken", async () => {
  let read = 0;
  async function* endless() {
    for (;;) yield Buffer.from(request(++read));
  }
  const server = answers(endless(), { backend: null });
  await server.next();
  await server.next();
  expect(read).toBe(2);
});

describe("the command", () => {
  test("takes flags and the config, stores only spills, and exits 0 after a bad line", () => {
    const folder = new Workdir({ "ctxwin.config.yaml": "maxWarnings: 0\npointerPrefix: /mnt/cut/\n" });
    const input = `nonsense\n${request(1, FLOODED)}`;
    const { status, stdout, stderr } = ctxwin(["serve", "--spill-dir", "cut"], { cwd: folder.cwd, input });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    const name = pointerIn(JSON.parse(stdout.split("\n")[1]).messages).replace("/mnt/cut/", "");
    expect(folder.list("cut").filter((each) => each !== ".gitignore")).toEqual([name]);
    expect(folder.read(`cut/${name}`)).toBe(log(0, 2500));
  });

  test("stores nothing under --discard", () => {
    const folder = new Workdir();
    const { stdout } = ctxwin(["serve", "--discard"], { cwd: folder.cwd, input: request(1, FLOODED) });
    expect([JSON.parse(stdout).messages[2].content, folder.list()]).toEqual([expect.stringContaining("[ctxwin:"), []]);
  });

  test("refuses a bad option before it reads", () => {
    const result = ctxwin(["serve", "--budget", "50%"], new Workdir());
    expect(result).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("Give a number of tokens") });
  });

  test("answers while stdin is open, and ends quietly once stdout is closed", async () => {
    const child = spawn(process.execPath, [BIN, "serve"], { cwd: new Workdir().cwd, env: cleanEnv() });
    const stderr = child.stderr.toArray();
    child.stdin.write(request(1));
    expect(JSON.parse((await once(child.stdout, "data"))[0])).toHaveProperty("id", 1);
    child.stdout.destroy();
    await once(child.stdout, "close");
    child.stdin.write(request(2));
    expect([(await once(child, "exit"))[0], await stderr]).toEqual([0, []]);
  });
});
