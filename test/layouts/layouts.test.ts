import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { conversations, runs, toolLoop } from "../support/conversation.js";
import { DIALECTS } from "../support/dialects.js";
import { runWith } from "../support/faults.js";
import { fixture, toJsonl } from "../support/files.js";
import { LAYOUTS, toDocument } from "../support/layouts.js";
import { parseRecords } from "../support/oracle.js";
import { policies } from "../support/policies.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";
import { compacted, LONG, once, result, say, sketch, step, user } from "../support/sketch.js";
import { Workdir } from "../support/workdir.js";

const POLICY: PolicyOptions = {
  // Several conversations in one file would otherwise be taken for training rows, which are cut by other rules.
  dataset: false,
  prune: { keepLast: 1, tools: { shell: { keepLast: 0, mode: "remove" } } },
  window: { maxMessages: 9 },
};
const PRUNE: PolicyOptions = { prune: { keepLast: 0 } };
const chat = (name: string) => [user(`Ask ${name}.`), ...step(name, LONG), say(`Done ${name}.`)];
const stubsIn = (text = "") => text.match(/\[ctxwin: /g)?.length ?? 0;
const errorFor = async (text: string, policy: PolicyOptions = {}) =>
  (await once("compact", text, { policy })).report.error;

describe.each(LAYOUTS)("$name", ({ at, write, conversations: count = 1 }) => {
  test.each(Object.keys(DIALECTS))("of %s gives the messages that plain lines give", async (format) => {
    const messages = render(format, toolLoop(6, { parallel: true }));
    const expected = parseRecords((await once("compact", toJsonl(messages), { policy: POLICY })).output);
    const { report, output = "" } = await keepsPromises(write(messages, messages), POLICY);
    expect([report.format, report.messagesAt, report.conversations ?? 1]).toEqual([format, at, count]);
    expect(parseRecords(output)).toEqual(parseRecords(write(expected, messages)));
  });

  test("is read the same with --messages-at, a BOM, CRLF and no final newline", async () => {
    const text = write(chat("a"), chat("a"));
    const saved = (clean: string) => `\uFEFF${clean.trimEnd().replaceAll("\n", "\r\n")}`;
    const { output } = await once("compact", text, { policy: PRUNE });
    expect(stubsIn(output)).toBe(count);
    expect((await keepsPromises(text, { ...PRUNE, messagesAt: at })).output).toBe(output);
    expect((await keepsPromises(saved(text), PRUNE)).output).toBe(saved(output));
  });

  test("is repaired in place", async () => {
    const broken = chat("a").toSpliced(3, 0, result("lost", "1"));
    const { output } = await once("repair", write(broken, broken));
    expect(parseRecords(output)).toEqual(parseRecords(write(chat("a"), broken)));
  });

  test("keeps the promises for any conversation and policy", async () => {
    const formats = fc.constantFrom(...Object.keys(DIALECTS));
    const property = fc.asyncProperty(formats, conversations, policies, async (format, entries, policy) => {
      const messages = render(format, entries);
      expect((await keepsPromises(write(messages, messages), policy)).report.messagesAt).toBe(at);
    });
    await fc.assert(property, runs(8));
  });
});

test("the parts of one event's message are no conversation", async () => {
  const response = (id: string) => ({ functionResponse: { id, name: "read", response: {}, parts: [{ text: "1" }] } });
  const contents = [
    { role: "user", parts: [{ text: "Go." }] },
    { role: "model", parts: ["a", "b"].map((id) => ({ functionCall: { id, name: "read", args: {} } })) },
    { role: "user", parts: ["a", "b"].map(response) },
  ];
  const { report } = await once("compact", toDocument({ events: contents.map((content) => ({ content })) }));
  expect([report.status, report.messagesAt]).toEqual(["ok", "events[].content"]);
});

describe("competing lists", () => {
  const pair = toDocument({ chosen: chat("a"), rejected: chat("b") });

  test("two conversations need --messages-at, which edits only the one that it names", async () => {
    expect(await errorFor(pair)).toMatch(/both chosen and rejected hold messages.*--messages-at/);
    const { output = "" } = await keepsPromises(pair, { ...PRUNE, messagesAt: "rejected" });
    expect([JSON.parse(output).chosen, stubsIn(output)]).toEqual([chat("a"), 1]);
  });

  test("a log of snapshots alone has its conversation in the last", async () => {
    const steps = [1, 3, 4].map((end) => ({ messages: chat("a").slice(0, end) }));
    const { output = "" } = await keepsPromises(toDocument({ steps }), PRUNE);
    expect(JSON.parse(output).steps.map((each: unknown) => stubsIn(JSON.stringify(each)))).toEqual([0, 0, 1]);
  });

  test("a sample that failed at its prompt does not make the others snapshots", async () => {
    const samples = [chat("a").slice(0, 1), chat("a"), chat("b")].map((messages) => ({ messages }));
    expect(stubsIn((await keepsPromises(toDocument({ samples }), PRUNE)).output)).toBe(2);
  });

  test("samples of one prompt are no snapshots, though each is longer than the last", async () => {
    const samples = [chat("a"), [user("Ask a."), ...step("b", LONG), ...step("c", LONG), say("Done.")]];
    const text = toDocument({ samples: samples.map((messages) => ({ messages })) });
    expect(stubsIn((await once("compact", text, { policy: PRUNE })).output)).toBe(3);
  });

  test("a list of one message does not compete", async () => {
    const { report } = await once("compact", toDocument({ run: chat("a"), expected: [say("Another answer.")] }));
    expect([report.status, report.messagesAt]).toEqual(["ok", "run"]);
  });

  test("a list holds messages if half of its members are", async () => {
    const events = chat("a").flatMap((message, at) => [{ tick: at }, message]);
    expect((await once("compact", toDocument({ events }))).report.messagesAt).toBe("events");
  });

  test.each([
    ["trajectory", { trajectory: chat("a") }],
    ["input,output", { output: chat("a").slice(1) }],
    [undefined, { output: [say("A reply.")] }],
  ])("beside an input, the messages are at %s", async (at, rest) => {
    const { report } = await keepsPromises(toJsonl([{ input: chat("a").slice(0, 1), ...rest }]), PRUNE);
    expect(report.messagesAt).toBe(at);
  });

  test("--messages-at overrides a request's own list", async () => {
    const text = toJsonl([{ messages: chat("a"), raw: chat("b") }]);
    const { output = "" } = await keepsPromises(text, { ...PRUNE, messagesAt: "raw" });
    expect([JSON.parse(output).messages, stubsIn(output)]).toEqual([chat("a"), 1]);
  });

  test("a path with nothing at it is answered with the keys that there are", async () => {
    expect(await errorFor(pair, { messagesAt: "choosen" })).toMatch(/at choosen \(the keys here are chosen, rejected/);
  });

  test.each<PolicyOptions>([PRUNE, { ...PRUNE, fold: true }, { window: { maxMessages: 2 } }])(
    "the Agents SDK's run state is its input and its items, not its last response: %j",
    async (policy) => {
      const text = readFileSync(fixture("layouts/agents-sdk-state.json"), "utf8");
      const { report, output = "" } = await keepsPromises(text, policy);
      expect(report.messagesAt).toBe("originalInput,generatedItems[].rawItem");
      expect(report.after.tokens).toBeLessThan(report.before.tokens);
      expect(JSON.parse(output).modelResponses).toEqual(JSON.parse(text).modelResponses);
    },
  );
});

describe("--group-by", () => {
  const lines = (wrap: (message: object, id: string) => object) =>
    toJsonl(chat("a").flatMap((message, index) => [wrap(message, "a"), wrap(chat("b")[index] ?? {}, "b")]));
  const bare = lines((message, session_id) => ({ ...message, session_id }));

  test.each([
    ["bare messages", bare, "session_id"],
    ["envelopes", lines((message, id) => ({ meta: { id }, message })), "meta.id"],
  ])("separates %s, and a new note joins its own conversation", async (_, text, groupBy) => {
    const policy: PolicyOptions = { prune: { keepLast: 0, mode: "remove" }, dataset: false };
    const { report, output = "" } = await keepsPromises(text, { ...policy, groupBy });
    expect([report.conversations, report.findings]).toEqual([2, []]);
    const records = output
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    for (const id of ["a", "b"]) {
      const own = records.filter((record) => (record.session_id ?? record.meta.id) === id);
      expect(sketch(own.map((record) => record.message ?? record))).toEqual(sketch(await compacted(chat(id), policy)));
    }
  });

  test.each([
    [bare, "no line has thread"],
    [toDocument(chat("a")), "a message on each line"],
  ])("says why it cannot apply", async (text, message) => {
    expect(await errorFor(text, { groupBy: "thread" })).toContain(message);
  });
});

describe("an array of conversations", () => {
  const members = ["a", "b", "c"].map((name) => ({ traj: chat(name) }));

  test("streams: it may be larger than the heap", () => {
    const member = JSON.stringify({ traj: chat("a"), log: "x".repeat(2 ** 20) });
    const dir = new Workdir({ "big.json": `[${Array(130).fill(member).join(",")}]` });
    const { stdout, stderr } = runWith(dir, "compact big.json --keep-last 0 -o out.json --json", {});
    expect(JSON.parse(stdout).files[0], stderr).toMatchObject({ status: "ok", conversations: 130 });
    expect(stubsIn(dir.read("out.json"))).toBe(130);
  });

  test("may have a run that failed before its first message", async () => {
    const text = toDocument([{ error: "timeout", traj: [] }, ...members]);
    expect(stubsIn((await keepsPromises(text, PRUNE)).output)).toBe(3);
  });

  test("names the line of a fault, and of the place where it is cut short", async () => {
    const text = toDocument([...members, { traj: [user("go"), result("lost", "1")] }]);
    const lineOf = (piece: string) => text.slice(0, text.indexOf(piece)).split("\n").length;
    const { report } = await once("compact", text.slice(0, -3));
    expect(report.status).toBe("invalid");
    expect(report.findings.map(({ rule, line }) => [rule, line])).toEqual([
      ["orphan-result", lineOf('"lost"') - 2],
      ["invalid-json", text.split("\n").length - 2],
    ]);
  });
});

test("a walk takes .traj files", () => {
  const dir = new Workdir({ "runs/one.traj": toDocument({ history: chat("a") }) });
  expect(dir.ok("validate runs").stdout).toContain("history");
  dir.ok("compact runs --in-place --keep-last 0");
  expect(stubsIn(dir.read("runs/one.traj"))).toBe(1);
});

test.each([
  ["", "the last line is torn"],
  ["\n", "the last line is torn"],
  [`\n${toJsonl([say("Done.")])}`, "not valid JSON"],
])("half a line that is followed by %j is reported as: %s", async (rest, message) => {
  const { report } = await once("compact", `${toJsonl([user("Go.")])}{"role":${rest}`);
  expect(report.findings).toMatchObject([{ line: 2, message: expect.stringMatching(`^${message}`) }]);
});

test("a column may leave out the system message", async () => {
  const messages = [{ role: "system", content: "Be brief." }, user("Q"), say("A"), user("Q"), say("A")];
  const text = toJsonl([{ messages, loss_mask: [0, 1, 0, 1] }]);
  expect((await once("compact", text, { policy: { window: { maxMessages: 2 } } })).output).toBe(text);
});

test("a result may lack its call where `conversation` is a provider's id, but not where it is the list", async () => {
  const list = [{ type: "function_call_output", call_id: "lost", output: "1" }, user("Go on.")];
  const rulesIn = async (row: object) =>
    (await once("compact", toJsonl([row]))).report.findings.map(({ rule }) => rule);
  expect(await rulesIn({ conversation: "conv_1", input: list })).toEqual([]);
  expect(await rulesIn({ conversation: list })).toContain("orphan-result");
});
