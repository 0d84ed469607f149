import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toJsonl } from "../support/files.js";
import { objectOf } from "../support/oracle.js";
import { compacted, once, say, sketch, step, unhashed, user } from "../support/sketch.js";

const contentAfter = async (records: unknown[], policy: PolicyOptions) =>
  String(objectOf((await compacted([user("go"), ...records], policy))[2]).content);
const HUGE = "x".repeat(80_001);

test.each<[string, unknown[], PolicyOptions["evict"], boolean]>([
  ["80,000 characters", step("a", HUGE.slice(1)), {}, false],
  ["80,001 characters, though the newest", step("a", HUGE), {}, true],
  ["eviction turned off", step("a", HUGE), null, false],
  ["an excluded tool", step("a", HUGE, "deploy"), { excludeTools: ["deploy"], excludeFilesystemTools: true }, false],
  [
    "a filesystem tool",
    step("a", HUGE, "read_file"),
    { excludeTools: ["deploy"], excludeFilesystemTools: true },
    false,
  ],
  ["any other tool", step("a", HUGE, "shell"), { excludeTools: ["deploy"], excludeFilesystemTools: true }, true],
  ["a spill read back", step("a", HUGE, "shell", '{"cmd":"cat large_tool_results/0123456789ab.txt"}'), {}, false],
  ["a result shorter than any pointer", step("a", "x".repeat(50)), { tokenLimit: 1 }, false],
])("%s", async (_, records, evict, goes) => {
  expect((await contentAfter(records, { evict })).startsWith("[ctxwin: ")).toBe(goes);
});

test("the pointer gives tool, call, size, path, paging and both ends; the spill has it all", async () => {
  const content = `${"h".repeat(800)}\n${HUGE}\n${"t".repeat(800)}`;
  expect(unhashed(await contentAfter(step("a", content), {})).split("\n")).toEqual([
    "[ctxwin: 3 lines moved to large_tool_results/HASH.txt]",
    "Output of read (call a), 81603 characters. Read the file a range of bytes at a time (offset and limit; its lines are long), or search it.",
    "--- head ---",
    "h".repeat(800),
    "--- tail ---",
    "t".repeat(800),
  ]);
  expect(Object.values((await once("compact", toJsonl([user("go"), ...step("a", content)]))).spills)).toEqual([
    content,
  ]);
});

test.each(["", "x"])("no cut falls inside a character, with %j at each end", async (edge) => {
  const pointer = await contentAfter(step("a", edge + "😀".repeat(50_000) + edge), {});
  expect(pointer.isWellFormed()).toBe(true);
  expect(pointer.match(/😀/g)).toHaveLength(edge ? 798 : 800);
});

test("an aged pointer loses its preview and keeps its path", async () => {
  const evicted = await compacted([user("go"), ...step("a", HUGE), say("done")], {});
  const aged = await compacted(evicted, { prune: { keepLast: 0, minChars: 5000 } });
  expect(sketch(aged)[2]).toBe("a: [ctxwin: 1 line moved to large_tool_results/HASH.txt]");
  expect(objectOf(evicted[2]).content).toContain(objectOf(aged[2]).content);
});

test("nothing is spilled for a message that the window takes", async () => {
  const text = toJsonl([user("go"), ...step("a", HUGE), say("done"), user("next")]);
  const { spills, output } = await once("compact", text, { policy: { window: { maxMessages: 1 } } });
  expect([spills, output]).toEqual([{}, toJsonl([user("next")])]);
});
