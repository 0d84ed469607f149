import { describe, expect, test } from "vitest";
import { compact } from "../../src/index.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toJsonl } from "../support/files.js";
import { callOf, calls, LONG, once, say, step, user } from "../support/sketch.js";

const BIG = LONG.repeat(30);
const BUDGET = { budget: 300, tokenizer: "estimate" } as const;
const human = (value: string) => ({ from: "human", value });
const gpt = (value: string) => ({ from: "gpt", value });
const CALL = { from: "function_call", value: '{"name":"read","arguments":{}}' };
const times = <Item>(count: number, make: (at: number) => Item[]) =>
  Array.from({ length: count }, (_, at) => make(at)).flat();
const talk = (count: number, text = "") => times(count, (at) => [user(`Q${at}`), say(`A${at}${text}`)]);

const FITS = { messages: [user("Go."), ...step("a", BIG), say("Done.")] };
const compacting = (rows: unknown[], policy: PolicyOptions) => once("compact", toJsonl(rows), { policy });
const rowsIn = (output: string) =>
  output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe("a budget alone", () => {
  const unfit = {
    arguments: [user("Go."), ...step("a", "ok", "write", JSON.stringify({ content: BIG })), say("Done.")],
    calls: [user("Go."), ...times(90, (at) => step(`c${at}`, LONG)), say("Done.")],
    reasoning: [user("Go."), { ...say("Yes."), reasoning_content: BIG }, user("More."), say("Done.")],
    turns: talk(20, LONG),
    paste: [user(BIG.repeat(9)), say("Read."), user("More."), say("Done.")],
  };

  test.each(Object.entries(unfit))("leaves the %s of a training row", async (_, messages) => {
    const { report } = await compacting([FITS, { messages }], BUDGET);
    expect(report.findings).toMatchObject([{ line: 2, message: expect.stringContaining("only the tool results") }]);
  });

  test.each([
    ["one row", toJsonl([{ messages: unfit.turns }]), {}, "ok"],
    ["one row of a dataset", toJsonl([{ messages: unfit.turns }]), { dataset: true }, "invalid"],
    ["rows that are no dataset", toJsonl([FITS, { messages: unfit.turns }]), { dataset: false }, "ok"],
    ["rows with a window", toJsonl([FITS, { messages: unfit.turns }]), { window: { maxMessages: 30 } }, "ok"],
    ["an array", JSON.stringify([FITS, { messages: unfit.turns }], null, 1), {}, "invalid"],
    ["a document", JSON.stringify({ runs: [FITS, { messages: unfit.turns }] }, null, 1), {}, "invalid"],
    ["ShareGPT", toJsonl([{ conversations: times(20, () => [human("Q"), gpt(LONG)]) }]), {}, "invalid"],
  ])("on %s", async (_, text, policy, status) => {
    expect((await once("compact", text, { policy: { ...BUDGET, ...policy } })).report.status).toBe(status);
  });

  test("does the same in the library", async () => {
    const fitting = compact(unfit.turns, { ...BUDGET, dataset: true, backend: null });
    await expect(fitting).rejects.toThrow("only the tool results");
  });

  test("leaves signed thinking in a finished row", async () => {
    const thinking = { type: "thinking", thinking: "So.", signature: "c2ln" };
    const messages = [
      user("Go."),
      { role: "assistant", content: [{ type: "tool_use", id: "a", name: "read", input: {} }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "a", content: BIG }] },
      { role: "assistant", content: [thinking, { type: "text", text: "Done." }] },
    ];
    const [row] = rowsIn((await compacting([{ messages }, FITS], BUDGET)).output);
    expect(row.messages).toEqual(messages.with(2, expect.not.objectContaining(messages[2])));
  });
});

test.each<PolicyOptions>([
  { window: { maxMessages: 2, keepFirst: 1 } },
  { fold: true, prune: { keepLast: 0 } },
  { prune: { keepLast: 0, mode: "remove" } },
  { ...BUDGET, fold: true },
])("the sides of a training row still take turns after %j", async (policy) => {
  const messages = [...talk(1), user("Go."), ...times(40, (at) => step(`c${at}`, LONG)), say("Done."), ...talk(1)];
  const [row] = rowsIn((await compacting([{ messages }, FITS], policy)).output);
  const sides = row.messages.map(({ role }: { role: string }) => (role === "assistant" ? "a" : "u")).join("");
  expect(sides).toMatch(/^(ua){2,30}$/);
});

describe("columns", () => {
  const WINDOW = { window: { maxMessages: 2 } };
  const seeing = (at: number) => talk(3).with(at, user("<image>What is it?"));

  test.each([
    ["loss_mask", { messages: talk(3), loss_mask: [0, 1, 0, 1, 0, 1] }],
    ["rewards", { messages: talk(3), meta: { rewards: [0, 0.5, 1] } }],
    ["images", { messages: seeing(0), images: ["a.png"] }],
  ])("a window leaves a row whole for its %s", async (name, row) => {
    const { output, report } = await compacting([row, { messages: talk(3) }], WINDOW);
    expect(rowsIn(output)).toEqual([row, { messages: talk(3).slice(4) }]);
    expect(report.notes).toContainEqual(expect.stringMatching(`^Left 1 row whole.*"${name}"`));
  });

  test.each([
    { messages: seeing(4), images: ["a.png"] },
    { messages: talk(3), tags: ["a", "b", "c"], tools: Array(6).fill({ name: "read" }) },
  ])("a window cuts a row whose lists stay true", async (row) => {
    expect(rowsIn((await compacting([row], WINDOW)).output)).toEqual([{ ...row, messages: row.messages.slice(4) }]);
  });

  test("a result with a placeholder stays, and others go", async () => {
    const messages = [user("Go."), ...step("a", `${LONG}<image>`), ...step("b", BIG), say("Done.")];
    const [row] = rowsIn((await compacting([{ messages, images: ["a.png"] }], BUDGET)).output);
    expect(row.messages).toEqual(
      messages.with(4, expect.objectContaining({ content: expect.stringContaining("[ctxwin") })),
    );
  });

  test("repair adds no message to a row with an entry for each", async () => {
    const row = { messages: [user("Go."), calls(callOf("a")), user("Stop."), say("Done.")], weights: [0, 1, 0, 1] };
    const { report } = await once("repair", toJsonl([row]));
    expect(report.findings).toMatchObject([{ rule: "unanswered-call", fixable: false }]);
  });
});

describe("ShareGPT", () => {
  test("two turns of one side are reported", async () => {
    const row = {
      conversations: [human("Go."), gpt("Reading."), CALL, { from: "observation", value: "1" }, gpt("Done.")],
    };
    const { report } = await once("repair", toJsonl([row]));
    expect(report.findings).toMatchObject([{ rule: "turn-order", message: expect.stringMatching(/^message 3/) }]);
  });

  test("repair does not end a row on a result", async () => {
    const policy = { rules: { "pending-call": "error" } } as const;
    const { report } = await once("repair", toJsonl([{ conversations: [human("Go."), CALL] }]), { policy });
    expect(report.findings).toMatchObject([{ rule: "pending-call", fixable: false }]);
  });
});
