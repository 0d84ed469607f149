import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Case {
  name: string;
  command: string[];
  /** A file to send through a pipe. */
  piped?: string;
}

export interface Measured {
  name: string;
  seconds: number;
  peakMegabytes: number | undefined;
}

const PRELOAD = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));
const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Each run starts in an empty folder, with a bare environment, so that no setting slows the baseline. */
function runOnce({ name, command, piped }: Case, cwd: string) {
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd);
  // Otherwise the kernel finishes the last run's writes on a core that this run may need.
  spawnSync("sync");
  const [program, ...args] = piped ? ["sh", "-c", 'cat "$0" | "$@"', piped, ...command] : command;
  const stdout = openSync(join(cwd, "stdout"), "w");
  const start = performance.now();
  const result = spawnSync(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
    stdio: ["ignore", stdout, "pipe", "pipe"],
  });
  const seconds = (performance.now() - start) / 1000;
  closeSync(stdout);
  if (result.status !== 0) throw new Error(`${name} failed: ${result.error ?? result.stderr}`);
  return { seconds, kilobytes: Number(result.output[3]) };
}

/** Median times of whole processes. The cases take turns, so that load affects all alike. Memory takes one more run. */
export function measure(cases: readonly Case[], runs: number, cwd: string): Measured[] {
  const rounds = Array.from({ length: runs }, () => cases.map((each) => runOnce(each, cwd).seconds));
  return cases.map((each, index) => {
    const [program, ...args] = each.command;
    const preloaded = { ...each, command: [program, "--require", PRELOAD, ...args] };
    const peakMegabytes = program === process.execPath ? runOnce(preloaded, cwd).kilobytes / 1024 : undefined;
    return { name: each.name, seconds: median(rounds.map((round) => round[index])), peakMegabytes };
  });
}
