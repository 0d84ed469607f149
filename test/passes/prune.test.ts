import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { render } from "../support/render.js";
import { callOf, calls, compacted, LONG, MOVED, once, result, say, sketch, step, user } from "../support/sketch.js";

const around = (...steps: unknown[][]) => [user("go"), ...steps.flat(), say("done")];
const three = around(step("a", LONG), step("b", LONG, "shell"), step("c", LONG));
const resultsOf = (records: unknown[]) => sketch(records).filter((line) => /^\w: /.test(line));

test.each<[string, unknown[], PolicyOptions["prune"], string[]]>([
  ["all tools count together", three, { keepLast: 1 }, [`a: ${MOVED}`, `b: ${MOVED}`, "c: LONG"]],
  ["nothing is older than the last three", three, { keepLast: 3 }, ["a: LONG", "b: LONG", "c: LONG"]],
  ["a tool's rule leaves other tools alone", three, { tools: { read: 1 } }, [`a: ${MOVED}`, "b: LONG", "c: LONG"]],
  [
    "a tool with a rule is left out of the count",
    three,
    { keepLast: 1, tools: { read: 2 } },
    ["a: LONG", "b: LONG", "c: LONG"],
  ],
  ["a name beats a wildcard", three, { tools: { "*": 0, read: 2 } }, ["a: LONG", `b: ${MOVED}`, "c: LONG"]],
  ["minChars is the least that goes", around(step("a", LONG)), { keepLast: 0, minChars: 100 }, [`a: ${MOVED}`]],
  ["results under minChars stay", around(step("a", LONG)), { keepLast: 0, minChars: 101 }, ["a: LONG"]],
  ["a stub is never longer", around(step("a", "ok")), { keepLast: 0 }, ["a: ok"]],
  [
    "a tool's rule gives a short result a bare stub",
    around(step("a", "ok")),
    { tools: { read: 0 }, minChars: 500 },
    ["a: [ctxwin: removed]"],
  ],
  ["a protected tool stays", three, { keepLast: 0, protect: ["sh*"] }, [`a: ${MOVED}`, "b: LONG", `c: ${MOVED}`]],
  [
    "the user's answers stay",
    around(step("a", LONG, "AskUserQuestion")),
    { keepLast: 0, tools: { "*": 0 } },
    ["a: LONG"],
  ],
  ["naming a protected tool prunes it", around(step("a", LONG, "Skill")), { tools: { Skill: 0 } }, [`a: ${MOVED}`]],
  ["an unseen result stays", three.slice(0, -1), { keepLast: 0 }, [`a: ${MOVED}`, `b: ${MOVED}`, "c: LONG"]],
  [
    "a stub counts toward N",
    around(step("a", LONG), step("b", "[ctxwin: removed]")),
    { keepLast: 1 },
    [`a: ${MOVED}`, "b: [ctxwin: removed]"],
  ],
  [
    "text that only opens like a stub goes",
    around(step("a", `[ctxwin: removed]${LONG}`)),
    { keepLast: 0 },
    [`a: ${MOVED}`],
  ],
])("%s", async (_, records, prune, expected) => {
  expect(resultsOf(await compacted(records, { prune }))).toEqual(expected);
});

test("removal takes call and result, and summaries merge across runs", async () => {
  const policy: PolicyOptions = { prune: { tools: { read: { keepLast: 1, mode: "remove" } } } };
  const first = await compacted(around(step("a", "1"), step("b", "2"), step("c", "3")), policy);
  expect(sketch(first)).toEqual([
    "user: go",
    "user: [ctxwin: 2 older read results removed]",
    "call c",
    "c: 3",
    "assistant: done",
  ]);
  expect(sketch(await compacted([...first, ...around(step("d", "4"))], policy))).toEqual([
    "user: go",
    "user: [ctxwin: 3 older read results removed]",
    "assistant: done",
    "user: go",
    "call d",
    "d: 4",
    "assistant: done",
  ]);
});

test("a summary follows the results of the calls that stay, in the tool's own words", async () => {
  const records = around([calls(callOf("a"), callOf("b", "shell")), result("a", "1"), result("b", "2")]);
  const read = { keepLast: 0, mode: "remove", summary: "{tool} x{count}" } as const;
  expect(sketch(await compacted(records, { prune: { tools: { read } } }))).toEqual([
    "user: go",
    "call b",
    "b: 2",
    "user: [ctxwin: read x1]",
    "assistant: done",
  ]);
});

test("equal results are stored once, and not at all when they are discarded", async () => {
  const policy = { prune: { keepLast: 0 } };
  expect(Object.values((await once("compact", toJsonl(three), { policy })).spills)).toEqual([LONG]);
  const { spills, output } = await once("compact", toJsonl(three), { policy, discard: true });
  expect([spills, output.match(/\[ctxwin: 10 lines discarded\]/g)?.length]).toEqual([{}, 3]);
});

test("a structured result is stored with its big integers, under the name in its stub", async () => {
  const response = `{"id":12345678901234567890123,"text":"${"x".repeat(90)}"}`;
  const text = `{"role":"user","parts":[{"text":"go"}]}
{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]}
{"role":"user","parts":[{"functionResponse":{"name":"f", "n":1.0,"response":${response}}}]}
{"role":"model","parts":[{"text":"done"}]}
`;
  const { spills, output } = await once("compact", text, { policy: { prune: { keepLast: 0 } } });
  const [[name, content] = []] = Object.entries(spills);
  expect(content).toContain(response);
  expect(output).toBe(text.replace(response, `{"output":"[ctxwin: 1 line moved to large_tool_results/${name}]"}`));
});

test("of Claude Code's parallel results, the last in the file is the newest", async () => {
  const records = render("claude-code", toolLoop(2, { parallel: true }));
  const output = toJsonl(await compacted(records, { prune: { keepLast: 1 } }));
  expect([...new Set(output.match(/[cp]\d(?= output)/g))]).toEqual(["c1"]);
});
