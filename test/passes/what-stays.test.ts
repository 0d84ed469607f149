import { describe, expect, test } from "vitest";
import { compact, repair } from "../../src/index.js";
import type { PolicyOptions } from "../../src/policy/options.js";
import type { Entry } from "../support/conversation.js";
import { PNG } from "../support/dialects.js";
import { toJsonl } from "../support/files.js";
import { render } from "../support/render.js";
import { callOf, calls, compacted, once, result, say, user } from "../support/sketch.js";

const BULK = "a row was copied to the archive\n".repeat(40);
const NEEDED = "Leave billing alone.".padEnd(600, " Really.");
const MARK = { type: "ephemeral" };
const FOLD: PolicyOptions = { preset: "aggressive", fold: true };
const BUDGET: PolicyOptions = { budget: 900 };
const POLICIES: PolicyOptions[] = [{ preset: "balanced" }, FOLD, BUDGET];

const step = (tool: string, input: Record<string, unknown>, output: string, id = tool): Entry => ({
  kind: "reply",
  text: "The rows so far look as they should. ".repeat(8),
  calls: [{ id, tool, input, output }],
});
const longAgo = (...entries: Entry[]): Entry[] => [
  { kind: "prompt", text: "Mend the export." },
  ...entries,
  ...Array.from({ length: 16 }, (_, index) => step("read_log", { path: `${index}.log` }, BULK, `log${index}`)),
  { kind: "reply", text: "Done.", calls: [] },
];
const after = async (records: readonly unknown[], policy: PolicyOptions) =>
  (await once("compact", toJsonl(records), { policy })).output;

test.each<[string, Entry[]]>([
  ["an answer to a tool with a server's prefix", [step("mcp__support__ask_user", {}, NEEDED)]],
  [
    "one of two skills that are named by id",
    [step("load_skill", { skill_id: "a" }, NEEDED, "a"), step("load_skill", { skill_id: "b" }, "Be brief.", "b")],
  ],
  ["a reply to a plan", [step("plan_mode_respond", {}, `<user_message>\n${NEEDED}\n</user_message>`)]],
  ["a reviewer's reason", [step("rm", {}, `User rejected the tool call for \`rm\` with reason: ${NEEDED}`)]],
  ["a rule file among several paths", [step("read_many_files", { paths: ["GEMINI.md", "a.ts"] }, NEEDED)]],
  ["a rule file in a list of objects", [step("read_file", { files: [{ path: "AGENTS.md" }] }, NEEDED)]],
  ["a skill that explains an exit code", [step("skill", { name: "a" }, `${NEEDED}\nExit code 1 means locked.`)]],
  ["a skill shown before a command failed", [step("bash", { cmd: "cat SKILL.md && make" }, `${NEEDED}\nExit code 2`)]],
])("%s stays", async (_, entries) => {
  for (const policy of POLICIES)
    expect(await after(render("openai-chat", longAgo(...entries)), policy)).toContain(NEEDED);
});

test("a reason for denying a call outlasts a budget", async () => {
  const text = toJsonl(render("ai-sdk", longAgo(step("rm", {}, "OUTPUT")))).replace(
    '{"type":"text","value":"OUTPUT"}',
    JSON.stringify({ type: "execution-denied", reason: NEEDED }),
  );
  expect((await once("compact", text, { policy: BUDGET })).output).toContain(NEEDED);
});

test("an orphan that names an asking tool is quoted", async () => {
  const orphan = { ...result("gone", NEEDED), name: "clarify" };
  const { messages } = await repair(
    [user("Go."), calls(callOf("a")), result("a", "ok"), say("So."), orphan, say("Ok.")],
    {
      backend: null,
    },
  );
  expect(JSON.stringify(messages)).toContain(`> ${NEEDED}`);
});

test("the note for dropped turns names their jobs, also after a second cut", async () => {
  const job = "Process running with session ID 48213";
  const first = await compacted(render("openai-chat", longAgo(step("exec", {}, `${job}\n${BULK}`))), BUDGET);
  const note = new RegExp(`earlier messages moved to \\S+ They left jobs, which may have ended since: ${job}]`);
  expect(JSON.stringify(first)).toMatch(note);
  const { messages } = await compact(first, { budget: 500, backend: null });
  expect(JSON.stringify(messages)).toContain(`removed. They left jobs, which may have ended since: ${job}]`);
});

test.each([
  ["between two long values", JSON.stringify({ stdout: BULK, exit_code: 3, stderr: BULK }), "Failed with exit code 3"],
  ["as a timeout", `${BULK}\nCommand timed out after 120 seconds`, "] Failed"],
])("a stub tells of a failure that shows %s", async (_, output, remark) => {
  expect(await after(render("openai-chat", longAgo(step("bash", {}, output))), { preset: "balanced" })).toContain(
    remark,
  );
});

test.each(["# AGENTS.md instructions for /srv\n\nBe brief.", "<system-reminder>Be brief.</system-reminder>"])(
  "a budget keeps both the task and the opening %j",
  async (text) => {
    const entries = [{ kind: "prompt", text } as const, ...longAgo({ kind: "prompt", text: "Go on." })];
    const sent = await after(render("openai-responses", entries), BUDGET);
    expect(sent).toContain("Mend the export.");
    expect(sent).toContain("Be brief.");
  },
);

test("of a skill that is sent as a message, only the newest load stays", async () => {
  const load = (name: string, body: string): Entry => ({
    kind: "system",
    text: `Base directory for this skill: /skills/${name}\n\n${body}`,
  });
  const records = render(
    "claude-code",
    longAgo(load("a", "First load."), load("b", "Other."), load("a", "Second load.")),
  );
  for (const policy of POLICIES) {
    const sent = await after(records, policy);
    expect(["First load.", "Other.", "Second load."].filter((body) => sent.includes(body))).toEqual([
      "Other.",
      "Second load.",
    ]);
  }
});

describe("a cache mark stays", () => {
  const options = `"providerOptions":${JSON.stringify({ anthropic: { cacheControl: MARK } })}`;
  const control = `"cache_control":${JSON.stringify(MARK)}`;
  const bulk = JSON.stringify(BULK);
  test.each([
    ["openai-chat", "a call", '"type":"function"', `"type":"function",${control}`],
    ["openai-chat", "a result's block", bulk, `[{"type":"text","text":${bulk},${control}}]`],
    ["ai-sdk", "a message", '"role":"tool"', `"role":"tool",${options}`],
    ["ai-sdk", "a result", '"type":"tool-result"', `"type":"tool-result",${options}`],
    [
      "ai-sdk",
      "a result's block",
      `"text","value":${bulk}`,
      `"content","value":[{"type":"text","text":${bulk},${options}}]`,
    ],
  ])("in %s, on %s", async (format, _, plain, marked) => {
    const text = toJsonl(render(format, longAgo())).replace(plain, marked);
    for (const policy of POLICIES) {
      const { output } = await once("compact", text, { policy });
      expect(output.split(JSON.stringify(MARK))).toHaveLength(2);
      expect(output.split("\n", 3)[2]).toContain("[ctxwin: ");
    }
  });
});

test.each([
  { type: "image_url", image_url: { url: "data:image/png;base64,undefined" } },
  { type: "image", source: { type: "base64", media_type: "image/png", data: "data:image/png;base64,iVBORw0KGgo=" } },
])("repair replaces the undecodable $type", async (image) => {
  const { messages } = await repair([{ role: "user", content: [{ type: "text", text: "See." }, image] }], {
    backend: null,
  });
  expect(JSON.stringify(messages)).toContain("empty or damaged");
});

test("repair counts the tools that it is given", async () => {
  const tokens = async (tools?: unknown[]) =>
    (await repair([user("Go.")], { backend: null, tools })).report.before.tokens;
  expect(await tokens([{ name: "read", description: BULK }])).toBeGreaterThan((await tokens()) + 100);
});

test("repair names the options that only compact applies", async () => {
  const { report } = await repair([user("Go.")], { backend: null, budget: 100, fold: true });
  expect(report.notes).toEqual(["repair() cuts nothing. Pass its messages to compact() to apply budget, fold."]);
});

test.each(["pydantic-ai", "agent-framework"])(
  "in %s, a screenshot that is yet to be seen outlasts its text",
  async (format) => {
    const output = `${BULK.repeat(40)}MIDDLE${BULK.repeat(40)}`;
    const shot: Entry = { kind: "reply", calls: [{ id: "a", tool: "look", input: {}, output, image: true }] };
    const sent = await after(render(format, [{ kind: "prompt", text: "Look." }, shot]), { preset: "balanced" });
    expect(sent).toContain(PNG);
    expect(sent).not.toContain("MIDDLE");
  },
);

test("thinking stays where pydantic-ai names a model that does not bind it", async () => {
  const thought = { ...step("read", {}, BULK), reasoning: "A thought." };
  const records = render("pydantic-ai", longAgo(step("read", {}, BULK, "first"), thought));
  const named = records.map((record) =>
    record.kind === "response" ? { ...record, model_name: "claude-sonnet-4-5" } : record,
  );
  expect(await after(named, { preset: "balanced" })).toContain("A thought.");
  expect(await after(records, { preset: "balanced" })).not.toContain("A thought.");
});

test("a fold names a shell call that failed only by its outcome", async () => {
  const records = render("openai-responses", longAgo());
  const run = { stdout: BULK, stderr: "", outcome: { type: "exit", exit_code: 2 } };
  const shell = [
    { type: "shell_call", call_id: "s", action: { commands: ["make"] } },
    { type: "shell_call_output", call_id: "s", output: [run] },
  ];
  expect(await after(records.toSpliced(1, 0, ...shell), FOLD)).toContain("(failed)");
});
