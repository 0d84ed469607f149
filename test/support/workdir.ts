import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { type CliOptions, ctxwin, reportOf } from "./cli.js";
import { fixture, scratch, toJsonl } from "./files.js";

export const STORE = "large_tool_results";
export const fixtureText = (name: string) => readFileSync(fixture(name), "utf8");
/** The default policy prunes five of its results. */
export const CHAT = fixtureText("formats/openai-chat.jsonl");
export const PROMPT = { role: "user", content: "Go on." };
export const ORPHAN = { role: "tool", tool_call_id: "lost", content: "no call" };

/** A call and its result. */
export const exchange = (id: string, content: string, name = "read", args = "{}") => [
  { role: "assistant", content: null, tool_calls: [{ id, type: "function", function: { name, arguments: args } }] },
  { role: "tool", tool_call_id: id, content },
];

export const chatOf = (...exchanges: object[][]) =>
  toJsonl([PROMPT, ...exchanges.flat(), { role: "assistant", content: "Done." }]);

type Extra = Omit<CliOptions, "cwd">;
/** A string is split at its spaces. */
export type Args = string | readonly string[];
export const argsOf = (args: Args) => (typeof args === "string" ? args.split(" ") : args);

/** A scratch folder with files in it, and the command run there. */
export class Workdir {
  readonly cwd = scratch();

  constructor(files: Record<string, string | Buffer> = {}) {
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name: string) {
    return join(this.cwd, name);
  }

  write(name: string, content: string | Buffer) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  mode(name: string) {
    return statSync(this.path(name)).mode & 0o777;
  }

  /** Everything below a folder, folders included. */
  list(folder = ".") {
    return readdirSync(this.path(folder), { recursive: true, encoding: "utf8" }).sort();
  }

  files(folder = ".") {
    return this.list(folder).filter((name) => statSync(this.path(join(folder, name))).isFile());
  }

  snapshot() {
    const files = new Set(this.files());
    return Object.fromEntries(this.list().map((name) => [name, files.has(name) ? this.read(name) : null]));
  }

  bytes() {
    return this.files().reduce((sum, name) => sum + statSync(this.path(name)).size, 0);
  }

  age(name: string, days: number) {
    const time = new Date(Date.now() - days * 86_400_000);
    utimesSync(this.path(name), time, time);
  }

  run(args: Args, extra: Extra = {}) {
    return ctxwin(argsOf(args), { cwd: this.cwd, ...extra });
  }

  /** Runs a command that has to succeed. */
  ok(args: Args, extra: Extra = {}) {
    const result = this.run(args, extra);
    expect(result.status, result.stderr).toBe(0);
    return result;
  }

  report(args: Args, extra: Extra = {}) {
    return reportOf(argsOf(args), { cwd: this.cwd, ...extra });
  }

  /** Runs a command that has to exit 2 with one line of explanation, and change nothing. */
  refuses(args: Args, message: string | RegExp, extra: Extra = {}) {
    const before = this.snapshot();
    const { status, stdout, stderr } = this.run(args, extra);
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^ctxwin: [^\n]+\n$/);
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(this.snapshot()).toEqual(before);
  }
}
