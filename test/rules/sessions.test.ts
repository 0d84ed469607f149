import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { once } from "../support/sketch.js";

const findingsOf = async (lines: unknown[]) =>
  (await withInput(toJsonl(lines), (input) => run("validate", input))).findings.map(
    ({ line, rule }) => `${line} ${rule}`,
  );
const slimmed = async (lines: unknown[]) =>
  (await once("compact", toJsonl(lines), { policy: { preset: "none", slimHistory: true } })).output;
const repaired = async (lines: unknown[]) => (await once("repair", toJsonl(lines))).output;

const text = (value: string) => ({ type: "text", text: value });
const claude = (uuid: string, parentUuid: string | null, type: string, block: unknown, rest = {}) => ({
  parentUuid,
  type,
  message: { role: type, content: [block], ...(type === "assistant" && { id: `msg_${uuid[0]}` }) },
  uuid,
  ...rest,
});
const piHeader = { type: "session", version: 3, id: "s", cwd: "/srv" };
const pi = (id: string, parentId: string | null, role: string, rest = {}) => ({
  type: "message",
  id,
  parentId,
  message: { role, content: [text(`text of ${id}`)], ...rest },
});

const opening = [claude("a", null, "user", text("go")), claude("b", "a", "assistant", text("ok"))];
const progress = (parentUuid: string) => ({ parentUuid, type: "progress", uuid: "p" });

test.each([
  ["a progress record at the break", [...opening, progress("lost"), claude("c", "p", "user", text("on"))]],
  [
    "turns past the leaf that is named",
    [...opening, { type: "last-prompt", leafUuid: "b" }, claude("c", "lost", "user", text("on"))],
  ],
  ["a side branch before the break", [...opening, progress("a"), claude("c", "lost", "user", text("on"))]],
  [
    "a branch of a pi session",
    [piHeader, pi("1", null, "user"), pi("2", "lost", "assistant"), pi("3", "1", "assistant")],
  ],
])("slimming a broken chain keeps %s", async (_, lines) => {
  expect((await findingsOf(lines)).join()).toContain("broken-chain");
  expect(await slimmed(lines)).toBe(toJsonl(lines));
});

test("removing the record at a break leaves the break to be seen", async () => {
  const turns = ["3", "4", "5", "6"].map((id, at) => pi(id, String(at + 2), at % 2 ? "assistant" : "user"));
  const lines = [piHeader, pi("1", null, "user"), pi("2", "lost", "assistant"), ...turns];
  const { output } = await once("compact", toJsonl(lines), { policy: { preset: "none", window: { maxMessages: 2 } } });
  expect(output).not.toContain("text of 2");
  expect(output).toContain('"parentId":"lost"');
});

const use = { type: "tool_use", id: "t", name: "Read", input: {} };
const answer = { type: "tool_result", tool_use_id: "t", content: "output" };
const pluginCompacted = [
  claude("a", null, "user", text("the original prompt")),
  claude("b", "a", "assistant", use),
  claude("c", "b", "user", answer),
  { parentUuid: null, type: "system", subtype: "compact_boundary", uuid: "x" },
  claude("A", "x", "user", text("go"), { copyOf: "a" }),
  claude("B", "A", "assistant", use, { copyOf: "b" }),
  claude("C", "b", "user", answer, { copyOf: "c" }),
  claude("D", "C", "assistant", text("done")),
];

test("after a plugin's compaction, a copied result answers the copy of its call", async () => {
  expect(await findingsOf(pluginCompacted)).toEqual([]);
  expect(await findingsOf(pluginCompacted.slice(3))).toEqual([]);
  const relinked = pluginCompacted.with(6, claude("C", "B", "user", answer, { copyOf: "c" }));
  expect(await slimmed(pluginCompacted)).toContain(toJsonl(relinked.slice(3)));
  expect(await slimmed(pluginCompacted)).not.toContain('"uuid":"b"');
});

test("of a plugin's pointers, only an absolute one can be known to lead nowhere", async () => {
  const pointing = (store: string) => {
    const content = `[ctxwin: 9 lines moved to ${store}/0123456789ab.txt]`;
    return pluginCompacted.with(6, claude("C", "B", "user", { ...answer, content }, { rowSource: "hook" }));
  };
  expect(await findingsOf(pointing("large_tool_results"))).toEqual([]);
  expect(await findingsOf(pointing("/nowhere/large_tool_results"))).toEqual(["7 missing-spill"]);
});

test("Claude Code's reply may open with whitespace, but not with an empty block", async () => {
  const opened = (lead: string) => [
    opening[0],
    claude("b1", "a", "assistant", text(lead)),
    claude("b2", "b1", "assistant", text("ok")),
  ];
  expect(await findingsOf(opened("\n\n"))).toEqual([]);
  expect(await findingsOf(opened(""))).toEqual(["2 empty-content"]);
});

test("an answer without its call becomes a prompt on the session's chain", async () => {
  const orphan = pi("3", "2", "toolResult", { toolCallId: "t", toolName: "question" });
  const output = await repaired([
    piHeader,
    pi("1", null, "user"),
    pi("2", "1", "assistant"),
    orphan,
    pi("4", "3", "assistant"),
  ]);
  const [quotation, next] = output
    .trim()
    .split("\n")
    .slice(3)
    .map((line) => JSON.parse(line));
  expect(quotation).toMatchObject({
    parentId: "2",
    message: { role: "user", content: [text(expect.stringContaining("> text of 3"))] },
  });
  expect(next.parentId).toBe(quotation.id);
});

test("pi's header moves in front of a record that stands before it", async () => {
  const [stray, entry] = [{ type: "title", title: "x" }, pi("1", null, "user")];
  expect(await findingsOf([stray, piHeader, entry])).toEqual(["1 missing-header"]);
  expect(await repaired([stray, piHeader, entry])).toBe(toJsonl([piHeader, stray, entry]));
  expect(await repaired([entry, piHeader])).toBe(toJsonl([piHeader, entry]));
});

test.each([
  ["bash", false],
  ["todo", true],
])("slimming pi keeps the details of %s: %s", async (name, stays) => {
  const call = pi("2", "1", "assistant", { content: [{ type: "toolCall", id: "t", name, arguments: {} }] });
  const result = pi("3", "2", "toolResult", { toolCallId: "t", toolName: name, details: { items: [1] } });
  expect((await slimmed([piHeader, pi("1", null, "user"), call, result])).includes("details")).toBe(stays);
});

test("another provider's reasoning goes only from a Codex session that is sent to OpenAI", async () => {
  const item = (payload: unknown) => ({ type: "response_item", payload });
  const session = (model_provider: string) => [
    { type: "session_meta", payload: { id: "s", cwd: "/srv", model_provider } },
    item({ type: "message", role: "user", content: [{ type: "input_text", text: "go" }] }),
    item({ type: "reasoning", summary: [], content: [{ type: "reasoning_text", text: "hm" }] }),
    item({ type: "message", role: "assistant", content: [{ type: "output_text", text: "ok" }] }),
  ];
  expect(await findingsOf(session("deepseek"))).toEqual([]);
  expect(await repaired(session("openai"))).toBe(toJsonl(session("openai").toSpliced(2, 1)));
});

const imageBlocks = (data: string) => [
  { type: "image", source: { type: "base64", media_type: "image/png", data } },
  { type: "image_url", image_url: { url: `data:image/png;base64,${data}` } },
  { type: "input_image", image_url: `data:image/png;base64,${data}` },
];

test.each(["", "[image not found]"].flatMap(imageBlocks))("a note takes the place of %j", async (block) => {
  const lines = [{ role: "user", content: [text("look"), block] }];
  expect(await findingsOf(lines)).toEqual(["1 media-data"]);
  const [words, note] = JSON.parse(await repaired(lines)).content;
  expect([words.text, note.text]).toEqual(["look", expect.stringContaining("an image was here")]);
});

test("an image's URL in the field for its data is no fault", async () => {
  const block = { type: "file", mediaType: "image/png", data: "https://example.com/a?b" };
  expect(await findingsOf([{ role: "user", content: [text("look"), block] }])).toEqual([]);
});
