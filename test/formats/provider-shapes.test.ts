import { expect, test } from "vitest";
import { type CompactOptions, compact, MemoryBackend, validate } from "../../src/index.js";
import { toJsonl } from "../support/files.js";
import { parseRecords } from "../support/oracle.js";
import { callOf, calls, compacted, LONG, once, result, say, step, user } from "../support/sketch.js";

// Valid shapes from the providers' own types.

const [go, done] = [user("go"), say("done")];
const cut = async (messages: unknown[], options: CompactOptions) =>
  (await compact(messages, { backend: new MemoryBackend(), ...options })).messages;
const use = (id: string) => ({ type: "tool_use", id, name: "ls", input: {} });
const round = (id: string) => [
  { role: "assistant", content: [use(id)] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: LONG }] },
];
const call = (call_id: string, more = {}) => ({ type: "function_call", call_id, name: "ls", arguments: "{}", ...more });
const output = (call_id: string, value: unknown = "1") => ({ type: "function_call_output", call_id, output: value });
const BASE64 = "QUJD".repeat(50_000);
const COMPACTION = { role: "assistant", content: [{ type: "compaction", content: "So far.", signature: "c2ln" }] };

test.each<[string, unknown[]]>([
  ["a compaction block first", [COMPACTION, go, done]],
  ["an async call", [go, call("a", { async: true }), go, done]],
  ["a configuration update first", [{ type: "configuration_update" }, go, call("a"), output("a")]],
  ["a bare reference to a call", [go, { id: "fc_1" }, output("a"), done]],
  ["a reference to an output", [go, call("a"), { type: "item_reference", id: "fco_1" }, go]],
  [
    "Bedrock's server tool",
    [
      { role: "user", content: [{ text: "go" }] },
      {
        role: "assistant",
        content: [
          { toolUse: { toolUseId: "a", type: "server_tool_use", name: "run", input: {} } },
          { toolResult: { toolUseId: "a", content: [{ text: "1" }] } },
        ],
      },
    ],
  ],
  [
    "Gemini's signed server part",
    [
      { role: "user", parts: [{ text: "go" }] },
      { role: "model", parts: [{ toolCall: { id: "a" }, thoughtSignature: "c2ln" }] },
    ],
  ],
])("%s raises no alarm", (_, messages) => {
  expect(validate(messages)).toEqual([]);
});

test.each<[string, unknown[]]>([
  [
    "AI SDK 7",
    [{ role: "user", content: [{ type: "file", mediaType: "image", data: { type: "data", data: BASE64 } }] }],
  ],
  ["audio", [go, call("a"), output("a", [{ type: "input_audio", audio_url: `data:audio/ogg;base64,${BASE64}` }])]],
  ["Chat audio", [{ role: "user", content: [{ type: "input_audio", input_audio: { format: "flac", data: BASE64 } }] }]],
  ["a workbook", [{ role: "user", content: [{ document: { format: "xlsx", source: { bytes: BASE64 } } }] }]],
])("the base64 of %s is not text", async (_, messages) => {
  expect((await compact(messages, { preset: "none" })).report.before.tokens).toBeLessThan(1700);
});

test("a window keeps a compaction block wherever it is", async () => {
  const window = { window: { maxMessages: 2 } };
  expect(await compacted([COMPACTION, go, ...round("a"), done, go, done], window)).toEqual([COMPACTION, go, done]);
  expect(await compacted([go, ...round("a"), COMPACTION, go, done, go, done], window)).toEqual([COMPACTION, go, done]);
});

test("a window leaves Anthropic's system message between a user turn and a reply", async () => {
  const messages = [go, { role: "system", content: "Ask first." }, ...round("a"), done, go, done];
  const kept = (await compacted(messages, { window: { maxMessages: 2 } })) as { role: string }[];
  expect(kept.map(({ role }) => role)).toEqual(["user", "system", "assistant", "user", "assistant"]);
});

test.each<[CompactOptions, boolean]>([
  [{ preset: "aggressive" }, true],
  [{ budget: 60, tokenizer: "estimate" }, true],
  [{ preset: "aggressive", provider: "openai" }, false],
  [{ reasoning: "drop" }, false],
])("under %j, that a tool-call turn keeps reasoning_content is %s", async (options, keeps) => {
  const turn = { ...calls(callOf("a")), reasoning_content: "Look first." };
  const kept = await cut(
    [go, { ...done, reasoning_content: LONG.repeat(9) }, go, turn, result("a", "1"), done],
    options,
  );
  expect(JSON.stringify(kept)).not.toContain("12345");
  expect(JSON.stringify(kept).includes("Look first.")).toBe(keeps);
});

test("LangChain's raw output loses a removed call too", async () => {
  const reply = { type: "ai", content: "Looking.", tool_calls: [{ id: "a", name: "ls", args: {} }] };
  const said = { type: "message", content: [] };
  const history = [
    { type: "human", content: "go" },
    { ...reply, response_metadata: { output: [said, call("a")] } },
    { type: "tool", tool_call_id: "a", content: LONG },
    { type: "ai", content: "done" },
  ];
  const kept = await cut(history, { prune: { keepLast: 0, mode: "remove" } });
  expect(kept[1]).toMatchObject({ tool_calls: [], response_metadata: { output: [said] } });
});

const REFERENCES = Array.from({ length: 9 }, () => ({ type: "tool_reference", tool_name: "deploy" }));
const REDACTED = { type: "redacted_thinking", data: "c2ln" };
const langchainRound = (id: string, content: unknown) => [
  { type: "ai", content: "", tool_calls: [{ id, name: "ls", args: {} }] },
  { type: "tool", tool_call_id: id, content },
];
const sdkRound = (toolCallId: string, value: unknown) => [
  { role: "assistant", content: [{ type: "tool-call", toolCallId, toolName: "ls", input: {} }] },
  { role: "tool", content: [{ type: "tool-result", toolCallId, output: { type: "json", value } }] },
];
const ending = (block: object) => [block, { type: "text", text: "done" }];

test.each([
  [langchainRound, { type: "ai", content: ending(REDACTED) }],
  [langchainRound, { type: "ai", content: ending({ type: "non_standard", value: REDACTED }) }],
  [sdkRound, { role: "assistant", content: ending(REDACTED) }],
  [sdkRound, { role: "assistant", content: ending({ type: "redacted-reasoning", data: "c2ln" }) }],
])("inside a framework, tool references stay and invalid redacted thinking goes", async (roundOf, last) => {
  const kept = await cut([go, ...roundOf("a", REFERENCES), ...roundOf("b", LONG), last], { prune: { keepLast: 0 } });
  expect(JSON.stringify(kept)).toMatch(/tool_reference.*ctxwin: /);
  expect(JSON.stringify(kept)).not.toContain("redacted");
});

test.each([
  ["apply_patch_call", { status: "failed" }],
  ["computer_call", { output: { type: "computer_screenshot", image_url: expect.stringMatching(/^data:image/) } }],
])("repair answers a %s in its own shape", async (type, fields) => {
  const { output: text } = await once("repair", toJsonl([go, { type, call_id: "a" }, go]));
  expect(parseRecords(text)[2]).toMatchObject({ type: `${type}_output`, call_id: "a", ...fields });
});

test("a renamed id is no longer than a long original", async () => {
  const id = "c".repeat(64);
  expect((await once("repair", toJsonl([go, ...step(id, "1"), ...step(id, "2")]))).output).toContain(
    `"${id.slice(2)}_2"`,
  );
});

test.each(["out/build-20260101120000.txt", "cache/3f2a9c0d1e4b.txt"])("%s is no spill file", async (path) => {
  const kept = await cut([go, ...step("a", LONG.repeat(999), "read", JSON.stringify({ path }))], {});
  expect(JSON.stringify(kept)).toContain("moved to");
});

test("arguments that nest too deep are invalid, and stay", async () => {
  const messages = [go, ...step("a", "1", "read", `{"a":${"[".repeat(9000)}${"]".repeat(9000)}}`), done];
  expect(validate(messages)).toMatchObject([{ rule: "invalid-arguments" }]);
  expect(await cut(messages, { pruneInputs: true, prune: { keepLast: 0 } })).toEqual(messages);
});

test("Codex counts what agents tell each other, and not its snapshots", async () => {
  const records = [
    { type: "session_meta", payload: { id: "a" } },
    { type: "inter_agent_communication", payload: { author: "/root", content: "x".repeat(40) } },
    {
      type: "response_item",
      payload: { type: "agent_message", content: [{ type: "input_text", text: "x".repeat(8) }] },
    },
    { type: "response_item", payload: { type: "ghost_snapshot", ghost_commit: { id: LONG } } },
  ];
  expect((await once("compact", toJsonl(records))).report).toMatchObject({ before: { tokens: 12 }, findings: [] });
});
