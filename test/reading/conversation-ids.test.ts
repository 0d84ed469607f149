import { expect, test } from "vitest";
import { validate } from "../../src/index.js";
import { fixture, readJsonl, toJsonl } from "../support/files.js";
import { toDocument } from "../support/layouts.js";
import { once, say, step, user } from "../support/sketch.js";

const RAN = [user("Look."), ...step("a", "found"), say("Done.")];
type Tag = (message: object, id: string) => object;
const bare: Tag = (message, session_id) => ({ ...message, session_id });
const interleaved = (tag: Tag) => RAN.flatMap((message) => [tag(message, "ann"), tag(message, "bob")]);
const reportOn = async (file: string, policy = {}) => (await once("compact", file, { policy })).report;
/** Ids that round to the same double. */
const withBigIds = (text: string) =>
  text.replaceAll('"ann"', "9007199254740992").replaceAll('"bob"', "9007199254740993");

test.each<[string, Tag]>([
  ["session_id", bare],
  ["meta.threadId", (message, threadId) => ({ ...message, meta: { threadId } })],
  ["chat_id", (message, chat_id) => ({ chat_id, message })],
  ["thread_id", (message, thread_id) => ({ ...message, session_id: "both", thread_id })],
])("lines that differ in %s are read apart", async (mixedBy, tag) => {
  const text = toJsonl(interleaved(tag));
  for (const file of [text, withBigIds(text)])
    expect(await reportOn(file)).toMatchObject({ status: "ok", conversations: 2, findings: [], mixedBy });
});

test("--group-by compares large ids digit for digit", async () => {
  const file = withBigIds(toJsonl(interleaved((message, owner) => ({ ...message, owner }))));
  expect((await reportOn(file, { groupBy: "owner" })).conversations).toBe(2);
});

test("interleaved conversations that cannot be separated are refused", async () => {
  const withGaps = interleaved((message, id) => ("tool_call_id" in message ? message : bare(message, id)));
  for (const file of [toJsonl(withGaps), toDocument(interleaved(bare)), withBigIds(toDocument(interleaved(bare)))])
    expect((await reportOn(file)).error).toContain('interleaved, told apart by "session_id"');
  expect(() => validate(interleaved(bare))).toThrow("interleaved");
});

test.each<[string, object[]]>([
  ["a message's own id", RAN.map((message, index) => ({ ...message, chat_id: index }))],
  [
    "a tool's own session",
    [
      RAN[0],
      ...["a", "b", "a"].flatMap((id, at) => step(`c${at}`, "ok").map((each, side) => (side ? bare(each, id) : each))),
    ],
  ],
])("%s does not split a conversation", async (_, records) => {
  expect(await reportOn(toJsonl(records))).toMatchObject({ status: "ok", conversations: 1 });
});

test("a session's records are read apart only where its ids take turns", async () => {
  const records = readJsonl(fixture("variants/claude-code-stream.jsonl"));
  const own = (record: object, id: string) =>
    bare(JSON.parse(JSON.stringify(record).replace(/"(?:uuid|id|tool_use_id)":"/g, `$&${id}`)), id);
  const mixed = records.flatMap((record) => [own(record, "ann"), own(record, "bob")]);
  const resumed = records.map((record, at) => bare(record, at < records.length / 2 ? "ann" : "bob"));
  expect(await reportOn(toJsonl(mixed))).toMatchObject({ status: "ok", conversations: 2 });
  expect(await reportOn(toJsonl(resumed))).toMatchObject({ status: "ok", conversations: 1 });
});
