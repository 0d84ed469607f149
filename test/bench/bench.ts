// usage: npm run bench -- [FILE] [--megabytes 100] [--runs 5] [--only large|dataset|small|batch|growth] [--budget TOKENS]
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { BIN } from "../support/cli.js";
import { jqCopy, jqScript, parseOnly, pythonScript } from "./baselines.js";
import { generateDataset } from "./dataset.js";
import { generateSession } from "./generate.js";
import { type Case, measure } from "./measure.js";
import { SHAPES } from "./shapes.js";

const SMALL_BYTES = 80_000;
const BATCH_FILES = 1000;
const BATCH_FILE_BYTES = [SMALL_BYTES, 400_000];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    megabytes: { type: "string", default: "100" },
    runs: { type: "string", default: "5" },
    only: { type: "string" },
    budget: { type: "string" },
  },
});
const folder = mkdtempSync(join(tmpdir(), "ctxwin-bench-"));
const node = (name: string, ...args: string[]): Case => ({ name, command: [process.execPath, ...args] });

/** The first case is the baseline of the ratios. */
function compare(title: string, cases: Case[], runs = Number(values.runs)): void {
  console.log(`\n${title}, median of ${runs}`);
  const results = measure(cases, runs, join(folder, "run"));
  for (const { name, seconds, peakMegabytes } of results) {
    const cells = [
      `${seconds.toFixed(3)} s`,
      `${(seconds / results[0].seconds).toFixed(2)} x`,
      peakMegabytes ? `${peakMegabytes.toFixed(0)} MB` : "",
    ];
    console.log(`  ${name.padEnd(42)}${cells.map((cell) => cell.padStart(11)).join("")}`);
  }
}

/** A FILE on the command line replaces the generated input of the part that `--only` names, or else the session. */
function inputOf(part: string, generate: (path: string, bytes: number) => void): string {
  if (positionals[0] && part === (values.only ?? "large")) return resolve(process.env.INIT_CWD ?? ".", positionals[0]);
  const file = join(folder, `${part}.jsonl`);
  generate(file, Number(values.megabytes) * 1e6);
  return file;
}

function large(): void {
  const file = inputOf("large", generateSession);
  compare(`One session of ${(statSync(file).size / 1e6).toFixed(0)} MB`, [
    parseOnly(file),
    node("validate", BIN, "validate", file),
    node("compact -o", BIN, "compact", file, "-o", "out.jsonl"),
    { ...node("compact in a pipe", BIN, "compact"), piped: file },
    ...(values.budget
      ? [node("compact --budget", BIN, "compact", file, "-o", "out.jsonl", "--budget", values.budget)]
      : []),
    ...jqCopy(file),
  ]);
}

function dataset(): void {
  const file = inputOf("dataset", generateDataset);
  const commands = {
    validate: "validate",
    "compact --keep-last 3 --discard": "compact -o out.jsonl --keep-last 3 --discard",
    "compact --keep-last 3": "compact -o out.jsonl --keep-last 3",
    "compact --budget 3k": "compact -o out.jsonl --budget 3k --discard --rejects rejects.jsonl",
  };
  const cases = Object.entries(commands).flatMap(([name, command]) => [
    node(name, BIN, ...command.split(" "), file),
    node(`${name} --jobs 1`, BIN, ...command.split(" "), file, "--jobs", "1"),
  ]);
  const baselines = [...pythonScript(file), parseOnly(file), ...jqScript(file)];
  compare(`One dataset of ${(statSync(file).size / 1e6).toFixed(0)} MB`, [...baselines, ...cases]);
}

function small(): void {
  const file = join(folder, "small.jsonl");
  generateSession(file, SMALL_BYTES);
  const cases = [node("node -e 0", "-e", "0"), node("compact -o", BIN, "compact", file, "-o", "out.jsonl")];
  compare(`One session of ${(statSync(file).size / 1e3).toFixed(0)} KB`, cases, Number(values.runs) * 8 + 1);
}

function batchOf(bytes: number): void {
  const logs = join(folder, `logs-${bytes}`);
  mkdirSync(logs);
  for (let seed = 0; seed < BATCH_FILES; seed++) generateSession(join(logs, `${seed}.jsonl`), bytes, seed);
  const cases = ["2", "1"].map((jobs) =>
    node(`compact --jobs ${jobs}`, BIN, "compact", logs, "--out-dir", "out", "--jobs", jobs),
  );
  compare(`${BATCH_FILES} sessions of ${(statSync(join(logs, "0.jsonl")).size / 1e3).toFixed(0)} KB`, cases);
}

function batch(): void {
  for (const bytes of BATCH_FILE_BYTES) batchOf(bytes);
}

function growth(): void {
  for (const { name, size, text } of SHAPES) {
    const cases = [size, 10 * size].map((count) => {
      const file = join(folder, `${count}.json`);
      writeFileSync(file, text(count));
      return node(`compact at ${count}`, BIN, "compact", file, "-o", "out.json", "--preset", "aggressive");
    });
    compare(`Growth with ${name}`, cases);
  }
}

try {
  console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
  for (const part of [large, dataset, small, batch, growth]) if ((values.only ?? part.name) === part.name) part();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
