import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { partsOf } from "../../src/transcript/outline.js";
import { contextOf } from "../agents/context.js";
import { reportOf } from "../support/cli.js";
import { copyInto, scratch } from "../support/files.js";
import { type Resumed, resume } from "./resume.js";
import { allSessions, injectedContext, problemsOf, stableHistory, withUsageRaised } from "./sessions.js";

/** The calls that ctxwin takes to be in the context. Gemini CLI stores an id behind its tool's name. */
async function callsInContext(path: string) {
  return partsOf(await contextOf(path), "call").map(({ id, tool }) => id?.replace(`${tool}__`, ""));
}

/** The harness sends this prompt on each resume. */
const promptsToContinue = (resumed: Resumed) => stableHistory(resumed).split(/"continue(?:\\n)?"/).length - 1;

describe.each(allSessions())("$client resumes a fork of $name", ({ path, client, parents }) => {
  let cwd: string;
  let session: string;
  let original: Resumed;

  beforeAll(async () => {
    cwd = scratch();
    for (const parent of parents) copyInto(cwd, parent);
    session = copyInto(cwd, path);
    original = await resume(client, session, { parents });
  });

  async function forked(command: string, input: string, flags: string[]) {
    const { status, stderr, file } = reportOf([command, input, "--fork", ...flags], { cwd });
    expect(status, stderr).toBe(0);
    // OpenCode skips the ids that it has, which shows only where the original is there.
    const resumed = await resume(client, file.output, { parents: client === "opencode" ? [input] : [] });
    expect(problemsOf(resumed).filter((problem) => !problemsOf(original).includes(problem))).toEqual([]);
    return { file, resumed };
  }
  const compacted = (...flags: string[]) => forked("compact", session, flags);

  test.each([[["--keep-last", "2", "--min-chars", "500"]], [["--preset", "aggressive"]]])(
    "with the same calls and a smaller history after %j",
    async (flags) => {
      const { file, resumed } = await compacted(...flags);
      expect(resumed.callIds).toEqual(original.callIds);
      if (file.passes.some(({ name }) => name === "prune"))
        expect(resumed.historyBytes).toBeLessThan(original.historyBytes);
    },
  );

  test("with the same history after slimming", async () => {
    const { resumed } = await compacted("--preset", "none", "--slim", "--slim-history");
    expect(stableHistory(resumed)).toBe(stableHistory(original));
  });

  test.each([
    [["--max-messages", "7"]],
    [["--keep-last", "2", "--prune-mode", "remove"]],
    [["--preset", "aggressive", "--fold"]],
  ])("with exactly the calls that stay, and its injected context, after %j", async (flags) => {
    const { file, resumed } = await compacted(...flags);
    const kept = new Set(await callsInContext(file.output));
    expect(resumed.callIds.filter((id) => !kept.has(id))).toEqual([]);
    expect(original.callIds.filter((id) => kept.has(id) && !resumed.callIds.includes(id))).toEqual([]);
    const history = stableHistory(resumed);
    const notes = (text: string) => text.match(/\[ctxwin: \d+ earlier tool call/g) ?? [];
    expect(notes(history)).toEqual(notes(readFileSync(file.output, "utf8")));
    expect(injectedContext(original).filter((text) => !history.includes(JSON.stringify(text).slice(1, -1)))).toEqual(
      [],
    );
  });

  test("without summarising, though its usage was raised to 990,000", async () => {
    const { resumed } = await forked("compact", withUsageRaised(session, cwd), []);
    expect(resumed.requests).toBe(1);
    expect(resumed.callIds).toEqual(original.callIds);
  });

  test("again once it has grown, whether compacted further or restored", async ({ skip }) => {
    const { file, resumed } = await compacted("--keep-last", "2");
    if (file.passes.length === 0) return skip("nothing is cut, so there is no fork");
    if (!resumed.grown) return skip("the client does not append to this file");
    writeFileSync(file.output, resumed.grown);
    const again = await forked("compact", file.output, ["--preset", "aggressive"]);
    expect(again.resumed.callIds).toEqual(original.callIds);

    expect(reportOf(["restore", file.output, "--in-place"], { cwd }).status).toBe(0);
    const restored = await resume(client, file.output, { parents });
    expect(problemsOf(restored).filter((problem) => !problemsOf(original).includes(problem))).toEqual([]);
    expect(restored.callIds).toEqual(original.callIds);
    expect(promptsToContinue(restored)).toBe(promptsToContinue(original) + 1);
    expect(stableHistory(restored)).not.toContain("[ctxwin: ");
  });
});
