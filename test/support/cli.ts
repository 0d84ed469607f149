import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Report } from "../../src/report/types.js";
import { ROOT } from "./files.js";

export const BIN = join(ROOT, "bin/ctxwin.js");

export interface CliOptions {
  cwd: string;
  input?: string | Buffer;
  env?: Record<string, string>;
}

export const cleanEnv = (extra: Record<string, string> = {}) => ({
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  ...extra,
});

/** Runs the built command. */
export function ctxwin(args: readonly string[], { cwd, input = "", env }: CliOptions) {
  const result = spawnSync(process.execPath, [BIN, ...args], { cwd, input, env: cleanEnv(env), maxBuffer: 2 ** 30 });
  return {
    status: result.status,
    bytes: result.stdout,
    stdout: result.stdout.toString(),
    stderr: result.stderr.toString(),
  };
}

/** Runs a command whose report goes to stdout, and parses the report. */
export function reportOf(args: readonly string[], options: CliOptions) {
  const { status, stdout, stderr } = ctxwin([...args, "--json"], options);
  if (stdout === "") throw new Error(`no report (exit ${status}): ${stderr}`);
  const report: Report = JSON.parse(stdout);
  return { status, stderr, report, file: report.files[0] };
}
