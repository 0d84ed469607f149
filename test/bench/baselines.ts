import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Case } from "./measure.js";

// What ctxwin is compared with. A program that is not installed gives no case.

const script = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export const parseOnly = (file: string): Case => ({
  name: "parse only",
  command: [process.execPath, script("parse-only.mjs"), file],
});

export function pythonScript(file: string): Case[] {
  // The interpreter is run directly, since a version manager's wrapper would add its own start-up.
  const python = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
  if (python.status !== 0) return [];
  return [{ name: "Python script", command: [python.stdout.trim(), script("plain-script.py"), file, "out.jsonl"] }];
}

const jq = (name: string, ...args: string[]): Case[] =>
  spawnSync("jq", ["--version"]).status === 0 ? [{ name, command: ["jq", "-c", ...args] }] : [];

export const jqCopy = (file: string): Case[] => jq("jq -c .", ".", file);

export const jqScript = (file: string): Case[] => jq("jq script", "-f", script("plain-script.jq"), file);
