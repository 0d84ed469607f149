import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { type Entry, toolLoop } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { idsOf, parseRecords } from "../support/oracle.js";
import { keepsPromises, withInput } from "../support/promises.js";
import { render } from "../support/render.js";
import { run } from "../support/run.js";
import { callOf, calls, compacted, LONG, once, result, say, sketch, step, user } from "../support/sketch.js";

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

const reads = (count: number) => Array.from({ length: count }, (_, at) => read(`c${at}`, `${at}.ts`)).flat();

test("a note stands for twenty calls at most", async () => {
  const { output } = await once("compact", toJsonl([user("go"), ...reads(26), say("Done.")]), { policy: FOLD });
  expect(output.match(/\d+(?= earlier tool calls)/g)).toEqual(["20", "5"]);
});

test("a note names eight targets of a tool, and beyond those each one that failed", async () => {
  const failed = step("bad", `Error: no such file\n${BIG}`, "read", '{"path":"gone.ts"}');
  const records = [user("go"), ...reads(10), ...failed, ...step("last", "ok"), say("Done.")];
  expect(sketch(await compacted(records, FOLD))[1]).toBe(
    note(
      "11 earlier tool calls",
      "read on 0.ts, 1.ts, 2.ts, 3.ts, 4.ts, 5.ts, 6.ts, 7.ts, gone.ts (failed) and 2 more",
    ),
  );
});

test("reasoning that is sent back with calls stays while one of them does", async () => {
  const reply = { ...calls(callOf("a"), callOf("b", "ask_user")), reasoning_content: "Ask as well." };
  const records = [user("go"), reply, result("a", BIG), result("b", "Yes."), ...step("c", "ok")];
  const output = await compacted(records, { fold: true, prune: { keepLast: 1, minChars: 1000 }, reasoning: "drop" });
  expect(output[1]).toEqual({ ...reply, tool_calls: [callOf("b", "ask_user")] });
});

test("the image of a folded result is stored, and the note's file names it", async () => {
  const shot: Entry = { kind: "reply", calls: [{ id: "shot", tool: "browse", input: {}, output: BIG, image: true }] };
  const text = toJsonl(render("anthropic", toolLoop(1).toSpliced(1, 0, shot)));
  const { spills } = await once("compact", text, { policy: FOLD });
  const [image, rounds] = [".png", ".txt"].map((end) => Object.keys(spills).find((name) => name.endsWith(end)));
  expect(spills[rounds]).toContain(image ?? "an image file");
});
