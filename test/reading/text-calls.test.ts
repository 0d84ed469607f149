import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compact, MemoryBackend, type PolicyOptions } from "../../src/index.js";
import { runs } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { objectOf, parseRecords } from "../support/oracle.js";
import { policies } from "../support/policies.js";
import { keepsPromises } from "../support/promises.js";
import { once, say, step, unhashed, user } from "../support/sketch.js";
import {
  BARE_RESULTS,
  outputOf,
  PERSON,
  TEXT_STYLES,
  type TextStyle,
  type Turn,
  textLoop,
} from "../support/text-calls.js";
import { Workdir } from "../support/workdir.js";

const PRUNE: PolicyOptions = { prune: { keepLast: 0 } };
const STUB = "[ctxwin: 31 lines moved to large_tool_results/HASH.txt]";
const SPEAKERS: Record<string, string> = { user: "human", assistant: "gpt" };
const FORMS: Record<string, (turn: Turn) => object> = {
  strings: (turn) => turn,
  blocks: ({ role, content }) => ({ role, content: [{ type: "text", text: content }] }),
  sharegpt: ({ role, content }) => ({ from: SPEAKERS[role] ?? role, value: content }),
};
const styleNamed = (name: string) => TEXT_STYLES.find((style) => style.name === name) as TextStyle;

function textsIn(output = ""): string[] {
  return parseRecords(output).map((record) => {
    const { content, value = content } = objectOf(record);
    return typeof value === "string" ? value : String(objectOf(objectOf(value)[0]).text);
  });
}

/** Each text is an old one, a note, a stub in its wrapper, or a reply without its call or its input. Pairs are whole. */
function expectWholePairs(style: TextStyle, turns: Turn[], output: string): void {
  const [head, tail] = style.wrapper;
  const [opening = ""] = style.call("@").split("@");
  const texts = textsIn(output);
  const plain = (text: string) =>
    text.replace(
      /\[ctxwin: [^\]]*\](?:\nOutput of .*(?:\n--- head[\s\S]*end)?)?|(?:run \d+; )+|(?:output \d.*\n)+end/,
      "@",
    );
  const isResult = (text = "") =>
    plain(text) === `${head}@${tail}` && !/^\[ctxwin: (?!\d+ lines)/.test(text.slice(head.length));
  texts.forEach((text, index) => {
    expect(isResult(texts[index + 1]), `a result follows ${text}`).toBe(index > 0 && text.includes(opening));
    const isKnown = turns.some(
      ({ content }) => content === text || (text.includes("[ctxwin: ") && plain(content) === plain(text)),
    );
    if (!isKnown) expect(text).toMatch(/^(?:\[ctxwin: .*\]|Thought \d+\.\s*)$/s);
  });
}

describe.each(TEXT_STYLES)("$name", (style) => {
  const turns = textLoop(style, 6);
  const text = toJsonl(turns);

  test.each(Object.entries(FORMS))("as %s, a stub keeps the wrapper and the spill is the output", async (_, form) => {
    const { report, output, spills } = await once("compact", toJsonl(turns.map(form)), { policy: PRUNE });
    expect(report.textCalls).toBe(style.reported);
    expect(unhashed(output)).toBe(
      toJsonl(turns.map(({ role, content }) => form({ role, content: content.replace(/output \d.*end/s, STUB) }))),
    );
    expect(Object.values(spills).sort()).toEqual([0, 1, 2, 3, 4, 5].map(outputOf));
  });

  test.each<[string, PolicyOptions]>([
    ["stubs", { prune: { keepLast: 2 } }],
    ["stubs without spills", { prune: { keepLast: 2 }, spills: false }],
    ["removal", { prune: { keepLast: 1, mode: "remove" } }],
    ["a fold", { prune: { keepLast: 1 }, fold: true }],
    ["moved inputs", { prune: { keepLast: 1 }, pruneInputs: true }],
    ["an odd window", { window: { maxMessages: 7 } }],
    ["an even window", { window: { maxMessages: 8 } }],
    ["a budget", { budget: 600, tokenizer: "estimate" }],
  ])("%s: pairs stay whole, in the library too", async (_, policy) => {
    const { report, output = "" } = await keepsPromises(text, policy);
    expect(report.after.tokens).toBeLessThan(report.before.tokens);
    expectWholePairs(style, turns, output);
    expect(textsIn(output)).toContain(PERSON);
    const { messages } = await compact(turns, { ...policy, backend: new MemoryBackend("large_tool_results/") });
    // The library keeps no undo record.
    expect(messages).toEqual(parseRecords(output.replaceAll("removed, no file kept", "discarded")));
  });

  test("a call's target is its command", async () => {
    const { report } = await once("compact", text, { policy: PRUNE, detail: true });
    expect(report.detail?.edits[0]?.target).toMatch(/^run 0; run 0; /);
  });

  test("any two policies in a row keep the promises and the pairs", async () => {
    const forms = fc.constantFrom(...Object.values(FORMS));
    const property = fc.asyncProperty(forms, policies, policies, async (form, policy, later) => {
      const { output } = await keepsPromises(toJsonl(turns.map(form)), policy);
      const last = output && ((await keepsPromises(output, later)).output ?? output);
      if (last) expectWholePairs(style, turns, last);
    });
    await fc.assert(property, runs(6));
  });

  // A tool's message without a call is an error.
  test.skipIf(style.role)("--text-calls off reads prose", async () => {
    const { report, output } = await once("compact", text, { policy: { ...PRUNE, textCalls: "off" } });
    expect([report.textCalls, output]).toEqual([undefined, text]);
    expect((await compact(turns, { ...PRUNE, textCalls: "off", backend: null })).messages).toEqual(turns);
  });
});

test("the report says that calls are read from the text, and how to stop that", () => {
  const dir = new Workdir({ "run.jsonl": toJsonl(textLoop(styleNamed("Hermes"), 2)) });
  expect(dir.ok("validate run.jsonl").stdout).toContain("read from the text (<tool_call>). --text-calls off");
  expect(dir.ok("validate run.jsonl --text-calls off").stdout).not.toContain("from the text");
});

test("parallel calls go with all their results", async () => {
  const { call, wrapper } = styleNamed("Hermes");
  const answer = (round: number) => ({ role: "tool", content: wrapper.join(outputOf(round)) });
  const turns = [
    user("Go."),
    say(`${call("a")}\n${call("b")}`),
    answer(0),
    answer(1),
    say("Done."),
    user("Thanks."),
    say("Bye."),
  ];
  const stubbed = await keepsPromises(toJsonl(turns), PRUNE);
  expect(textsIn(stubbed.output).slice(2, 4).map(unhashed)).toEqual([wrapper.join(STUB), wrapper.join(STUB)]);
  for (const policy of [{ window: { maxMessages: 4 } }, { window: { maxMessages: 5 } }, { ...PRUNE, fold: true }]) {
    const { output = "" } = await keepsPromises(toJsonl(turns), policy);
    expect(output.match(/<tool_response>/g)?.length).toBe(output.match(/<tool_call>/g)?.length);
  }
});

test("parallel results in one message each keep a response, and the words around them stay", async () => {
  const { call, wrapper } = styleNamed("Hermes");
  const responses = (...texts: string[]) => `${texts.map((text) => wrapper.join(text)).join("\n")}\n\n${PERSON}`;
  const turns = [
    user("Go."),
    say(`${call("a")}\nAnd then:\n${call("b")}`),
    user(responses(outputOf(0), outputOf(1))),
    say("Done."),
  ];
  const stubbed = await keepsPromises(toJsonl(turns), PRUNE);
  expect(unhashed(textsIn(stubbed.output)[2] ?? "")).toBe(responses(STUB.replace("31", "64"), "[ctxwin: same]"));
  const folded = await keepsPromises(toJsonl(turns), { ...PRUNE, fold: true });
  expect(folded.output).toContain(PERSON);
  const plain = await keepsPromises(toJsonl(turns.with(2, user(wrapper.join(outputOf(0))))), { ...PRUNE, fold: true });
  expect(textsIn(plain.output)[1]).toBe("\nAnd then:\n");
});

test.each([
  ["mini-swe-agent", "words after its fence", (call: string) => `${call}\nThat should do.`],
  ["Hermes", "a stray fence before it", (call: string) => `<think>Use \`\`\` here?</think>\n${call}`],
])("a call of %s is found with %s", async (name, _, frame) => {
  const { call, wrapper } = styleNamed(name);
  const turns = [user("Go."), say(frame(call("ls"))), user(wrapper.join(outputOf(0))), say("Done.")];
  expect(unhashed(textsIn((await keepsPromises(toJsonl(turns), PRUNE)).output)[2] ?? "")).toBe(wrapper.join(STUB));
});

describe("a person's message is never a result", () => {
  const BLOCK = "Run this:\n\n```bash\nnpm test\n```";
  const chatOf = (system: string, reply: string, answer: string) => [
    { role: "system", content: system },
    user("Help me."),
    ...[1, 2, 3, 4].flatMap((round) => [say(reply), user(`${answer}${PERSON}${round}`)]),
    say("Good luck."),
  ];
  const HARSH: PolicyOptions[] = [PRUNE, { prune: { keepLast: 0, mode: "remove" } }, { ...PRUNE, fold: true }];
  const [functionCall, hermesCall] = ["SWE-smith", "Hermes"].map((name) => styleNamed(name).call("ls"));

  test.each<[string, unknown[]]>([
    ["after a code block", chatOf("Be helpful.", BLOCK, "")],
    ["with pasted output", chatOf("Be helpful.", BLOCK, "$ npm test\nFAIL a.test.js\n")],
    ["that opens like a wrapper", chatOf("Be helpful.", BLOCK, "Observation: ")],
    [
      "under a prompt that asks for a discussion",
      chatOf("Lead a discussion, with some thought.", BLOCK, "Observation: "),
    ],
    ["under a tutor's prompt", chatOf("Give exactly one command at a time.", BLOCK, "Observation: ")],
    [
      "after quoted markup",
      chatOf("Be helpful.", `Like so:\n\`\`\`xml\n${functionCall}\n\`\`\`\nSee?`, "OBSERVATION:\n"),
    ],
    ["after markup in backticks", chatOf("Be helpful.", "Write `<function=ls>` there.", "OBSERVATION:\n")],
    ["after a call that nothing ran", chatOf("Be helpful.", `${hermesCall}`, "")],
    ["after XML", chatOf("Be helpful.", "<build_config>\n<name>a</name>\n</build_config>", "")],
    ["beside calls of the format's own", [...chatOf("Hi.", `${functionCall}`, "OBSERVATION:\n"), ...step("a", "1")]],
  ])("%s", async (_, records) => {
    for (const policy of HARSH) {
      const { report, output } = await once("compact", toJsonl(records), { policy });
      expect([report.textCalls, output]).toEqual([undefined, toJsonl(records)]);
    }
  });

  test.each(TEXT_STYLES)("that interrupts $name", async (style) => {
    const interruption = `Stop, not that. ${PERSON}`;
    const turns = textLoop(style, 12).with(5, user(interruption));
    for (const policy of HARSH) {
      const { report, output } = await once("compact", toJsonl(turns), { policy });
      expect(report.textCalls).toBe(style.reported);
      expect(textsIn(output)).toContain(interruption);
    }
  });

  test("that cannot be told from a result without a wrapper, unless --text-calls bare rules that out", async () => {
    const turns = textLoop(BARE_RESULTS, 6);
    for (const policy of HARSH) {
      const { report, output } = await once("compact", toJsonl(turns), { policy });
      expect([report.textCalls, output]).toEqual([undefined, toJsonl(turns)]);
      expect(report.notes.join()).toContain("--text-calls bare");
    }
    const { output = "" } = await keepsPromises(toJsonl(turns), { ...PRUNE, textCalls: "bare" });
    expect(unhashed(textsIn(output)[3] ?? "")).toBe(STUB);
    expect(textsIn(output)).toContain(PERSON);
  });

  test("inside Cline's wrapper", async () => {
    const feedback = `[attempt_completion] Result:\nThe user has provided feedback.\n<feedback>\n${PERSON}\n</feedback>`;
    const turns = textLoop(styleNamed("Cline"), 3).with(3, user(feedback));
    for (const policy of HARSH)
      expect(textsIn((await once("compact", toJsonl(turns), { policy })).output)).toContain(feedback);
  });
});
