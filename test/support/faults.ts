import { spawnSync } from "node:child_process";
import { BIN, cleanEnv } from "./cli.js";
import { type Args, argsOf, type Workdir } from "./workdir.js";

/** What preload.mjs is to do. */
export interface Plan {
  /** The writing file system call, counted from 1, before which the signal, error, append or rival run happens. */
  at?: number;
  signal?: NodeJS.Signals;
  error?: "ENOSPC";
  appendTo?: string;
  text?: string;
  /** The arguments of a second run. */
  rival?: readonly string[];
  /** A folder in which nothing can be created. */
  readOnly?: string;
  /** Makes the standard streams pass for a terminal of this width. */
  columns?: number;
}

const PRELOAD = new URL("preload.mjs", import.meta.url).href;

export function runWith(
  dir: Workdir,
  args: Args,
  plan: Plan,
  extra: { input?: string; env?: Record<string, string> } = {},
) {
  const nodeFlags = ["--max-old-space-size=96", "--import", PRELOAD];
  const { status, signal, stdout, stderr, output } = spawnSync(process.execPath, [...nodeFlags, BIN, ...argsOf(args)], {
    cwd: dir.cwd,
    input: extra.input ?? "",
    env: cleanEnv({ ...extra.env, PRELOAD_PLAN: JSON.stringify(plan) }),
    stdio: ["pipe", "pipe", "pipe", "pipe"],
    encoding: "utf8",
  });
  const seen: { calls: string[]; peakMiB?: number } = JSON.parse(output[3] || '{"calls":[]}');
  return { status, signal, stdout, stderr, ...seen };
}

/** Runs a bash script in which `ctxwin` is the built command. */
export function shell(dir: Workdir, script: string) {
  const prelude = 'ctxwin() { "$NODE" --max-old-space-size=96 "$BIN" "$@"; }';
  const env = cleanEnv({ NODE: process.execPath, BIN });
  return spawnSync("bash", ["--norc", "-c", `${prelude}\n${script}`], { cwd: dir.cwd, env, encoding: "utf8" });
}
