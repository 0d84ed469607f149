import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { PolicyOptions } from "../../src/policy/options.js";
import { toJsonl } from "./files.js";
import { objectOf, parseRecords } from "./oracle.js";
import { keepsPromises, withInput } from "./promises.js";
import { type RunOptions, run } from "./run.js";

// Short ways to write Chat Completions messages, and to read them back as one line each.

export const user = (content: string) => ({ role: "user", content });
export const say = (content: string) => ({ role: "assistant", content });
export const result = (id: string, content: string) => ({ role: "tool", tool_call_id: id, content });
export const callOf = (id: string, name = "read", input = "{}") => ({
  id,
  type: "function",
  function: { name, arguments: input },
});
export const calls = (...list: ReturnType<typeof callOf>[]) => ({ role: "assistant", content: null, tool_calls: list });
export const step = (id: string, content: string, tool = "read", input = "{}") => [
  calls(callOf(id, tool, input)),
  result(id, content),
];

/** Ten lines and 100 characters, which is longer than a stub. */
export const LONG = "123456789\n".repeat(10);
export const MOVED = "[ctxwin: 10 lines moved to large_tool_results/HASH.txt]";
export const unhashed = (text: string) => text.replace(/\b[0-9a-f]{12}\./g, "HASH.");

export function sketch(records: readonly unknown[]): string[] {
  return records.map(objectOf).map(({ role, content, tool_call_id, tool_calls }) => {
    if (Array.isArray(tool_calls)) return `call ${tool_calls.map(({ id }) => id).join(" ")}`;
    return unhashed(`${tool_call_id ?? role}: ${content === LONG ? "LONG" : content}`);
  });
}

/** The records after a compaction that kept every promise. */
export async function compacted(records: readonly unknown[], policy: PolicyOptions): Promise<unknown[]> {
  return parseRecords((await keepsPromises(toJsonl(records), policy)).output ?? "");
}

/** One run, with its output and the spill files by name. */
export function once(command: "compact" | "repair", text: string, options: RunOptions = {}) {
  return withInput(text, async (input, folder) => {
    const to = join(folder, "out.jsonl");
    const report = await run(command, input, { to, ...options });
    const names = report.store ? readdirSync(report.store).filter((name) => /^[0-9a-f]{12}\./.test(name)) : [];
    const spills = Object.fromEntries(
      names.map((name) => [name, readFileSync(join(report.store ?? "", name), "latin1")]),
    );
    return { report, spills, output: report.status === "ok" ? readFileSync(to, "utf8") : "" };
  });
}
