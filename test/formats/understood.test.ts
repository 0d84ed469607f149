import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { callOf, calls, once, result, say, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const [go, done] = [user("go"), say("done")];
const use = (id: string) => ({ role: "assistant", content: [{ type: "tool_use", id, name: "ls", input: {} }] });
const answer = (id: string, key = "tool_use_id") => ({
  role: "user",
  content: [{ type: "tool_result", [key]: id, content: "1" }],
});
const claude = (uuid: string, parentUuid: string | null, message: { role: string }) => ({
  type: message.role,
  uuid,
  parentUuid,
  message,
});
const piHeader = { type: "session", version: 3, id: "0199aaaa-bbbb-7ccc-8ddd-eeeeffff0001", cwd: "/srv" };
const pi = (message: object, id = "a", parentId: string | null = null) => ({ type: "message", id, parentId, message });

test.each<[string, unknown[], string]>([
  ["Anthropic blocks in pi's envelope", [piHeader, pi(go), pi(use("a"), "b", "a")], '"tool_use" (line 3)'],
  ["Chat calls in pi's envelope", [piHeader, pi(go), pi(calls(callOf("a")), "b", "a")], '"tool_calls" (line 3)'],
  ["Chat calls in Claude Code's envelope", [claude("1", null, go), claude("2", "1", calls(callOf("a")))], "tool_calls"],
  ["results with another id key", [go, use("a"), answer("a", "toolUseID"), done], 'a tool result with "toolUseID"'],
  ["a role for results", [go, done, { role: "observation", content: "1" }], 'the role "observation"'],
  ["words under another key", [go, { role: "assistant", text: "hello" }], 'a message with "text"'],
  [
    "results that all lack an id",
    [go, use("a"), answer("a", "x"), use("b"), answer("b", "x"), done],
    "most tool results",
  ],
  ["roles that are mostly unknown", ["me", "bot", "me"].map((role) => ({ role, content: "x" })), "most records"],
  ["Factory Droid", [{ type: "session_start", title: "x" }, pi(go)], "Factory Droid"],
  ["Qwen Code", [claude("1", null, { role: "user", parts: [{ text: "go" }] } as never)], "Qwen Code"],
  [
    "replies that all hang from the prompt",
    [
      claude("1", null, go),
      ...["a", "b"].flatMap((id) => [claude(id, "1", use(id)), claude(`${id}2`, id, answer(id))]),
      claude("9", "1", done),
    ],
    "not chained as in Claude Code",
  ],
])("refuses %s", async (_, records, message) => {
  const { report } = await once("repair", toJsonl(records));
  expect(report).toMatchObject({ status: "failed", error: expect.stringContaining(message) });
  expect(report.error).not.toMatch(/use --from/i);
});

test.each(["gemini", "bedrock", "pi", "generic"])("--from %s on Chat messages is refused", async (from) => {
  const { report } = await once("repair", toJsonl([go, ...step("a", "1"), done]), { from });
  expect(report).toMatchObject({ status: "failed", error: expect.stringContaining("Leave out --from") });
});

test("repair leaves unknown roles, records and blocks as they are", async () => {
  const text = toJsonl([
    { logger: "v2" },
    go,
    { role: "assistant", content: [{ type: "hologram", id: 7 }] },
    { role: "assistant", content: null, images: [{ type: "image_url", image_url: { url: "a.png" } }] },
    { role: "exit", content: "Submitted" },
  ]);
  const { report, output } = await once("repair", text);
  expect(output).toBe(text);
  expect(report.findings.map(({ line, rule }) => `${line} ${rule}`)).toEqual([
    "1 unknown-message",
    "5 unknown-message",
  ]);
});

test.each([toJsonl([result("a", "1")]), toJsonl([{ messages: [go] }, { messages: [result("a", "1")] }])])(
  "repair never empties a conversation",
  async (text) => {
    expect((await once("repair", text)).report).toMatchObject({ status: "invalid", output: "" });
  },
);

test.each([
  [
    '{"role":"user","content":"NaN","a":NaN,"b":[-Infinity]}\n',
    '{"role":"user","content":"NaN","a":null,"b":[null]}\n',
  ],
  ['{"role":"user","content":"a\tb"}\r\n', '{"role":"user","content":"a\\tb"}\r\n'],
  ['{"r":NaN,"messages":[{"role":"user","content":"a"}]}\n', '{"r":null,"messages":[{"role":"user","content":"a"}]}\n'],
  ['[\n {"role":"user","content":"a","r":NaN}\n]\n', '[\n {"role":"user","content":"a","r":null}\n]\n'],
])("repair mends %j", async (text, mended) => {
  expect((await once("repair", text)).output).toBe(mended);
});

test("a torn header is written anew, with what it still tells", async () => {
  const entries = toJsonl([pi(go), pi(done, "b", "a")]);
  const { output } = await once("repair", `${JSON.stringify(piHeader).slice(0, -1)},"par\n${entries}`);
  expect(output).toBe(toJsonl([piHeader]) + entries);
});

test("a lost header gets the id in the file's name", async () => {
  const name = `rollout-2026-03-02T09-00-00-${piHeader.id}.jsonl`;
  const dir = new Workdir({ [name]: toJsonl([{ ordinal: 1, type: "response_item", payload: go }]) });
  await run("repair", dir.path(name), { to: dir.path("out.jsonl") });
  expect(JSON.parse(dir.read("out.jsonl").split("\n")[0])).toMatchObject({ ordinal: 0, payload: { id: piHeader.id } });
});

test("a dataset's row that is not UTF-8 is one bad row", () => {
  const rows = ["a", "café", "b"].map((text) => ({ messages: [user(text)] }));
  return withInput(Buffer.from(toJsonl(rows), "latin1"), async (input) => {
    const { findings } = await run("validate", input);
    expect(findings).toMatchObject([{ line: 2, fixable: false, message: expect.stringContaining("Latin-1") }]);
  });
});

test("a walk fails on tool calls that it cannot read, and skips other data unless --strict", () => {
  const dir = new Workdir({ "a/chat.jsonl": toJsonl([go]), "a/loss.jsonl": toJsonl([{ loss: 1 }]) });
  expect([dir.run("validate a").status, dir.run("validate a --strict").status]).toEqual([0, 2]);
  dir.write("a/events.jsonl", toJsonl([{ event: "done", data: { toolCallId: "a" } }]));
  expect(dir.run("validate a")).toMatchObject({ status: 2, stderr: expect.stringContaining("events.jsonl") });
});
