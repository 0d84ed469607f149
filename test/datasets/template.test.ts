import { Template } from "@huggingface/jinja";
import { describe, expect, test } from "vitest";
import { compact, validate } from "../../src/index.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { callOf, calls, result, say, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

/** Every character is a token, and so is the special token. */
const MODEL = JSON.stringify({
  added_tokens: [{ id: 1, content: "<s>", special: true }],
  normalizer: null,
  pre_tokenizer: null,
  post_processor: null,
  decoder: null,
  model: { type: "BPE", vocab: { "?": 0 }, merges: [], unk_token: "?" },
});
const sizeOf = (text: string) => text.replaceAll("<s>", "?").length;

/** It writes results as JSON, so their size is not the sum of their parts. */
const TEMPLATE = `{{ bos_token }}{% if tools %}{{ tools | tojson }}{% endif %}
{%- for m in messages %}
{%- if m.role == "user" and not loop.first and messages[loop.index0 - 1].role == "user" %}{{ raise_exception("Roles must alternate") }}{% endif -%}
[{{ m.role }}]{{ (m.content | tojson) if m.role == "tool" else (m.content or "") }}
{%- for c in m.tool_calls or [] %}<call {{ c.function.name }} {{ c.function.arguments | tojson }}>{% endfor -%}
[end of the turn]{% endfor %}`;
const render = (row: object) => new Template(TEMPLATE).render({ bos_token: "<s>", ...row });

const CONFIG = { "tokenizer_config.json": JSON.stringify({ bos_token: { content: "<s>" }, chat_template: TEMPLATE }) };
const SCHEMA = { type: "object" };
const TOOLS = [{ type: "function", function: { name: "read", parameters: SCHEMA } }];
const LOG = '"quoted"\n'.repeat(30);
const story = (steps: number) => [
  user("Go."),
  ...Array.from({ length: steps }, (_, at) => step(`c${at}`, `${at}${LOG}`)).flat(),
  say("Done."),
];

function setUp(rows: unknown[], files: Record<string, string> = CONFIG) {
  const dir = new Workdir({ "tokenizer.json": MODEL, "in.jsonl": toJsonl(rows), ...files });
  const tokenizer = dir.path("tokenizer.json") as `${string}.json`;
  const check = (policy: PolicyOptions = {}) =>
    run("validate", dir.path("in.jsonl"), { policy: { tokenizer, ...policy } });
  const fit = (policy: PolicyOptions, rejects?: string) =>
    run("compact", dir.path("in.jsonl"), {
      to: dir.path("out.jsonl"),
      discard: true,
      rejects: rejects && dir.path(rejects),
      policy: { tokenizer, ...policy },
    });
  const output = () =>
    dir
      .read("out.jsonl")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { dir, tokenizer, check, fit, output };
}

describe("finding the template", () => {
  const row = { messages: [user("a"), say("b")] };
  const listed = [
    { name: "default", template: "12" },
    { name: "tool_use", template: "12345" },
  ];

  test.each([
    ["in the config", CONFIG, row, sizeOf(render(row))],
    ["in a file, which wins", { ...CONFIG, "chat_template.jinja": "{{ bos_token }}a\r\nb" }, row, 4],
    [
      "with the tokens' own file",
      { "chat_template.jinja": "{{ eos_token }}", "special_tokens_map.json": '{"eos_token":"abc"}' },
      row,
      3,
    ],
    ["by name", { "tokenizer_config.json": JSON.stringify({ chat_template: listed }) }, row, 2],
    ["for tools", { "tokenizer_config.json": JSON.stringify({ chat_template: listed }) }, { ...row, tools: TOOLS }, 5],
    [
      "with the row's variables",
      { "chat_template.jinja": "{{ mode }}" },
      { ...row, chat_template_kwargs: { mode: "abcd" } },
      4,
    ],
  ])("%s", async (_, files, given, tokens) => {
    const report = await setUp([given], files).check();
    expect(report.before.tokens).toBe(tokens);
    expect(report.notes).toEqual([expect.stringContaining("counted with the chat template in")]);
  });

  test("without one, the report says that framing is not counted", async () => {
    const report = await setUp([row], { "tokenizer_config.json": "{}" }).check();
    expect(report.before.tokens).toBe(2);
    expect(report.notes).toEqual([expect.stringContaining("framing around messages is not counted")]);
  });

  test("a broken one is refused once, and a batch names a sound one once", () => {
    const command = "validate in.jsonl other.jsonl --tokenizer tokenizer.json";
    const { dir } = setUp([row], { "chat_template.jinja": "{% if %}", "other.jsonl": toJsonl([row]) });
    dir.refuses(command, "cannot read the chat template in chat_template.jinja");
    dir.write("chat_template.jinja", TEMPLATE);
    expect(dir.ok(command).stdout.match(/chat template/g)).toHaveLength(1);
  });
});

describe("other shapes count as their conversion does", () => {
  const input = { path: "a b" };
  const parsedCall = { role: "assistant", tool_calls: [{ function: { name: "read", arguments: input } }] };
  const chat = [{ role: "system", content: "Be brief." }, user("Go."), parsedCall, result("c", LOG), say("Done.")];
  const rows = {
    sharegpt: {
      system: "Be brief.",
      tools: JSON.stringify([TOOLS[0].function]),
      conversations: [
        { from: "human", value: "Go." },
        { from: "function_call", value: JSON.stringify({ name: "read", arguments: input }) },
        { from: "observation", value: LOG },
        { from: "gpt", value: "Done." },
      ],
    },
    anthropic: {
      system: [{ type: "text", text: "Be brief." }],
      tools: [{ name: "read", input_schema: SCHEMA }],
      messages: [
        user("Go."),
        { role: "assistant", content: [{ type: "tool_use", id: "c", name: "read", input }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: LOG }] }] },
        { role: "assistant", content: [{ type: "text", text: "Done." }] },
      ],
    },
    responses: {
      instructions: "Be brief.",
      tools: [{ type: "function", ...TOOLS[0].function }],
      input: [
        user("Go."),
        { type: "function_call", call_id: "c", name: "read", arguments: JSON.stringify(input) },
        { type: "function_call_output", call_id: "c", output: LOG },
        { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] },
      ],
    },
  };

  test.each(Object.entries(rows))("%s", async (_, row) => {
    expect((await setUp([row]).check()).before.tokens).toBe(sizeOf(render({ messages: chat, tools: TOOLS })));
  });

  test("arguments as JSON text count in the longer form, or in the one that renders", async () => {
    const row = { messages: [user("Go."), calls(callOf("c", "read", JSON.stringify(input)))] };
    expect((await setUp([row]).check()).before.tokens).toBe(sizeOf(render(row)));
    const wantsObject = "{% for k, v in messages[1].tool_calls[0].function.arguments.items() %}{{ v }}{% endfor %}";
    expect((await setUp([row], { "chat_template.jinja": wantsObject }).check()).before.tokens).toBe(3);
  });

  test("a preference row counts with its longer reply", async () => {
    const row = { messages: [user("Go.")], chosen: say("Yes."), rejected: say("No, never.") };
    const longer = render({ messages: [user("Go."), row.rejected] });
    expect((await setUp([row]).check()).before.tokens).toBe(sizeOf(longer));
  });
});

describe("fitting", () => {
  const rows = [1, 3, 6, 12].map((steps) => ({ messages: story(steps), tools: TOOLS }));

  test.each([400, 700, 1100, 1600, 2500])("rendered rows are within a budget of %i", async (budget) => {
    const { fit, output } = setUp(rows);
    const report = await fit({ budget }, "rejects.jsonl");
    const sizes = output().map((row) => sizeOf(render(row)));
    expect(sizes.length).toBeGreaterThan(0);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(budget);
    expect(report.after.tokens).toBe(sizes.reduce((sum, size) => sum + size));
  });

  test("a row fits even where the template makes stubs dearer than the passes expect", async () => {
    const template =
      '{% for m in messages %}{{ (m.content or "") | replace("ctxwin", "ctxwin, and much more than that, and then yet more") }}{% endfor %}';
    const { fit, output } = setUp([rows[3]], { "chat_template.jinja": template });
    expect((await fit({ budget: 2000, dataset: true })).status).toBe("ok");
    expect(new Template(template).render(output()[0]).length).toBeLessThanOrEqual(2000);
  });

  test("no more results go than the rendered size calls for", async () => {
    const thrice = '{% for m in messages %}{% for _ in range(3) %}{{ m.content or "" }}{% endfor %}{% endfor %}';
    const report = await setUp([rows[3]], { "chat_template.jinja": thrice }).fit({ budget: 6000, dataset: true });
    expect(report.after.tokens).toBeLessThanOrEqual(6000);
    expect(report.after.tokens).toBeGreaterThan(6000 - 2 * 3 * LOG.length);
  });

  test("validate's limit is the rendered size", async () => {
    const { check } = setUp([rows[1]]);
    const size = sizeOf(render(rows[1]));
    expect((await check({ budget: size })).findings).toEqual([]);
    expect((await check({ budget: size - 1 })).findings).toMatchObject([{ rule: "over-budget", tokens: size }]);
  });

  test("the library agrees with the command, also where messages go", async () => {
    const { fit, output, tokenizer } = setUp([rows[3]]);
    const report = await fit({ budget: 1200 });
    const library = await compact(rows[3].messages, { tokenizer, budget: 1200, tools: TOOLS, backend: null });
    expect(library.messages).toEqual(output()[0].messages);
    expect(library.messages.length).toBeLessThan(rows[3].messages.length);
    expect(library.report.notes).toEqual(report.notes);
    expect([library.report.after.tokens, report.after.tokens]).toEqual(Array(2).fill(sizeOf(render(output()[0]))));
    expect(validate(rows[3].messages, { tokenizer, budget: 1, tools: TOOLS })[0].tokens).toBe(report.before.tokens);
  });

  test("what the template raises is a finding, and an error under a budget", async () => {
    const { check, fit, dir } = setUp([rows[0], { messages: [user("a"), user("b"), say("c")] }]);
    const finding = { rule: "chat-template", line: 2, message: expect.stringContaining("Roles must alternate") };
    expect((await check()).findings).toMatchObject([{ ...finding, severity: "warning" }]);
    expect((await check({ budget: 9000 })).findings).toMatchObject([{ ...finding, severity: "error" }]);
    expect((await fit({ budget: 9000 }, "rejects.jsonl")).rejected?.conversations).toBe(1);
    expect(dir.read("out.jsonl")).toBe(toJsonl([rows[0]]));
  });

  test("a row is refused if the template raises only once it is edited", async () => {
    const template =
      '{% for m in messages if "ctxwin" in (m.content or "") %}{{ raise_exception("No stubs") }}{% endfor %}';
    const report = await setUp([rows[2]], { "chat_template.jinja": template }).fit({
      budget: 9000,
      prune: { keepLast: 1 },
    });
    expect(report.findings).toMatchObject([{ severity: "error", message: expect.stringMatching(/edited.*No stubs/) }]);
  });
});
