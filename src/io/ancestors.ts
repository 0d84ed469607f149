import { existsSync, readFileSync } from "node:fs";
import { runTool } from "./system-tools.js";

/** How many ancestors to list: enough for a shell, `npx`, and the shell that `npx` starts. */
const GENERATIONS = 5;

function parentOf(pid: number): number {
  const status = `/proc/${pid}/status`;
  if (existsSync(status)) return Number(/^PPid:\s*(\d+)/m.exec(readFileSync(status, "latin1"))?.[1]);
  return Number(runTool("ps", ["-o", "ppid=", "-p", String(pid)])?.output);
}

/** The ids of the processes that started this one, nearest first. */
export function ancestorPids(): number[] {
  const pids: number[] = [];
  for (let pid = process.ppid; pid > 0 && pids.length < GENERATIONS; pid = parentOf(pid)) pids.push(pid);
  return pids;
}
