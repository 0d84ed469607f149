import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { PolicyOptions } from "../../src/policy/options.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { checkOptions } from "../../src/policy/schema.js";
import type { FileReport } from "../../src/report/types.js";
import { scratch } from "./files.js";
import { faultsIn, parseRecords } from "./oracle.js";
import { PLACES } from "./places.js";
import { run } from "./run.js";
import { strayChange } from "./stray-change.js";

export const errorsOf = ({ findings }: FileReport) => findings.filter(({ severity }) => severity === "error");
const rulesOf = ({ findings }: FileReport) => findings.map(({ rule }) => rule);

/** Gives `work` a folder that holds `text` as in.jsonl, and removes it afterwards. */
export async function withInput<Result>(
  text: string | Buffer,
  work: (input: string, folder: string) => Promise<Result>,
) {
  const folder = scratch();
  writeFileSync(join(folder, "in.jsonl"), text);
  const result = await work(join(folder, "in.jsonl"), folder);
  rmSync(folder, { recursive: true });
  return result;
}

export async function restored(path: string, spillDir?: string): Promise<string> {
  const report = await run("restore", path, { to: `${path}.back`, spillDir });
  expect(report.error).toBeUndefined();
  return readFileSync(`${path}.back`, "utf8");
}

/** The report must come from a run with `detail`. */
export function expectOnlyEdits(text: string, output: string, { format, layout, detail }: FileReport): void {
  const strayUnder = (formats: string[]) => strayChange(text, output, formats, detail?.edits ?? []);
  // A dataset may mix formats, and its report names only one.
  const stray = strayUnder([format]);
  const isMixed = stray && layout === "conversations";
  expect(isMixed ? strayUnder(Object.keys(PLACES)) : stray, "a change that no edit names").toBeUndefined();
}

function expectHonest(report: FileReport, fresh: FileReport, text: string, output: string): void {
  expect(report.before.bytes).toBe(Buffer.byteLength(text));
  expect(report.after, "after, against a fresh count").toEqual({ ...fresh.before, bytes: Buffer.byteLength(output) });
  const saved = report.passes.reduce((sum, pass) => sum + pass.tokensSaved, 0);
  expect(saved, "the passes' savings").toBe(report.before.tokens - report.after.tokens);
}

/** Compacts `text` and checks the promises. The output is undefined where a budget is out of reach. */
export function keepsPromises(text: string, policy: PolicyOptions): Promise<{ report: FileReport; output?: string }> {
  return withInput(text, async (input, folder) => {
    const [first, again, second] = ["first", "again", "second"].map((name) => join(folder, `${name}.jsonl`)) as [
      string,
      string,
      string,
    ];
    const report = await run("compact", input, { to: first, policy, detail: true });
    expect(report.error).toBeUndefined();
    if (report.status === "invalid") {
      expect(new Set(errorsOf(report).map(({ rule }) => rule))).toEqual(new Set(["over-budget"]));
      expect(existsSync(first)).toBe(false);
      return { report };
    }
    const output = readFileSync(first, "utf8");
    const { tokenizer, model, messagesAt, groupBy, textCalls } = resolvePolicy(checkOptions(policy));
    const fresh = await run("validate", first, { policy: { tokenizer, model, messagesAt, groupBy, textCalls } });

    expect(
      fresh.findings.filter(({ rule }) => !rulesOf(report).includes(rule)),
      "new findings",
    ).toEqual([]);
    const faults = faultsIn(parseRecords(text));
    expect(
      faultsIn(parseRecords(output)).filter((fault) => !faults.includes(fault)),
      "new faults",
    ).toEqual([]);
    if (output !== text) expect((await restored(first)) === text, "restore is exact").toBe(true);
    // Where calls are text, no path tells them from prose. test/reading/text-calls.test.ts holds those to their input.
    if (!report.textCalls) expectOnlyEdits(text, output, report);
    expect(output.startsWith("\uFEFF"), "BOM").toBe(text.startsWith("\uFEFF"));
    if (text.includes("\r\n")) expect(output).not.toMatch(/(?<!\r)\n/);
    expectHonest(report, fresh, text, output);

    await run("compact", input, { to: again, policy });
    expect(readFileSync(again, "utf8") === output, "the same output again").toBe(true);
    const repeat = await run("compact", first, { to: second, policy });
    expect([repeat.status, repeat.passes], "a second run").toEqual(["ok", []]);
    expect(readFileSync(second, "utf8") === output, "a second run changes nothing").toBe(true);
    return { report, output };
  });
}
