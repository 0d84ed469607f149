import { describe, expect, test } from "vitest";
import { MemoryBackend } from "../../src/library/backends.js";
import { type CompactOptions, compact } from "../../src/library/compact.js";
import { pageable } from "../../src/transcript/pageable.js";
import { withoutPasswords } from "../../src/transcript/passwords.js";
import { toJsonl } from "../support/files.js";
import { LONG, once, say, step, user } from "../support/sketch.js";

const BIG = LONG.repeat(8);
const PRUNE = { prune: { keepLast: 0 } };
const run = async (messages: unknown[], options: CompactOptions) =>
  (await compact(messages, { tokenizer: "estimate", backend: new MemoryBackend(), ...options })).messages;
const around = (output: string) => [user("go"), ...step("a", output, "sh", '{"cmd":"make"}'), say("Done.")];

test.each([
  [`${BIG}no space left\n\nCommand exited with code 2`, " Failed with exit code 2: no space left", " (failed)"],
  [JSON.stringify({ output: `${BIG}fatal: x`, exit_code: 1 }), " Failed with exit code 1: fatal: x", " (failed)"],
  [JSON.stringify({ success: false, error: "no such row", log: BIG }), " Failed: no such row", " (failed)"],
  [`Error: https://me:hunter2@host/ is down\n${BIG}`, " Failed: Error: https://me:***@host/ is down", " (failed)"],
  [
    `${BIG}Command still running (session calm-otter, pid 7).`,
    " Left a job: Command still running (session calm-otter, pid 7).",
    " (Command still running (session calm-otter, pid 7))",
  ],
  [
    `Script running with cell ID 12\n${BIG}`,
    " Left a job: Script running with cell ID 12.",
    " (Script running with cell ID 12)",
  ],
  [`Exit code 0\n${BIG}exit status 1`, "", ""],
  [JSON.stringify({ rows: [{ error: "old" }], output: BIG, error: null }), "", ""],
])("a stub, and a fold of that stub, say how the call ended (%#)", async (output, remark, inNote) => {
  const stubbed = await run(around(output), PRUNE);
  expect((stubbed[2] as { content: string }).content.replace(/^.*?\.txt\]/, "")).toBe(remark);
  const twice = [...stubbed.slice(0, 3), ...["b", "c", "d"].flatMap((id) => step(id, BIG)), say("Done.")];
  expect(JSON.stringify(await run(twice, { ...PRUNE, fold: true }))).toContain(`They used sh on make${inNote}; read]`);
});

test.each([
  ["git clone https://me:p@ss@host/a.git", "git clone https://me:***@host/a.git"],
  ["postgres://me:a/b+c=@db:5432/x redis://:pw@cache", "postgres://me:***@db:5432/x redis://:***@cache"],
  ['"https:\\/\\/me:pw@host"', '"https:\\/\\/me:***@host"'],
  [`https://${"t".repeat(40)}@host`, "https://***@host"],
  ["http://host:8080/@scope/a ssh://git@host", "http://host:8080/@scope/a ssh://git@host"],
])("%s is repeated as %s", (text, shown) => {
  expect(withoutPasswords(text)).toBe(shown);
});

test("a report does not repeat a password that runs past the end of a target", async () => {
  const input = JSON.stringify({ url: `https://me:${"hunter2".repeat(90)}@host` });
  const text = toJsonl([user("go"), ...step("a", BIG, "fetch", input), say("Done.")]);
  const { report } = await once("compact", text, { policy: PRUNE, detail: true });
  expect(report.detail?.edits.map(({ target }) => target)).toEqual(["https://me:***@host"]);
});

describe("a spill file", () => {
  test("has one-line JSON on many lines, with its numbers as they were", () => {
    const json = `{"id":12345678901234567890,"none":[],"rows":[${'{"a":1.0,"b":"x, \\"y\\": ["},'.repeat(200)}null]}`;
    expect(pageable(json)).toMatch(/^\{\n {2}"id": 12345678901234567890,\n {2}"none": \[\],\n.*"a": 1\.0,/s);
    expect(JSON.parse(pageable(json))).toEqual(JSON.parse(json));
  });

  test("has no line that a read tool would cut", () => {
    const lines = pageable(JSON.stringify({ output: `first\n${"😀x".repeat(3000)}\nlast` })).split("\n");
    expect(Math.max(...lines.map((line) => [...line].length))).toBeLessThan(2000);
    expect(lines.join("")).toBe(`{  "output": "first${"😀x".repeat(3000)}last"}`);
  });

  test.each(["x".repeat(3000), `{${"x".repeat(3000)}`, '{"short":1}'])("has other text as it is (%#)", (text) => {
    expect(pageable(text)).toBe(text);
  });
});

describe("in a result's blocks", () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";
  const text = { type: "text", text: BIG.repeat(9) };
  const anthropic = (content: unknown[]) => [
    { role: "assistant", content: [{ type: "tool_use", id: "a", name: "look", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content }] },
  ];
  const ids = { toolCallId: "a", toolName: "look" };
  const output = { type: "content", value: [text, { type: "image-data", data, mediaType: "image/png" }] };
  const response = {
    name: "look",
    response: { output: text.text },
    parts: [{ inlineData: { mimeType: "image/png", data } }],
  };

  test.each([
    [
      "anthropic",
      [user("go"), ...anthropic([text, { type: "image", source: { type: "base64", media_type: "image/png", data } }])],
      say("Seen."),
    ],
    [
      "ai-sdk",
      [
        user("go"),
        { role: "assistant", content: [{ type: "tool-call", ...ids, input: {} }] },
        { role: "tool", content: [{ type: "tool-result", ...ids, output }] },
      ],
      say("Seen."),
    ],
    [
      "gemini",
      [
        { role: "user", parts: [{ text: "go" }] },
        { role: "model", parts: [{ functionCall: { name: "look", args: {} } }] },
        { role: "user", parts: [{ functionResponse: response }] },
      ],
      { role: "model", parts: [{ text: "Seen." }] },
    ],
  ])("%s: a screenshot outlasts eviction until the model has seen it", async (_, messages, reply) => {
    const options = { ...PRUNE, evict: { tokenLimit: 600 }, backend: new MemoryBackend() };
    const first = await compact<unknown>(messages, options);
    expect(JSON.stringify(first.messages)).toMatch(new RegExp(`--- head ---.*${data}`));
    const second = await compact(first.messages, options);
    expect([second.report.passes, second.report.before]).toEqual([[], first.report.after]);
    const later = JSON.stringify(await run([...first.messages, reply], options));
    expect(later).not.toContain(data);
    expect(options.backend.read(/, (\S+\.png)/.exec(later)?.[1] ?? "")).toBeDefined();
  });

  test.each<CompactOptions>([
    PRUNE,
    { ...PRUNE, fold: true },
    { prune: { keepLast: 0, mode: "remove" } },
    { budget: 60 },
  ])("a cache mark passes to the stub under %j", async (options) => {
    const cache_control = { type: "ephemeral" };
    const messages = [user("go"), ...anthropic([{ ...text, cache_control }, text]), say(BIG), user("on"), say("Done.")];
    const content = [{ type: "text", text: expect.stringContaining("[ctxwin: "), cache_control }];
    expect((await run(messages, options))[2]).toEqual(anthropic(content)[1]);
  });
});

test("a budget keeps the newest results, then stubs with declarations, and folds the oldest", async () => {
  const file = (id: number) =>
    `1\timport x;\n2\texport function f${id}() {\n${`3\t  const body = ${id};\n`.repeat(90)}`;
  const reads = Array.from({ length: 40 }, (_, id) => step(`c${id}`, file(id), "Read", `{"path":"${id}.ts"}`));
  const messages = await run([user("go"), ...reads.flat(), say("Done.")], { budget: 3700 });
  const results = (messages as { role: string; content: string }[]).filter(({ role }) => role === "tool");
  const stubs = results.filter(({ content }) => content.startsWith("[ctxwin"));
  expect(JSON.stringify(messages[1])).toContain("earlier tool calls");
  expect(Math.round(results.length / (results.length - stubs.length))).toBe(4);
  expect(results.slice(0, stubs.length)).toEqual(stubs);
  for (const { content } of stubs) expect(content).toMatch(/headings:\n2: export function f\d+\(\) \{$/);
});

test("a fold knows a failure from the stub of an earlier release", async () => {
  const old = around("[ctxwin: 9 lines moved to large_tool_results/0123456789ab.txt] no rule for all").slice(0, 3);
  const messages = await run([...old, ...step("b", BIG), say("Done.")], { ...PRUNE, fold: true });
  expect(JSON.stringify(messages)).toContain("They used sh on make (failed); read]");
});
