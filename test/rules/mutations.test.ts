import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { conversations, runs } from "../support/conversation.js";
import { DIALECTS } from "../support/dialects.js";
import { fixture, toJsonl } from "../support/files.js";
import { fixtureNames, formatOfFixture } from "../support/fixtures.js";
import { faultsIn, parseRecords } from "../support/oracle.js";
import { errorsOf, restored, withInput } from "../support/promises.js";
import { render } from "../support/render.js";
import { run } from "../support/run.js";

const mutation = fc.record({
  kind: fc.constantFrom("drop", "duplicate", "swap", "tear"),
  at: fc.nat(999),
  other: fc.nat(999),
});
type Mutation = typeof mutation extends fc.Arbitrary<infer Value> ? Value : never;

function mutate(lines: string[], { kind, at, other }: Mutation): string[] {
  const [index, second] = [at % lines.length, other % lines.length];
  const line = lines[index] ?? "";
  if (kind === "drop") return lines.length > 3 ? lines.toSpliced(index, 1) : lines;
  if (kind === "duplicate") return lines.toSpliced(second, 0, line);
  if (kind === "swap") return lines.with(index, lines[second] ?? "").with(second, line);
  return lines.with(index, line.slice(0, 1 + (other % Math.max(1, line.length - 1))).toWellFormed());
}

function whole(line: string): unknown[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}

test.each(FORMAT_NAMES)("%s: damage is found, repaired and restored", async (from) => {
  const damage = fc.array(mutation, { minLength: 1, maxLength: 3 });
  // In training data, repair adds no turn that a model would learn. So a row may not alternate, and gets an ending here.
  const rules = { "pending-call": "error", "turn-order": "off" } as const;
  const ending = from === "sharegpt" ? ['{"from":"human","value":"Go on."}', '{"from":"gpt","value":"Done."}'] : [];
  const fixtures = fixtureNames().filter((name) => formatOfFixture(name) === from);
  const transcripts = fc.oneof(
    conversations.map((entries) => toJsonl(render(from, entries))),
    fc.constantFrom(...fixtures).map((name) => readFileSync(fixture(name), "utf8")),
  );
  const property = fc.asyncProperty(transcripts, damage, async (valid, mutations) => {
    const lines = mutations.reduce(mutate, valid.trimEnd().split("\n")).concat(ending);
    const records = lines.flatMap(whole);
    fc.pre(records.length > 0);
    const text = `${lines.join("\n")}\n`;
    // File order does not say what is sent where records have parent ids, or a later one undoes them.
    // ATIF lets a call go without a result.
    const inFileOrder =
      (from in DIALECTS && from !== "atif") || (from === "codex" && !/"(?:compacted|thread_rolled_back)"/.test(valid));

    await withInput(text, async (input, folder) => {
      const { findings, error } = await run("validate", input, { from, policy: { rules } });
      expect(error).toBeUndefined();
      const torn = lines.flatMap((line, index) => (whole(line).length === 0 ? [index + 1] : []));
      expect(findings.filter(({ rule }) => rule === "invalid-json").map(({ line }) => line)).toEqual(torn);
      const named = findings.map(({ callId }) => String(callId));
      for (const fault of inFileOrder ? faultsIn(records) : []) expect(named, fault).toContain(fault.split(" ")[1]);

      const to = join(folder, "repaired.jsonl");
      const report = await run("repair", input, { to, from, policy: { rules } });
      expect([report.error, errorsOf(report), report.status]).toEqual([undefined, [], "ok"]);
      const output = readFileSync(to, "utf8");
      if (output !== "") expect((await run("validate", to, { from, policy: { rules } })).findings).toEqual([]);
      if (inFileOrder) expect(faultsIn(parseRecords(output))).toEqual([]);
      if (output !== text) expect(await restored(to)).toBe(text);
    });
  });
  await fc.assert(property, runs(30));
});
