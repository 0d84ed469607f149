import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { RULE_NAMES } from "../../src/rules/index.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { callOf, calls, once, result, say, step, user } from "../support/sketch.js";
import { PROVIDER_CASES } from "./provider-cases.js";

interface Case {
  name: string;
  lines: unknown[];
  /** Each as "line severity rule callId". */
  findings: string[];
  /** Absent where repair changes nothing. */
  repaired?: unknown[];
  policy?: PolicyOptions;
}

const textOf = (lines: unknown[]) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
const [go, done, callA, resultA] = [user("go"), say("done"), calls(callOf("a")), result("a", "1")];
const INTERRUPTED = "[ctxwin: interrupted, no result was recorded]";
const use = (...ids: string[]) => ({
  role: "assistant",
  content: ids.map((id) => ({ type: "tool_use", id, name: "read", input: {} })),
});
const block = (id: string, content = "1", is_error?: true) => ({
  type: "tool_result",
  tool_use_id: id,
  content,
  is_error,
});
const blocks = (...content: unknown[]) => ({ role: "user", content });
const aside = { type: "text", text: "wait" };
const link = (uuid: string, parentUuid: string | null, message: { role: string }) => ({
  parentUuid,
  type: message.role,
  message,
  uuid,
});

const piHeader = { type: "session", version: 3, id: "s", cwd: "/srv" };
const piEntry = { type: "message", id: "1", parentId: null, message: go };
const codexPrompt = { type: "message", role: "user", content: [{ type: "input_text", text: "go" }] };
const codexLines = (...ordinals: number[]) =>
  ordinals.map((ordinal, index) =>
    index === 0
      ? { ordinal, type: "session_meta", payload: { id: "s", cwd: "/srv" } }
      : { ordinal, type: "response_item", payload: codexPrompt },
  );

const CASES: Case[] = [
  { name: "a valid transcript", lines: [go, callA, resultA, done], findings: [] },
  {
    name: "a repeated ordinal",
    lines: codexLines(0, 1, 1),
    findings: ["3 warning repeated-ordinal"],
    repaired: codexLines(0, 1, 2),
  },
  {
    name: "two entries with one id",
    lines: [piHeader, piEntry, { ...piEntry, parentId: "1" }],
    findings: ["3 warning duplicate-entry-id"],
    repaired: [piHeader, piEntry, { ...piEntry, id: "17f8af97", parentId: "1" }],
  },
  { name: "a torn line", lines: [go, done, '{"role":"us'], findings: ["3 error invalid-json"], repaired: [go, done] },
  {
    name: "glued records",
    lines: [go, JSON.stringify(callA) + JSON.stringify(resultA)],
    findings: ["2 error invalid-json"],
    repaired: [go, callA, resultA],
  },
  {
    name: "a record glued to a torn one",
    lines: [go, `{"role":"us${JSON.stringify(done)}`],
    findings: ["2 error invalid-json"],
    repaired: [go, done],
  },
  {
    name: "an unknown role",
    lines: [go, { role: "robot", content: "x" }, done],
    findings: ["2 warning unknown-message"],
  },
  {
    name: "a session whose header is not first",
    lines: [piEntry, piHeader],
    findings: ["1 warning missing-header"],
    repaired: [piHeader, piEntry],
  },
  {
    name: "no role, and no object",
    lines: [go, { content: "x" }, "7", done],
    findings: ["2 error malformed-message", "3 error malformed-message"],
    repaired: [go, done],
  },
  {
    name: "a result without a call",
    lines: [go, resultA, done],
    findings: ["2 error orphan-result a"],
    repaired: [go, done],
  },
  {
    name: "a result before its call",
    lines: [go, resultA, callA],
    findings: ["2 error orphan-result a"],
    repaired: [go, callA, resultA],
  },
  {
    name: "an unanswered call",
    lines: [go, callA, go],
    findings: ["2 error unanswered-call a"],
    repaired: [go, callA, result("a", INTERRUPTED), go],
  },
  {
    name: "one of two parallel calls unanswered",
    lines: [go, use("a", "b"), blocks(block("a"), aside), done],
    findings: ["2 error unanswered-call b"],
    repaired: [go, use("a", "b"), blocks(block("a"), block("b", INTERRUPTED, true), aside), done],
  },
  { name: "a pending call", lines: [go, callA], findings: [] },
  {
    name: "a pending call, on request",
    policy: { rules: { "pending-call": "error" } },
    lines: [go, callA],
    findings: ["2 error pending-call a"],
    repaired: [go, callA, result("a", INTERRUPTED)],
  },
  {
    name: "a prompt between call and result",
    lines: [go, callA, go, resultA],
    findings: ["4 error misplaced-result a"],
    repaired: [go, callA, resultA, go],
  },
  {
    name: "text before a result",
    lines: [go, use("a"), blocks(aside, block("a"))],
    findings: ["3 error misplaced-result a"],
    repaired: [go, use("a"), blocks(block("a")), blocks(aside)],
  },
  {
    name: "a second result",
    lines: [go, callA, resultA, result("a", "2")],
    findings: ["4 error duplicate-result a"],
    repaired: [go, callA, resultA],
  },
  {
    name: "a record repeated under one uuid",
    lines: [
      link("1", null, go),
      link("2", "1", use("a")),
      link("3", "2", blocks(block("a"))),
      link("3", "2", blocks(block("a"))),
    ],
    findings: [],
  },
  {
    name: "a reused id",
    lines: [go, ...step("a", "1"), ...step("a", "2")],
    findings: ["4 warning reused-call-id a"],
    repaired: [go, ...step("a", "1"), ...step("a_2", "2")],
  },
  {
    name: "a reused id that the API rejects",
    lines: [go, use("a"), blocks(block("a")), use("a"), blocks(block("a"))],
    findings: ["4 error reused-call-id a"],
    repaired: [go, use("a"), blocks(block("a")), use("a_2"), blocks(block("a_2"))],
  },
  {
    name: "a rule turned off",
    policy: { rules: { "reused-call-id": "off" } },
    lines: [go, callA, resultA, callA, resultA],
    findings: [],
  },
  {
    name: "arguments that are not JSON",
    lines: [go, ...step("a", "1", "read", "{oops")],
    findings: ["2 warning invalid-arguments a"],
    repaired: [go, ...step("a", "1", "read", '{"arguments":"{oops"}')],
  },
  { name: "an empty message", lines: [go, say(" "), go], findings: ["2 warning empty-content"], repaired: [go, go] },
  {
    name: "an empty error",
    lines: [go, use("a"), blocks(block("a", "", true))],
    findings: ["3 warning empty-content a"],
    repaired: [go, use("a"), blocks(block("a", "[ctxwin: the tool failed without output]", true))],
  },
  {
    name: "an assistant first",
    lines: [done, go],
    findings: ["1 warning bad-start"],
    repaired: [user("[ctxwin: the opening prompt was not recorded]"), done, go],
  },
  {
    name: "a prompt last, on request",
    policy: { rules: { "bad-end": "error" } },
    lines: [go, done, go],
    findings: ["3 error bad-end"],
    repaired: [go, done],
  },
  {
    name: "reasoning that leads to nothing",
    lines: [go, { type: "reasoning", summary: [] }, go],
    findings: ["2 warning dangling-reasoning"],
    repaired: [go, go],
  },
  {
    name: "half a character",
    lines: ['{"role":"user","content":"\\ud83d \\ud83d\\ude00 \\\\ud83d"}'],
    findings: ["1 error lone-surrogate"],
    repaired: ['{"role":"user","content":"\\ufffd \\ud83d\\ude00 \\\\ud83d"}'],
  },
  {
    name: "half a character that the client heals",
    lines: [link("1", null, user("\ud83d"))],
    findings: ["1 warning lone-surrogate"],
    repaired: [JSON.stringify(link("1", null, user("?"))).replace("?", "\\ufffd")],
  },
  {
    name: "a missing parent",
    lines: [link("1", null, go), link("2", "1", done), link("3", "lost", go)],
    findings: ["3 warning broken-chain"],
    repaired: [link("1", null, go), link("2", "1", done), link("3", "2", go)],
  },
  {
    name: "a missing parent, after its own child",
    lines: [link("1", null, go), link("3", "2", go), link("2", "lost", done), link("4", "3", done)],
    findings: ["3 warning broken-chain", "3 warning bad-start"],
    repaired: [link("1", null, go), link("3", "2", go), link("2", "1", done), link("4", "3", done)],
  },
  {
    name: "a system message between two calls",
    lines: [go, use("a"), { role: "system", content: "x" }, use("b"), blocks(block("b"))],
    findings: ["2 error unanswered-call a"],
    repaired: [
      go,
      use("a"),
      blocks(block("a", INTERRUPTED, true)),
      { role: "system", content: "x" },
      use("b"),
      blocks(block("b")),
    ],
  },
  {
    name: "circular parents",
    lines: [link("1", "2", go), link("2", "1", done)],
    findings: ["1 warning broken-chain"],
    repaired: [link("1", null, go), link("2", "1", done)],
  },
  {
    name: "a pointer to nothing",
    lines: [go, ...step("a", "[ctxwin: 2 lines moved to large_tool_results/0123456789ab.txt]")],
    findings: ["3 warning missing-spill"],
  },
];

const findingsOf = (lines: unknown[], policy?: PolicyOptions) =>
  withInput(textOf(lines), async (input) => {
    const { findings } = await run("validate", input, { policy });
    return findings.map(({ line, severity, rule, callId = "" }) => `${line} ${severity} ${rule} ${callId}`.trim());
  });

test.each(CASES)("$name", async ({ lines, findings, repaired = lines, policy }) => {
  expect(await findingsOf(lines, policy)).toEqual(findings);
  expect((await once("repair", textOf(lines), { policy })).output).toBe(textOf(repaired));
});

test("an unanswered call is a warning where the client heals it", async () => {
  const lines = [link("1", null, go), link("2", "1", use("a")), link("3", "2", go)];
  expect(await findingsOf(lines)).toEqual(["2 warning unanswered-call a"]);
});

test("a budget is an error only once it is exceeded", async () => {
  expect(await findingsOf([go, done], { budget: 2 })).toEqual([]);
  expect(await findingsOf([go, done], { budget: 1 })).toEqual(["1 error over-budget"]);
});

test("the table has a case for every other rule", () => {
  const covered = CASES.flatMap(({ findings }) => findings.map((finding) => finding.split(" ")[2]));
  covered.push(...PROVIDER_CASES.map(({ rule }) => rule));
  expect(RULE_NAMES.filter((name) => !covered.includes(name))).toEqual(["turn-order", "chat-template", "over-budget"]);
});

test("in stream output, a record that is repeated later keeps its first place", async () => {
  const streamed = (uuid: string, message: { role: string }) => ({ type: message.role, message, uuid });
  const { report, output } = await once(
    "repair",
    textOf([streamed("1", done), streamed("2", go), streamed("1", done)]),
  );
  expect(report.fixes).toMatchObject([{ rule: "bad-start", line: 1 }]);
  expect(output.split("\n")[0]).toContain("the opening prompt was not recorded");
});
