import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { expect, test } from "vitest";
import type { PolicyOptions } from "../src/policy/options.js";
import { FORMAT_NAMES } from "../src/reading/formats.js";
import { fixture, scratch } from "./support/files.js";
import { errorsOf, expectOnlyEdits, restored } from "./support/promises.js";
import { run } from "./support/run.js";

// A case is a folder with input.jsonl (or .json) and options.json. `vitest run test/cases -u` writes expected.jsonl,
// the output, and expected.txt: the passes that ran and the files that were spilled.

interface Options {
  /** What the reader should see in the output. */
  about: string;
  /** The format that must be detected. */
  format: string;
  command?: "compact" | "repair";
  /** No preset applies, so only the passes named here run. */
  policy?: PolicyOptions;
  /** Where the output goes, if not beside the input. */
  outputFolder?: string;
  /** A store among the case's files, for an input that has pointers. */
  spillDir?: string;
}

const CASES = fixture("cases");
const STORE = "large_tool_results";
const read = (path: string) => readFileSync(path, "utf8");

const cases = readdirSync(CASES, { recursive: true, encoding: "utf8" })
  .filter((path) => basename(path).startsWith("input."))
  .sort()
  .map((path): [name: string, extension: string, options: Options] => [
    dirname(path),
    extname(path),
    JSON.parse(read(join(CASES, dirname(path), "options.json"))),
  ]);

function spillsIn(store: string): string[] {
  const names = existsSync(store) ? readdirSync(store).filter((name) => extname(name) !== "") : [];
  return names.sort().map((name) => {
    const bytes = readFileSync(join(store, name));
    return `\n==> ${name} <==\n${bytes.toString(name.endsWith(".txt") ? "utf8" : "base64")}\n`;
  });
}

test.each(cases)("%s", async (name, extension, { format, command = "compact", policy, ...folders }) => {
  const folder = scratch();
  cpSync(join(CASES, name), folder, { recursive: true });
  const destination = join(folder, folders.outputFolder ?? "");
  const spillDir = join(folder, folders.spillDir ?? STORE);
  mkdirSync(destination, { recursive: true });
  const input = join(folder, `input${extension}`);
  const [output, second] = [join(destination, `output${extension}`), join(destination, `second${extension}`)];
  const settings = {
    policy: { preset: "none", ...policy } as const,
    spillDir,
    // A session's pointers are absolute otherwise, and would differ from run to run.
    pointerPrefix: folders.spillDir ? undefined : `${STORE}/`,
  };

  const report = await run(command, input, { ...settings, to: output, detail: true });
  expect(report).toMatchObject({ status: "ok", format });
  expect(read(output), "a case must change something").not.toBe(read(input));
  await expect(read(output)).toMatchFileSnapshot(join(CASES, name, `expected${extension}`));
  const passes = report.passes.map((pass) => `${pass.name}: ${pass.edits}\n`).sort();
  const account = [...passes, ...spillsIn(spillDir)].join("");
  await expect(account).toMatchFileSnapshot(join(CASES, name, "expected.txt"));
  // Repair reports fixes, not edits.
  if (command === "compact") expectOnlyEdits(read(input), read(output), report);

  const repeat = await run(command, output, { ...settings, to: second });
  expect([repeat.status, repeat.passes, errorsOf(repeat)], "a second run").toEqual(["ok", [], []]);
  expect(read(second), "a second run").toBe(read(output));
  expect(await restored(output, spillDir), "restore").toBe(read(input));
});

test.each(FORMAT_NAMES)("%s has a case", (name) => {
  expect(cases.map(([, , { format }]) => format)).toContain(name);
});
