import { describe, expect, test } from "vitest";
import type { PolicyOptions } from "../../src/index.js";
import type { Entry } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { parseRecords } from "../support/oracle.js";
import { render } from "../support/render.js";
import { LONG, once } from "../support/sketch.js";

const PRUNE: PolicyOptions = { prune: { keepLast: 0 } };
const STUB = expect.stringMatching(/^\[ctxwin: /);
const BIG = LONG.repeat(3);
const call = (id: string, tool = "read") => ({ id, tool, input: { body: `${id} ${BIG}` }, output: BIG });
const story = (...calls: ReturnType<typeof call>[]): Entry[] => [
  { kind: "prompt", text: "Go." },
  { kind: "reply", calls },
  { kind: "reply", text: "Done.", calls: [] },
];

async function after(command: "compact" | "repair", records: unknown[], policy: PolicyOptions = {}) {
  const { report, output } = await once(command, toJsonl(records), { policy });
  expect([report.error, report.status]).toEqual([undefined, "ok"]);
  return { report, output, records: parseRecords(output) };
}

describe("OpenHands", () => {
  const events = render("openhands", story(call("a"), call("b", "shell")));

  test("a removed call leaves no copy in its sibling's reply, which would never be sent", async () => {
    const { output } = await after("compact", events, { prune: { tools: { shell: { keepLast: 0, mode: "remove" } } } });
    expect(output).toContain('"id":"a"');
    expect(output).not.toContain('"b"');
  });

  test("moved arguments leave every copy", async () => {
    const { output } = await after("compact", events, { ...PRUNE, pruneInputs: true });
    expect(output).not.toContain(JSON.stringify(BIG).slice(1, 200));
  });

  test("an edit's copies go with its result, unless the model is sent a diff of them", async () => {
    const edited = (impl_source: string) =>
      events.with(2, { ...events[2], observation: "edit", message: BIG, extras: { impl_source, new_content: BIG } });
    const { records } = await after("compact", edited("oh_aci"), PRUNE);
    expect(records[2]).toMatchObject({ content: STUB, message: "", extras: { new_content: "" } });
    expect((await after("compact", edited("llm_based_edit"), PRUNE)).records[2]).toEqual(
      JSON.parse(JSON.stringify(edited("llm_based_edit")[2])),
    );
  });

  test("repair answers an action with an error that names it", async () => {
    const { records } = await after("repair", events.toSpliced(4, 1));
    expect(records[4]).toMatchObject({ observation: "error", cause: 3, tool_call_metadata: { tool_call_id: "b" } });
  });

  test("finish needs no result, and without function calling a result names its cause", async () => {
    const { records } = await after(
      "compact",
      [
        events[0],
        { id: 1, source: "agent", action: "run", args: { command: "ls" } },
        { id: 2, source: "agent", cause: 1, observation: "run", content: BIG, extras: {} },
        { ...events[1], id: 3, action: "finish", args: { final_thought: "Done." } },
        events[0],
      ],
      PRUNE,
    );
    expect(records[2]).toMatchObject({ content: STUB });
  });

  test("what a condensation forgot is not counted or checked", async () => {
    const args = { forgotten_events_start_id: 1, forgotten_events_end_id: 3, summary: "Read both." };
    const { report } = await after("compact", [...events, { id: 6, source: "agent", action: "condensation", args }]);
    expect(report.findings).toEqual([]);
    expect(report.before.tokens).toBeLessThan(30);
  });
});

describe("pydantic-ai", () => {
  const messages = render("pydantic-ai", story(call("a")));

  test("repeated instructions count once", async () => {
    const tokens = async (count: number) => {
      const records = messages.map((each, index) =>
        index % 2 || index >= count ? each : { ...each, instructions: BIG },
      );
      return (await after("compact", records)).report.before.tokens;
    };
    expect(await tokens(4)).toBe(await tokens(1));
    expect(await tokens(1)).toBeGreaterThan(await tokens(0));
  });

  test.each([{ tool_kind: "tool-search" }, { outcome: "denied" }])("a return with %j stays", async (fields) => {
    const parts = [{ tool_name: "read", content: BIG, tool_call_id: "a", part_kind: "tool-return", ...fields }];
    const records = messages.with(2, { parts, kind: "request" });
    expect((await after("compact", records, PRUNE)).output).toBe(toJsonl(records));
  });
});

describe("Agent Framework", () => {
  const python = (role: string, item: object) => ({ role: { type: "role", value: role }, contents: [item] });

  test.each<[string, object[], object]>([
    [
      "early Python",
      [
        python("assistant", { type: "function_call", call_id: "a", name: "ls" }),
        python("user", { type: "text", text: "Hm." }),
      ],
      python("tool", { type: "function_result", call_id: "a", result: STUB }),
    ],
    [
      ".NET",
      [
        { role: "assistant", contents: [{ $type: "functionCall", callId: "a", name: "ls", arguments: {} }] },
        { role: "user", contents: [{ $type: "text", text: "Hm." }] },
      ],
      { role: "tool", contents: [{ $type: "functionResult", callId: "a", result: STUB }] },
    ],
    [
      ".NET's default options",
      [
        { Role: "assistant", Contents: [{ $type: "functionCall", CallId: "a", Name: "ls", Arguments: null }] },
        { Role: "user", Contents: [{ $type: "text", Text: "Hm." }] },
      ],
      { Role: "tool", Contents: [{ $type: "functionResult", CallId: "a", Result: STUB }] },
    ],
  ])("repair answers a call in the spelling of %s", async (_, [reply, prompt], answer) => {
    expect((await after("repair", [prompt, reply, prompt])).records).toEqual([prompt, reply, answer, prompt]);
  });

  test("an approval stays as it is", async () => {
    const function_call = { type: "function_call", call_id: "a", name: "ls", arguments: BIG };
    const records = [
      python("user", { type: "text", text: "Go." }),
      python("assistant", { type: "function_approval_request", id: "a", function_call }),
    ];
    expect((await after("compact", records, { ...PRUNE, pruneInputs: true })).output).toBe(toJsonl(records));
  });

  test("a stub replaces the items as well as the result", async () => {
    const { records } = await after("compact", render("agent-framework", story(call("a"))), PRUNE);
    expect(records[2]).toMatchObject({ contents: [{ result: STUB, items: [{ type: "text", text: STUB }] }] });
  });
});

test("Cline's history is valid as Cline stores it, and the same messages from elsewhere are not", async () => {
  const text = (words: string) => ({ type: "text", text: words });
  const history = (details: string) => [
    { role: "user", content: [text("<task>Go.</task>"), text(details)] },
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Look first.", signature: "" },
        { type: "tool_use", id: "functions.read_file:0", name: "read_file", input: {} },
      ],
    },
    {
      role: "user",
      content: [text("Hurry."), { type: "tool_result", tool_use_id: "functions.read_file:0", content: BIG }],
    },
    { role: "assistant", content: [{ type: "tool_use", id: "b", name: "attempt_completion", input: {} }] },
    { role: "user", content: [text("[TASK RESUMPTION] Go on.")] },
  ];
  const { report, output } = await after("compact", history("<environment_details>\n</environment_details>"), PRUNE);
  expect(report.findings.map(({ rule, severity }) => [rule, severity])).toEqual([["unanswered-call", "warning"]]);
  expect(output).toContain("[ctxwin: ");
  expect((await once("compact", toJsonl(history("Thanks.")))).report.status).toBe("invalid");
});

test("a thought before a ShareGPT call stays when the call's arguments move", async () => {
  const thought = "<think>\nLook.\n</think>\n\n";
  const turns = render("sharegpt", story(call("a")));
  const records = turns.with(1, { ...turns[1], value: thought + turns[1].value });
  const moved = await after("compact", records, { prune: { tools: { read: 0 } }, pruneInputs: true });
  expect(moved.report.findings).toEqual([]);
  expect(moved.records[1]).toMatchObject({ value: expect.stringContaining(`${thought}{"name":"read"`) });
  expect(moved.output).not.toContain(JSON.stringify(BIG).slice(1, 200));
});
