import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { toolLoop } from "../support/conversation.js";
import { DIALECTS } from "../support/dialects.js";
import { fixture, scratch, toJsonl } from "../support/files.js";
import { fixtureNames, formatOfFixture } from "../support/fixtures.js";
import { parseRecords, usesIn } from "../support/oracle.js";
import { keepsPromises, restored } from "../support/promises.js";
import { render } from "../support/render.js";
import { run } from "../support/run.js";

const STUB = expect.stringMatching(/^\[ctxwin: /);
const GEMINI_STUB = { name: expect.any(String), response: expect.toBeOneOf([{ output: STUB }, { error: STUB }]) };
const STUB_SHAPES: Record<string, object> = {
  "openai-chat": { role: "tool", content: STUB },
  "openai-responses": { output: expect.toBeOneOf([STUB, { type: "text", text: STUB }]) },
  anthropic: { type: "tool_result", content: STUB },
  gemini: GEMINI_STUB,
  bedrock: { content: [{ text: STUB }] },
  "ai-sdk": { output: { type: expect.stringMatching(/^(?:error-)?text$/), value: STUB } },
  langchain: { content: STUB },
  generic: { content: STUB },
  "claude-code": { type: "tool_result", content: STUB },
  codex: { output: STUB },
  pi: { role: "toolResult", content: [{ type: "text", text: STUB }] },
  "pi-messages": { role: "toolResult", content: [{ type: "text", text: STUB }] },
  sharegpt: { from: "observation", value: STUB },
  atif: { content: STUB },
  openhands: { content: STUB },
  "pydantic-ai": { content: STUB },
  "agent-framework": { result: STUB },
  "ai-sdk-ui": expect.toBeOneOf([
    expect.objectContaining({ state: "output-available", output: STUB }),
    expect.objectContaining({ state: "output-error", errorText: STUB }),
  ]),
  "gemini-cli": GEMINI_STUB,
  opencode: {
    state: expect.toBeOneOf([{ output: STUB }, { error: STUB }].map((shape) => expect.objectContaining(shape))),
  },
};

const PASSES: [name: string, pass: string, policy: PolicyOptions][] = [
  ["prune", "prune", { prune: { keepLast: 1 } }],
  ["prune by removal", "prune", { prune: { keepLast: 1, mode: "remove" } }],
  ["prune per tool", "prune", { prune: { tools: { "*": 0 } } }],
  ["evict", "evict", { evict: { tokenLimit: 100 } }],
  ["window", "window", { window: { maxMessages: 2 } }],
  ["fold", "fold", { prune: { keepLast: 1 }, fold: true }],
  ["fold without spills", "fold", { prune: { keepLast: 1 }, fold: true, spills: false }],
  ["prune without spills", "prune", { prune: { keepLast: 1 }, spills: false }],
  ["inputs", "inputs", { prune: { keepLast: 0, minChars: 1e6 }, pruneInputs: true }],
];

const UNSENT = /"(?:toolUseResult|tool_use_result|progress|details|CommandExecution|exec_command_end|scheduled)"/;
const errorFlags = (text: string) => text.match(/"(?:is_error|isError)": ?true|"error(?:-text|-json)?"/g)?.length;

describe.each(fixtureNames())("%s", (name) => {
  const read = () => readFileSync(fixture(name), "utf8");

  test("is detected, valid, and copied as it is by the preset none", async () => {
    const { report, output } = await keepsPromises(read(), { preset: "none" });
    if (!/dataset|document/.test(name)) expect(report.format).toBe(formatOfFixture(name));
    expect(report.findings).toEqual([]);
    expect(output).toBe(read());
  });

  test.each(PASSES)("%s saves tokens", async (_, pass, policy) => {
    const { report } = await keepsPromises(read(), policy);
    expect(report.passes.find(({ name }) => name === pass)?.tokensSaved).toBeGreaterThan(0);
  });

  test("stubs have the shape that the format demands, and keep their error flags", async () => {
    const { report, output = "" } = await keepsPromises(read(), { prune: { keepLast: 0 } });
    const stubs = usesIn(parseRecords(output)).filter(({ json }) => JSON.stringify(json).includes("[ctxwin: "));
    expect(stubs.length).toBeGreaterThan(0);
    for (const { json } of stubs) expect(json).toMatchObject(STUB_SHAPES[report.format] ?? { shape: "unknown" });
    expect(errorFlags(output)).toBe(errorFlags(read()));
  });

  test("slim saves no tokens, and bytes where there are display copies or progress lines", async () => {
    const { report } = await keepsPromises(read(), { slimHistory: true });
    expect(report.after.tokens).toBe(report.before.tokens);
    expect(report.after.bytes < report.before.bytes).toBe(UNSENT.test(read()));
  });

  test("a budget is met", async () => {
    const { before, conversations = 1 } = await run("validate", fixture(name));
    const budget = Math.floor((before.tokens / conversations) * 0.8);
    const { report } = await keepsPromises(read(), { budget, tokenizer: "estimate", dataset: false });
    expect(report.status).toBe("ok");
    expect(report.after.tokens).toBeLessThanOrEqual(budget * conversations);
  });

  test("dropping reasoning leaves every call and result as it was", async () => {
    const { output = "" } = await keepsPromises(read(), { reasoning: "drop" });
    const uses = (text: string) => usesIn(parseRecords(text)).map(({ json }) => json);
    expect(uses(output)).toEqual(uses(read()));
  });
});

/** Gemini CLI keeps summaries of thoughts for display, and does not send them. */
const SENDS_NO_REASONING = ["generic", "sharegpt", "gemini-cli", "openhands"];

test.each(FORMAT_NAMES.filter((name) => !SENDS_NO_REASONING.includes(name)))(
  "%s loses all its old reasoning",
  async (format) => {
    const { output } = await keepsPromises(toJsonl(render(format, toolLoop(3))), { reasoning: "drop" });
    expect(output).toContain("c2 output");
    expect(output).not.toMatch(/thought \d/);
  },
);

describe.each(Object.keys(DIALECTS))("%s in every layout", (format) => {
  const messages = render(format, toolLoop(6, { parallel: true }));
  const policy: PolicyOptions = {
    prune: { keepLast: 1, tools: { shell: { keepLast: 0, mode: "remove" } } },
    window: { maxMessages: 9 },
    // Training rows get notes that keep their sides alternating, which a single conversation does not.
    dataset: false,
  };

  test("gives the same messages, and leaves the other keys alone", async () => {
    const expected = parseRecords((await keepsPromises(toJsonl(messages), policy)).output ?? "");
    const wraps = (list: unknown[]) => [
      { id: 1, messages: list },
      { body: { input: list } },
      { params: { contents: list } },
    ];
    const dataset = await keepsPromises(toJsonl(wraps(messages)), policy);
    expect(parseRecords(dataset.output ?? "")).toEqual(wraps(expected));
    const document = await keepsPromises(JSON.stringify(messages, null, 2), policy);
    expect(JSON.parse(document.output ?? "")).toEqual(expected);
  });

  test("gives the same bytes through gzip, and restores the content", async () => {
    const folder = scratch();
    const [input, to] = [join(folder, "in.jsonl.gz"), join(folder, "out.jsonl.gz")];
    writeFileSync(input, gzipSync(toJsonl(messages)));
    await run("compact", input, { to, policy });
    expect(gunzipSync(readFileSync(to)).toString()).toBe((await keepsPromises(toJsonl(messages), policy)).output);
    expect(await restored(to)).toBe(toJsonl(messages));
  });
});
