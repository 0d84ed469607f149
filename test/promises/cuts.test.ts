import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CORPUS, corpusFiles, scratch } from "../support/files.js";
import { run } from "../support/run.js";

// The corpus comes with a scorer that shares no code with ctxwin.
const SCORER = join(CORPUS, "../measure/score.mjs");
const PREFIX = "/home/dev/.claude/projects/-home-dev-code-my-project/large_tool_results/";
const isLong = (name: string) =>
  name.startsWith("claude-code/") && !name.includes("subagent") && statSync(join(CORPUS, name)).size > 300_000;

describe.skipIf(!existsSync(SCORER))("the long Claude Code sessions, by the independent scorer", () => {
  async function scored(name: string, policy: object) {
    const { score } = await import(SCORER);
    const to = join(scratch(), "out.jsonl");
    const report = await run("compact", join(CORPUS, name), { to, policy, pointerPrefix: PREFIX });
    return { report, before: score(join(CORPUS, name)), after: report.status === "ok" && score(to) };
  }

  test.each([
    { preset: "balanced", kept: 10, tokens: 45, bytes: 0 },
    { preset: "aggressive", kept: 3, tokens: 68, bytes: 74 },
    { preset: "aggressive", fold: true, kept: 3, tokens: 75, bytes: 75 },
  ])(
    "$preset, fold $fold, cuts over $tokens% of tokens, and reports that",
    async ({ preset, fold, kept, tokens, bytes }) => {
      const { cut } = await import(SCORER);
      const files = [];
      for (const name of corpusFiles().filter(isLong))
        files.push(await scored(name, { preset, fold, tokenizer: "o200k" }));
      const pairs = files.map(({ before, after }) => [before, after]);
      expect(cut(pairs, "tokens")).toBeGreaterThan(tokens);
      expect(cut(pairs, "bytes")).toBeGreaterThan(bytes);
      for (const { before, after } of files) {
        expect(after.prose.filter((text: string) => !text.startsWith("[ctxwin: "))).toEqual(before.prose);
        expect(after.results.slice(-kept)).toEqual(before.results.slice(-kept));
      }
      const reported = files.map(({ report }) => [report.before, report.after]);
      expect(Math.abs(cut(reported, "tokens") - cut(pairs, "tokens"))).toBeLessThan(3);
    },
  );

  test.each(corpusFiles().filter(isLong))("%s meets its budgets, or names the size that it can meet", async (name) => {
    const { report } = await scored(name, { preset: "none", tokenizer: "o200k" });
    for (const share of [0.5, 0.25, 0.1]) {
      const asked = Math.floor(report.before.tokens * share);
      const first = await scored(name, { budget: asked });
      const smallest = /can reach is (\d+)/.exec(first.report.findings.map(({ message }) => message).join())?.[1];
      const budget = smallest ? Number(smallest) : asked;
      const { after, report: met } = smallest ? await scored(name, { budget }) : first;
      expect(budget).toBeGreaterThanOrEqual(asked);
      expect(met.after.tokens).toBeLessThanOrEqual(budget);
      expect(after.tokens).toBeLessThanOrEqual(budget);
    }
  });
});
