import { describe, expect, test } from "vitest";
import { MemoryBackend } from "../../src/library/backends.js";
import { type CompactOptions, compact, validate } from "../../src/library/compact.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import type { Call, Entry } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { messagesIn, parseRecords } from "../support/oracle.js";
import { render } from "../support/render.js";

type Step = [tool: string, input: Call["input"], output: string];

const words = (mark: string) => `${"some words ".repeat(30)}${mark} ${"more words ".repeat(30)}`;
const routine = (index: number): Step => ["read", { path: `${index}.log` }, words("GONE").repeat(index < 2 ? 1 : 0)];
const POLICIES: CompactOptions[] = [
  { preset: "balanced" },
  { preset: "aggressive", fold: true },
  { preset: "aggressive", prune: { mode: "remove" } },
  { budget: 900 },
];

function longAgo(steps: Step[], format = "openai-chat") {
  const all = [routine(0), ...steps, ...Array.from({ length: 14 }, (_, index) => routine(index + 1))];
  const replies = all.map(
    ([tool, input, output], index): Entry => ({
      kind: "reply",
      text: words(`prose ${index}.`),
      calls: [{ id: `c${index}`, tool, input, output: output || "ok" }],
    }),
  );
  const entries: Entry[] = [{ kind: "prompt", text: "TASK" }, ...replies, { kind: "reply", text: "Done.", calls: [] }];
  return messagesIn(parseRecords(toJsonl(render(format, entries))));
}

/** Compacts twice, and checks that the output is valid and that the second run finds nothing to do. */
async function settled(messages: unknown[], options: CompactOptions) {
  const backend = new MemoryBackend();
  const first = await compact(messages, { tokenizer: "estimate", ...options, backend });
  expect(validate(first.messages, { format: options.format }).filter(({ severity }) => severity === "error")).toEqual(
    [],
  );
  expect((await compact(first.messages, { tokenizer: "estimate", ...options, backend })).report.passes).toEqual([]);
  return { ...first, backend, seen: JSON.stringify(first.messages) };
}

const STAYS = words("STAYS");
const GONE = words("GONE");
const task = (id: number, mark: string): Step => [
  "TaskCreate",
  { description: words(mark).repeat(3) },
  `Task #${id} created`,
];
const todo = (id: number, mark: string): Step => [
  "todo",
  { action: "add", text: words(mark).repeat(3) },
  `Added todo #${id}`,
];

test.each<[string, Step[]]>([
  ["an answer", [["question", {}, STAYS]]],
  ["feedback on a plan", [["exit_plan_mode", {}, `Plan rejected. User feedback: ${STAYS}`]]],
  ["a denial", [["run", {}, `The user denied this operation and provided the following feedback:\n${STAYS}`]]],
  [
    "a skill's newest load",
    [
      ["load_skill", { name: "a" }, GONE],
      ["load_skill", { name: "a" }, STAYS],
      ["load_skill", { name: "b" }, "b"],
    ],
  ],
  [
    "a skill that then failed to load",
    [
      ["skill", { name: "a" }, STAYS],
      ["skill", { name: "a" }, "Error: busy"],
    ],
  ],
  [
    "a skill read by a shell",
    [
      ["shell", { cmd: "cat a/SKILL.md" }, GONE],
      ["shell", { cmd: "cd x && cat a/SKILL.md" }, STAYS],
    ],
  ],
  [
    "a rule file read in two parts",
    [
      ["Read", { path: "AGENTS.md", limit: 9 }, STAYS],
      ["Read", { path: "AGENTS.md", offset: 10 }, "end"],
    ],
  ],
  [
    "a rule file that was then only named",
    [
      ["shell", { cmd: "cat AGENTS.md" }, STAYS],
      ["shell", { cmd: "git log AGENTS.md" }, GONE],
    ],
  ],
  [
    "the newest list",
    [
      ["write_todos", {}, GONE],
      ["write_todos", {}, STAYS],
    ],
  ],
  [
    "the newest approved plan",
    [
      ["ExitPlanMode", {}, GONE],
      ["ExitPlanMode", {}, STAYS],
    ],
  ],
  ["a tool that the user protects", [["deploy", {}, STAYS]]],
  [
    "a file that the user protects",
    [
      ["read", { path: "NOTES.md" }, GONE],
      ["read", { path: "NOTES.md" }, STAYS],
    ],
  ],
])("%s stays under every policy", async (_, steps) => {
  for (const policy of POLICIES) {
    const prune = { ...policy.prune, protect: ["deploy"], protectPaths: ["NOTES.md"] };
    const { seen } = await settled(longAgo(steps), { ...policy, prune });
    expect([...new Set(seen.match(/TASK|STAYS|GONE/g))]).toEqual(["TASK", "STAYS"]);
  }
});

test.each<[Step[]]>([
  [[task(1, "GONE"), task(2, "STAYS"), ["TaskUpdate", { taskId: "1", status: "completed" }, "Updated task #1"]]],
  [[todo(1, "GONE"), todo(2, "STAYS"), ["todo", { action: "toggle", id: 1 }, "Todo #1 completed"]]],
  [[todo(1, "GONE"), ["todo", { action: "clear" }, "Cleared"], todo(1, "STAYS")]],
])("of a list that is built one task at a time, the open tasks stay (%#)", async (steps) => {
  for (const policy of POLICIES.slice(1)) {
    const { seen } = await settled(longAgo(steps), policy);
    expect([...new Set(seen.match(/STAYS|GONE/g))]).toEqual(["STAYS"]);
  }
});

test("eviction leaves a skill whole", async () => {
  const { seen } = await settled(longAgo([["skill", { name: "a" }, STAYS]]), { evict: { tokenLimit: 50 } });
  expect(seen).toContain(STAYS);
  expect(seen).not.toContain("GONE");
});

describe("a budget that drops turns", () => {
  // A ShareGPT turn has no prose beside its call, so there is none to drop.
  test.each(FORMAT_NAMES.filter((name) => name !== "sharegpt"))(
    "%s: keeps an answer, and points at all that went",
    async (format) => {
      const { seen, backend } = await settled(longAgo([["ask_user", {}, STAYS]], format), { budget: 700, format });
      const pointer = /earlier messages moved to (\S+?\.txt)/.exec(seen)?.[1] ?? "";
      expect(seen).toContain("STAYS");
      expect(seen).not.toContain("prose 0.");
      expect(backend.read(pointer)).toContain(GONE);
    },
  );

  test("moves a skill only when nothing else is left, and says so", async () => {
    const messages = longAgo([["skill", { name: "a" }, STAYS.repeat(4)]]);
    expect((await settled(messages, { budget: 800 })).seen).toContain("STAYS");
    const { seen, report } = await settled(messages, { budget: 500 });
    expect(seen).not.toContain("STAYS");
    expect(report.warnings).toEqual([expect.stringContaining("takes out 1 of the loaded skills")]);
  });

  test("moves the largest skill first", async () => {
    const skills: Step[] = [
      ["skill", { name: "small" }, STAYS],
      ["skill", { name: "large" }, words("LARGE").repeat(4)],
    ];
    const { seen } = await settled(longAgo(skills), { budget: 500 });
    expect(seen.match(/STAYS|LARGE/g)).toEqual(["STAYS"]);
  });

  test("keeps the reasoning that is sent back with an answered question", async () => {
    const messages = longAgo([["ask_user", {}, STAYS]]).map((message) =>
      JSON.stringify(message).includes("ask_user") ? { ...message, reasoning_content: "THOUGHT" } : message,
    );
    const { seen } = await settled(messages, { budget: 700, reasoning: "keep" });
    expect(seen).not.toContain("prose 1.");
    expect(seen).toMatch(/THOUGHT.*STAYS/);
  });

  test("fails rather than lose an answer", async () => {
    await expect(settled(longAgo([["clarify", {}, STAYS.repeat(4)]]), { budget: 500 })).rejects.toThrow("cannot fit");
  });

  test.each(["<command-name>/clear</command-name>", "<bash-input>ls</bash-input>", "/model opus"])(
    "keeps the task after %s",
    async (content) => {
      const [first, ...rest] = longAgo([]);
      const messages = [{ role: "user", content }, first, { role: "user", content: "Go on." }, ...rest];
      expect((await settled(messages, { budget: 300 })).seen).toContain("TASK");
      expect((await settled(messages, { window: { maxMessages: 2, keepFirst: 1 } })).seen).toContain("TASK");
    },
  );
});

describe("a result that refers to an earlier read", () => {
  const notice: Step = ["Read", { path: "a.sh" }, "File unchanged since last read."];
  const messages = longAgo([["Read", { path: "a.sh" }, STAYS], notice]);

  test("keeps that read while it is among the newest", async () => {
    expect((await settled(messages, { prune: { keepLast: 15 } })).seen).toMatch(/STAYS.*File unchanged/);
  });

  test("is amended once that read is cut", async () => {
    const { seen } = await settled(messages, { preset: "balanced" });
    expect(seen).not.toMatch(/STAYS|File unchanged/);
    expect(seen).toContain("an earlier read, which has since been cut");
  });
});
