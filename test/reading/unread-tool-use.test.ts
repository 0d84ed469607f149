import { describe, expect, test } from "vitest";
import { repair, validate } from "../../src/index.js";
import { toJsonl } from "../support/files.js";
import { toDocument } from "../support/layouts.js";
import { once, say, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const CHAT = [user("Look."), say("Done.")];
const RAN = [user("Look."), ...step("a", "found"), say("Done.")];
const stream = (type: string, content: unknown) => ({ type, session_id: "s", message: { role: type, content } });
const STREAM = [{ type: "system", subtype: "init", session_id: "s" }, stream("user", "Look.")];
const STREAM_CALL = [
  stream("assistant", [{ type: "tool_use", id: "a", name: "ls", input: {} }]),
  stream("user", [{ type: "tool_result", tool_use_id: "a", content: "found" }]),
];
const PI_HEADER = { type: "session", id: "s", version: 3, cwd: "/" };
const event = (id: string) => ({ type: "tool_result", id, value: "found" });
const used = { tool: "ls", input: {}, output: "found" };

const reportOn = async (file: string, policy = {}) => (await once("compact", file, { policy })).report;

describe("unread calls and results are refused", () => {
  test.each<[string, string, string]>([
    ["in a session's unknown records", toJsonl([...STREAM, event("a")]), "line 3 holds tool results"],
    ["among calls that were read", toJsonl([...STREAM, ...STREAM_CALL, event("b")]), "line 5 holds tool results"],
    ["beside a session's message", toJsonl([{ ...STREAM[1], toolCalls: [{ name: "ls" }] }]), "tool calls"],
    ["after a familiar first line", toJsonl([PI_HEADER, ...RAN]), "resembles pi"],
    ["as are messages after a familiar first line", toJsonl([PI_HEADER, ...CHAT]), "line 2 holds messages"],
    ["on a logger's own lines", toJsonl([...CHAT, { event: "tool_call", name: "ls" }]), "line 3 holds tool calls"],
    ["between envelopes", toJsonl([...CHAT.map((message) => ({ message })), used]), "line 3 holds tool results"],
    ["in an envelope", toDocument({ turns: CHAT.map((message) => ({ message, steps: [used] })) }), "--messages-at"],
    ["in a message's metadata", toJsonl([CHAT[0], { ...CHAT[1], meta: { tool_calls: [used] } }]), "tool results"],
    ["in a string", toJsonl([CHAT[0], { ...CHAT[1], toolCalls: '[{"name":"ls"}]' }]), "tool calls"],
    ["beside the list", toDocument({ messages: CHAT, steps: [used] }), "tool results"],
    ["as AG2's text", toJsonl([...CHAT, user("exitcode: 0 (execution succeeded)\nCode output: 1")]), "AG2"],
    [
      "by name, where a later line gives it",
      toJsonl([...STREAM, { type: "tool_call", subtype: "started", call_id: "a", tool_call: { lsToolCall: {} } }]),
      "Cursor's CLI",
    ],
  ])("%s", async (_, file, words) => {
    expect(await reportOn(file)).toMatchObject({ status: "failed", error: expect.stringContaining(words) });
  });

  test("by a run over a folder, which skips only other data", () => {
    const dir = new Workdir({
      "logs/a.jsonl": toJsonl([{ Steps: [{ $type: "FunctionCallContent" }] }]),
      "logs/b.json": "{}",
    });
    const { status, stdout } = dir.run("validate logs --json");
    expect([status, JSON.parse(stdout).total]).toMatchObject([2, { failed: 1, skipped: 1 }]);
  });

  test("by the library", async () => {
    const stringly = ["a", "b", "c"].flatMap((id) => {
      const [call, result] = step(id, "found");
      return [{ ...call, tool_calls: JSON.stringify(call.tool_calls) }, result];
    });
    await expect(repair([user("Look."), ...stringly])).rejects.toThrow("keeps its tool calls in a string");
    expect(() => validate([...STREAM, event("a")])).toThrow("holds tool results");
    expect(() => validate([{ role: "user", content: [{ type: "text", value: "go" }] }])).toThrow("LLaMA-Factory");
  });
});

test.each<[string, string]>([
  ["a copy of a result that was read", toJsonl([...STREAM, ...STREAM_CALL, event("a")])],
  ["a session's progress", toJsonl([...STREAM, { type: "progress", data: STREAM_CALL[0] }])],
  [
    "a hook's output",
    toJsonl([...STREAM, { type: "attachment", session_id: "s", attachment: { toolUseID: "a", content: "ok" } }]),
  ],
  ["an expected call", toDocument({ messages: CHAT, answer: { tool_calls: [{ name: "ls", arguments: {} }] } })],
  ["a logged response", toDocument({ messages: CHAT, response: { choices: [{ message: RAN[1] }] } })],
  ["a tool's definition", toDocument({ messages: CHAT, tools: [{ name: "ls", examples: [used] }] })],
  ["counts", toDocument({ messages: CHAT, stats: { tool_results: { ok: 0 } } })],
])("%s is no reason to refuse", async (_, file) => {
  expect((await reportOn(file)).status).toBe("ok");
});

test("--messages-at reads the messages alone", async () => {
  expect((await reportOn(toDocument({ messages: CHAT, steps: [used] }), { messagesAt: "messages" })).status).toBe("ok");
});

test.each([
  ["Parquet", "PAR1\x15\0"],
  ["Arrow", "ARROW1\0\0"],
  ["SQLite", "SQLite format 3\0"],
])("%s is refused by name", (name, head) => {
  new Workdir({ "rows.bin": head }).refuses("validate rows.bin", name);
});

test.each([
  ["a line", `${toJsonl(CHAT)}{"role":"user","content":'hunter2'}\n`],
  ["a bare word", `${toJsonl(CHAT)}hunter2\n`],
  ["a document", `{\n "messages": [hunter2]\n}\n`],
  ["a member", `[{"messages":${JSON.stringify(CHAT)}},\n{"messages":[hunter2]}]`],
  ["a map's keys", toJsonl([{ "ann@hunter2.example": 1 }])],
])("what is said of %s that cannot be read quotes none of it", async (_, file) => {
  const { report } = await once("compact", file);
  expect(report.status).not.toBe("ok");
  expect(JSON.stringify(report)).not.toContain("hunter");
});

test("a stray character in a document is reported on its line", async () => {
  const { report } = await once("compact", toDocument({ messages: CHAT }).replace('"Done."', "Done"));
  expect(report.findings).toMatchObject([{ rule: "invalid-json", line: 9 }]);
});
