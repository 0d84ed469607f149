import { expect, test } from "vitest";
import { provisionalKind } from "../../src/tables/provisional-results.js";
import { toJsonl } from "../support/files.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { callOf, calls, once, result, say, user } from "../support/sketch.js";

const repaired = async (...lines: unknown[]) => (await once("repair", toJsonl(lines))).output;
const [go, done, callA] = [user("go"), say("done"), calls(callOf("a"))];

const PLACEHOLDERS = [
  "[ctxwin: interrupted, no result was recorded]",
  "[Tool result missing due to internal error]",
  "No result provided",
  "aborted",
  "Tool call read with id a was cancelled - another message came in before it could be completed.",
  "pending",
  '{"status": "pending", "ticket": 7}',
];

test.each(PLACEHOLDERS)("a real result beats %s, before or after it", async (text) => {
  const [placeholder, real] = [result("a", text), result("a", "3 pending orders")];
  const expected = toJsonl([go, callA, real, done]);
  expect(await repaired(go, callA, placeholder, real, done)).toBe(expected);
  expect(await repaired(go, callA, real, placeholder, done)).toBe(expected);
  expect(await repaired(go, real, callA, placeholder, done)).toBe(expected);
  expect(await repaired(go, placeholder, real, callA, done)).toBe(expected);
  expect(await repaired(go, callA, placeholder, done, real)).toBe(expected);
  expect(await repaired(go, callA, placeholder, placeholder, done, real, real)).toBe(expected);
});

test.each(["3 pending orders", "No results found", "ok", "", "build aborted at step 3"])(
  "%j is a real result",
  (text) => {
    expect(provisionalKind(text)).toBeUndefined();
  },
);

test("a final result takes the place of a pending one without leaving a gap between two replies", async () => {
  const answer = (response: unknown) => ({
    role: "user",
    parts: [{ functionResponse: { id: "a", name: "f", response } }],
  });
  const start = [
    { role: "user", parts: [{ text: "go" }] },
    { role: "model", parts: [{ functionCall: { id: "a", name: "f", args: {} } }] },
  ];
  const [waiting, final] = [{ role: "model", parts: [{ text: "waiting" }] }, answer({ status: "approved" })];
  expect(await repaired(...start, answer({ status: "pending" }), waiting, final)).toBe(
    toJsonl([...start, final, waiting]),
  );
});

test("calls that share an id get their results in order, though each is a row of its own", async () => {
  const call = (name: string, id: string) => ({ type: "function_call", call_id: id, name, arguments: "{}" });
  const output = (text: string, id: string) => ({ type: "function_call_output", call_id: id, output: text });
  const story = (id: string) => [go, call("one", "a"), call("two", id), output("1", "a"), output("2", id), done];
  expect(await repaired(...story("a"))).toBe(toJsonl(story("a_2")));
});

test("an orphan result with the user's words stays as a quoted prompt, and other output goes", async () => {
  const words = "The user doesn't want to proceed. The user said:\nkeep [2024]";
  const content = [
    { type: "tool_result", tool_use_id: "x", content: "bulk" },
    { type: "tool_result", tool_use_id: "y", content: words, is_error: true },
  ];
  const output = await repaired(go, say("so far"), { role: "user", content }, done);
  const quotation = JSON.parse(output.split("\n")[2]);
  expect(quotation.role).toBe("user");
  expect(quotation.content[0].text).toContain("\n> The user doesn't want to proceed. The user said:\n> keep [2024]\n");
  expect(output).not.toMatch(/bulk|tool_result/);
});

const FEEDBACK = "The user denied this operation and provided the following feedback: keep billing";

test("a quotation does not part the results around it from their calls", async () => {
  const [both, one, two] = [calls(callOf("a"), callOf("b")), result("a", "1"), result("b", "2")];
  const output = await repaired(go, both, one, result("lost", FEEDBACK), two, done);
  expect(output.startsWith(toJsonl([go, both, one, two]))).toBe(true);
  expect(JSON.parse(output.split("\n")[4])).toEqual(user(expect.stringContaining(`> ${FEEDBACK}`)));
});

test("a second result with the user's words is quoted, unless it repeats the first", async () => {
  const refusal = result("a", FEEDBACK);
  expect(await repaired(go, callA, refusal, refusal, done)).toBe(toJsonl([go, callA, refusal, done]));
  expect(await repaired(go, callA, result("a", "1"), refusal, done)).toContain(`> ${FEEDBACK}`);
});

test("a finding does not repeat arguments that a model wrote into a tool's name or id", async () => {
  const use = { type: "tool_use", id: "a{SECRET}", name: `run(token="SECRET" ${"x".repeat(200)})`, input: {} };
  const text = toJsonl([go, { role: "assistant", content: [use] }, go, done]);
  for (const command of ["validate", "repair"] as const) {
    const { findings, fixes = [] } = await withInput(text, (input) => run(command, input));
    const said = [...findings.map(({ message }) => message), ...fixes.map(({ message, action }) => message + action)];
    expect(said).toHaveLength(3);
    expect(said.join()).not.toContain("SECRET");
  }
});
