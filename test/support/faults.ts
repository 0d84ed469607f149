import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { homedir } from "node:os";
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
  /** Refuses to rename an open file, or over one. */
  windows?: boolean;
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
  const calls: string[] = JSON.parse(output[3] || "[]");
  return { status, signal, stdout, stderr, calls };
}

/** Runs a bash script in which `ctxwin` is the built command. */
export function shell(dir: Workdir, script: string) {
  const prelude = 'ctxwin() { "$NODE" --max-old-space-size=96 "$BIN" "$@"; }';
  const env = cleanEnv({ NODE: process.execPath, BIN });
  return spawnSync("bash", ["--norc", "-c", `${prelude}\n${script}`], { cwd: dir.cwd, env, encoding: "utf8" });
}

export const isRoot = process.geteuid?.() === 0;

/** Runs `work` in this process as a user whom permissions bind. Anyone but root is one already. */
export async function asUser<Value>(uid: number, work: () => Value | Promise<Value>): Promise<Value> {
  if (!isRoot) return work();
  chmodSync(homedir(), 0o755);
  // The clone may lie in a folder that only root can enter.
  const cwd = process.cwd();
  process.chdir(homedir());
  process.seteuid?.(uid);
  try {
    return await work();
  } finally {
    process.seteuid?.(0);
    process.chdir(cwd);
  }
}
