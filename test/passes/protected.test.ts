import { expect, test } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { pathMatcher } from "../../src/tables/tools.js";
import { toJsonl } from "../support/files.js";
import { objectOf } from "../support/oracle.js";
import { compacted, LONG, MOVED, once, say, sketch, step, user } from "../support/sketch.js";

const BIG = LONG.repeat(6);
const on = (id: string, tool: string, input: object, output = BIG) => step(id, output, tool, JSON.stringify(input));
const BALANCED: PolicyOptions = { preset: "balanced", prune: { keepLast: 0 } };

/** The ids of the results that are still whole. */
async function whole(steps: unknown[][], policy: PolicyOptions): Promise<unknown[]> {
  const records = (await compacted([user("go"), ...steps.flat(), say("Done.")], policy)).map(objectOf);
  return records.flatMap(({ tool_call_id: id, content }) => (id && !String(content).includes("[ctxwin") ? [id] : []));
}

test.each([
  ["PLAN.md", "/repo/docs/PLAN.md", true],
  ["PLAN.md", "MY-PLAN.md", false],
  ["./docs/*.md", "C:\\repo\\docs\\a.md", true],
  ["docs/*.md", "docs/old/a.md", false],
  ["docs/**/*.{md,txt}", "docs/a.txt", true],
  ["/repo/**", "/repo/src/a.ts", true],
  ["a(1).md", "a(1).md", true],
])("the glob %s against %s: %s", (glob, path, matches) => {
  expect(pathMatcher([glob])(path)).toBe(matches);
});

test("a protected path keeps each tool's newest result, also where a command names it", async () => {
  const steps = [
    on("old", "read", { path: "/r/docs/a.md" }),
    on("new", "read", { path: "/r/docs/a.md" }),
    on("edit", "edit", { file_path: "/r/docs/a.md" }),
    on("cat", "shell", { command: ["sh", "-c", "cat 'docs/b.md' | head"] }),
    on("other", "read", { path: "/r/a.md" }),
  ];
  expect(await whole(steps, { prune: { keepLast: 0, protectPaths: ["docs/*.md"] } })).toEqual(["new", "edit", "cat"]);
});

test("balanced keeps the newest reports, and a budget may still take them", async () => {
  const report = (id: string) => on(id, "Task", {}, "r".repeat(13_000));
  const steps = [on("rules", "Read", { file_path: "/r/CLAUDE.md" }), report("first"), report("second")];
  expect(await whole(steps, BALANCED)).toEqual(["rules", "second"]);
  expect(await whole(steps, { prune: { keepLast: 0 } })).toEqual(["rules"]);
  expect(await whole(steps, { ...BALANCED, budget: 250, tokenizer: "estimate" })).toEqual(["rules"]);
});

test("aggressive keeps short inputs for longer than results, unless moving inputs is asked for", async () => {
  const sizes = [200, 2000, 0, 0, 0];
  const steps = sizes.flatMap((size, id) => on(`c${id}`, "write", { body: `${id}`.repeat(size) }));
  const kept = async (policy: PolicyOptions) =>
    toJsonl(await compacted([user("go"), ...steps, say("Done.")], policy)).match(/0{200}|1{2000}/g)?.length ?? 0;
  expect(await kept({ preset: "aggressive" })).toBe(1);
  expect(await kept({ preset: "aggressive", pruneInputs: true })).toBe(0);
});

test.each([
  [
    `Exit code 2\nbuilding\n\u001b[31mTypeError: x is null\u001b[0m\n${BIG}`,
    " Failed with exit code 2: TypeError: x is null",
  ],
  [
    `Wall time: 1s\nProcess exited with code 1\nOutput:\nno rule for all\n${BIG}`,
    " Failed with exit code 1: no rule for all",
  ],
  [`Exit code 0\n0 errors\nerror: none\n${BIG}`, ""],
  [`<persisted-output>\nOutput too large (1MB). Full output saved to: /s/b.txt\n${BIG}`, " Full output: /s/b.txt"],
])("a stub keeps the first error line or the client's own file (%#)", async (output, remark) => {
  const [, , stub] = sketch(await compacted([user("go"), ...step("a", output), say("Done.")], BALANCED));
  expect(stub?.replace(/\d+ lines/, "10 lines")).toBe(`a: ${MOVED}${remark}`);
});

test.each([
  [
    "a UIMessage",
    (errorText: string) => [
      {
        role: "assistant",
        parts: [{ type: "tool-run", toolCallId: "a", input: {}, state: "output-error", errorText }],
      },
      { role: "assistant", parts: [{ type: "text", text: "Done." }] },
    ],
  ],
  [
    "Gemini",
    (error: string) => [
      { role: "model", parts: [{ functionCall: { name: "run", args: {} } }] },
      { role: "user", parts: [{ functionResponse: { name: "run", response: { error } } }] },
      { role: "model", parts: [{ text: "Done." }] },
    ],
  ],
])("so does a failure in %s", async (_, failing) => {
  const { output } = await once("compact", toJsonl(failing(`Error: boom\n${BIG}`)), {
    policy: { prune: { keepLast: 0 } },
  });
  expect(output).toContain('.txt] Failed: Error: boom"');
});

test("a path is protected where the format stores a whole call as its input", async () => {
  const round = (path: string) => [
    { from: "function_call", value: JSON.stringify({ name: "read", arguments: { path } }) },
    { from: "observation", value: `${path} holds ${BIG}` },
  ];
  const turns = [{ from: "human", value: "Go." }, ...round("a.py"), ...round("b.py"), { from: "gpt", value: "Done." }];
  const { output = "" } = await once("compact", toJsonl(turns), {
    policy: { prune: { keepLast: 0, protectPaths: ["a.py"] } },
  });
  expect(output.match(/\w\.py holds/g)).toEqual(["a.py holds"]);
});

test("an input that nests calls without end is compacted like any other", async () => {
  const input = { name: "a", arguments: `${'{"name":"a","arguments":'.repeat(20_000)}{}${"}".repeat(20_000)}` };
  const reply = { role: "assistant", content: [{ type: "tool_use", id: "a", name: "run", input }] };
  expect((await once("compact", toJsonl([user("go"), reply]))).report.status).toBe("ok");
});

test("without spills, stubs point nowhere and say so", async () => {
  const policy: PolicyOptions = { prune: { keepLast: 0 }, spills: false };
  const records = [user("go"), ...step("a", LONG), say("Done.")];
  expect(sketch(await compacted(records, policy))[2]).toBe("a: [ctxwin: 10 lines removed, no file kept]");
  expect((await once("compact", toJsonl(records), { policy })).spills).toEqual({});
});
