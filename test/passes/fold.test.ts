import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { idsOf, parseRecords } from "../support/oracle.js";
import { keepsPromises, withInput } from "../support/promises.js";
import { render } from "../support/render.js";
import { run } from "../support/run.js";
import { compacted, LONG, once, say, sketch, step, user } from "../support/sketch.js";

const FOLD = { fold: true, prune: { keepLast: 1 } };
const BIG = LONG.repeat(5);
const read = (id: string, path: string) => step(id, BIG, "read", JSON.stringify({ path }));
const note = (calls: string, uses: string) =>
  `user: [ctxwin: ${calls} with output moved to large_tool_results/HASH.txt. They used ${uses}]`;

test.each(FORMAT_NAMES)("%s: old rounds go to one file, in full", async (format) => {
  const text = toJsonl(render(format, toolLoop(5)));
  const { output = "" } = await keepsPromises(text, FOLD);
  expect(idsOf(parseRecords(output), "call")).toHaveLength(1);
  const [spill, ...others] = Object.values((await once("compact", text, { policy: FOLD })).spills);
  expect(others).toEqual([]);
  for (const id of ["c0", "c3"]) {
    expect(spill).toContain(`${id} input `.repeat(30));
    expect(spill).toContain(`${id} output\n`.repeat(60));
  }
});

test("a note names the tools and their targets, prose stays, and a prompt ends a run", async () => {
  const records = [
    ...[user("go"), ...read("a", "/home/me/app/src/a.ts"), say("Next."), ...read("b", "b.ts")],
    ...[...step("c", BIG, "shell", '{"command":"npm  test\\n"}'), say("Done."), user("more")],
    ...[...read("d", "d.ts"), ...read("f", "d.ts"), ...step("e", "ok"), say("Done.")],
  ];
  expect(sketch(await compacted(records, FOLD))).toEqual([
    ...["user: go", "assistant: Next.", note("3 earlier tool calls", "read on …/src/a.ts, b.ts; shell on npm test")],
    ...["assistant: Done.", "user: more", note("2 earlier tool calls", "read on d.ts")],
    ...["call e", "e: ok", "assistant: Done."],
  ]);
});

test("what is protected stays, and so does a run that is shorter than its note", async () => {
  const records = [user("go"), ...read("a", "PLAN.md"), ...step("b", "ok"), ...step("c", "ok"), say("Done.")];
  expect(await compacted(records, { fold: true, prune: { keepLast: 1, protectPaths: ["PLAN.md"] } })).toEqual(records);
});

test("a note's pointer follows the output to another folder, and is missed when its file is gone", () =>
  withInput(toJsonl(render("openai-chat", toolLoop(3))), async (input, folder) => {
    await run("compact", input, { to: "in-place", policy: FOLD });
    const to = join(folder, "other/out.jsonl");
    mkdirSync(join(folder, "other"));
    await run("compact", input, { to, policy: FOLD, spillDir: join(folder, "kept") });
    const pointer = /moved to (\.\.\/kept\/\w+\.txt)/.exec(readFileSync(to, "utf8"))?.[1] ?? "";
    expect(readFileSync(join(folder, "other", pointer), "utf8")).toContain("c0 output");

    rmSync(join(folder, "large_tool_results"), { recursive: true });
    expect((await run("validate", input)).findings).toMatchObject([{ rule: "missing-spill" }]);
  }));
