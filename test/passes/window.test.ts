import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { render } from "../support/render.js";
import { callOf, calls, compacted, result, say, sketch, step, user } from "../support/sketch.js";

const records = [
  { role: "system", content: "rules" },
  user("one"),
  ...step("a", "1"),
  say("first"),
  user("two"),
  calls(callOf("b"), callOf("c")),
  result("b", "2"),
  result("c", "3"),
  say("second"),
];
const SECOND_TURN = ["user: two", "call b c", "b: 2", "c: 3", "assistant: second"];

test.each<[PolicyOptions["window"], string[]]>([
  [{ maxMessages: 1 }, ["user: two", "assistant: second"]],
  [{ maxMessages: 2 }, SECOND_TURN],
  [{ max_messages: 5 }, SECOND_TURN],
  [{ maxMessages: 6 }, ["user: one", "assistant: first", ...SECOND_TURN]],
  [{ maxMessages: 9 }, ["user: one", "call a", "a: 1", "assistant: first", ...SECOND_TURN]],
  [{ maxMessages: 1, keepFirst: 1 }, ["user: one", "user: two", "assistant: second"]],
  [{ maxMessages: 1, keepFirst: 2 }, ["user: one", "call a", "a: 1", "user: two", "assistant: second"]],
])("%j", async (window, expected) => {
  expect(sketch(await compacted(records, { window }))).toEqual(["system: rules", ...expected]);
});

test("a summary is not counted", async () => {
  const summary = user("[ctxwin: 2 older read results removed]");
  const kept = [user("two"), summary, say("second")];
  expect(await compacted([user("one"), say("first"), ...kept], { window: { maxMessages: 2 } })).toEqual(kept);
});

test("where roles must alternate, a note fills the gap", async () => {
  const prompt = (text: string) => ({ kind: "prompt", text }) as const;
  const reply = (text: string) => ({ kind: "reply" as const, text, calls: [] });
  const input = render("bedrock", [prompt("one"), reply("first"), prompt("two"), reply("second"), prompt("three")]);
  expect(await compacted(input, { window: { maxMessages: 1, keepFirst: 1 } })).toEqual(
    render("bedrock", [prompt("one"), reply("[ctxwin: earlier messages removed]"), prompt("three")]),
  );
});
