import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { compacted, once, say, step, unhashed, user } from "../support/sketch.js";

const BIG = "b".repeat(200);
const POINTER = "[ctxwin: moved to large_tool_results/HASH.txt]";
const policy = { pruneInputs: true, prune: { keepLast: 0 } };
const withInput = (input: string, tool = "write") => [user("go"), ...step("a", "ok", tool, input), say("done")];

test.each([
  ["a large value", `{"n": 1.0, "body": "${BIG}"}`, `{"n": 1.0, "body": "${POINTER}"}`],
  ["two values share a pointer", `{"old":"${BIG}","new":"${BIG}"}`, `{"old":"${POINTER}","new":"[ctxwin: same]"}`],
  ["a nested value keeps its keys", `{"a":{"b":"${BIG}","c":1}}`, `{"a":{"b":"${POINTER}","c":1}}`],
  ["a list stays a list", `{"edits":[{"text":"${BIG}"}]}`, `{"edits":["${POINTER}"]}`],
  ["a path stays", `{"file_path":"${BIG}"}`, `{"file_path":"${BIG}"}`],
  ["a short value stays", '{"command":"npm test"}', '{"command":"npm test"}'],
  ["arguments that are not JSON stay", `{"body":"${BIG}`, `{"body":"${BIG}`],
])("%s", async (_, input, expected) => {
  expect(unhashed(toJsonl(await compacted(withInput(input), policy)))).toBe(toJsonl(withInput(expected)));
});

test("recent calls and protected tools keep their inputs, as does every call under balanced", async () => {
  const [recent, plan] = [withInput(`{"body":"${BIG}"}`), withInput(`{"plan":"${BIG}"}`, "update_plan")];
  expect(await compacted(recent, { pruneInputs: true })).toEqual(recent);
  expect(await compacted(plan, policy)).toEqual(plan);
  expect(await compacted(recent, { preset: "balanced", prune: { keepLast: 0 } })).toEqual(recent);
});

test("the spill holds each moved value under its key", async () => {
  const { spills } = await once("compact", toJsonl(withInput(`{"old":"${BIG}","new":"${BIG}!"}`)), { policy });
  expect(Object.values(spills)).toEqual([`--- old ---\n${BIG}\n--- new ---\n${BIG}!`]);
});
