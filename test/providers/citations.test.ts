import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { repair } from "../../src/index.js";
import type { Json } from "../support/dialects.js";
import { toJsonl } from "../support/files.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { afterEachCut, assistant, blocksOf, cut, LOG, result, step, text, use, user } from "./support.js";

const found = (title: string) => ({ type: "search_result", source: title, title, content: [text(LOG)] });
const document = (title: string) => ({
  type: "document",
  title,
  source: { type: "text", media_type: "text/plain", data: LOG },
});
const ofFound = (title: string, search_result_index: number) => ({
  type: "search_result_location",
  title,
  search_result_index,
});
const ofDocument = (title: string, document_index: number) => ({ type: "char_location", title, document_index });
const citing = (...citations: unknown[]) => assistant({ ...text("The disk is full."), citations });
const PAGE = "https://example.com/disks";

const conversation = [
  user(document("d0"), text("Why did it fail?")),
  assistant(
    { type: "server_tool_use", id: "s1", name: "web_search", input: {} },
    { type: "web_search_tool_result", tool_use_id: "s1", content: [{ type: "web_search_result", url: PAGE }] },
    text("Let me look."),
  ),
  user(text("Go on.")),
  ...step("a", [found("r0"), document("d1")]),
  user(document("d2"), text("And this.")),
  ...step("b", [found("r1"), found("r2")]),
  citing(...["r0", "r1", "r2"].map(ofFound), ...["d0", "d1", "d2"].map(ofDocument), {
    type: "web_search_result_location",
    url: PAGE,
  }),
];

test("after any cut, exactly the sources that stay are cited, by their new numbers", () =>
  afterEachCut(conversation, {}, (output) => {
    const blocks = output.flatMap(blocksOf).flatMap((block) => [block, ...blocksOf(block)]);
    const all = (type: string) => blocks.filter((block) => block.type === type);
    const expected = [
      ...all("search_result").map(({ title }, index) => ofFound(String(title), index)),
      ...all("document").map(({ title }, index) => ofDocument(String(title), index)),
      ...all("web_search_result").map(({ url }) => ({ type: "web_search_result_location", url })),
    ];
    expect(output.at(-1)).toEqual(expected.length > 0 ? citing(...expected) : assistant(text("The disk is full.")));
  }));

test("a file gets the same citations as a list", () =>
  withInput(toJsonl(conversation), async (input) => {
    const policy = { prune: { keepLast: 1 } };
    await run("compact", input, { to: `${input}.out`, policy });
    const last = readFileSync(`${input}.out`, "utf8").trim().split("\n").at(-1);
    expect(last).toBe(JSON.stringify((await cut(conversation, policy)).at(-1)));
  }));

test("Bedrock's citations are renumbered", async () => {
  const file = (name: string) => ({ document: { name, format: "txt", source: { bytes: "aGVsbG8=" } } });
  const reply = (...numbers: number[]): Json => {
    const citations = numbers.map((documentIndex) => ({ location: { documentChar: { documentIndex } } }));
    return assistant({ citationsContent: { content: [{ text: "It is full." }], citations } });
  };
  const messages = [user(file("a"), { text: "Read." }), reply(0), user(file("b"), { text: "This too." }), reply(0, 1)];
  expect(await cut(messages, { window: { maxMessages: 2 } })).toEqual([messages[2], reply(0)]);
});

test("repair renumbers for a result that it drops, and not for one that it moves", async () => {
  const [orphan, late] = [user(result("gone", [found("r0")])), user(result("a", [found("r1")]))];
  const messages = [user(text("Go.")), orphan, assistant(use("a")), user(text("Wait.")), assistant(text("Yes.")), late];
  const output = await repair([...messages, citing(ofFound("r1", 1))], { backend: null });
  expect(output.messages.at(-1)).toEqual(citing(ofFound("r1", 0)));
});
