import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { homeWithSessions } from "../agents/home.js";
import { BIN, cleanEnv } from "../support/cli.js";
import { fixture, scratch } from "../support/files.js";
import { blocks, read } from "./pages.js";

const GUIDE = "docs/guide.md";
/** Where the guide tells its reader to work. */
const FOLDER = "/tmp/tour";

/** Runs a line as a reader's shell would, with `ctxwin` on the PATH. */
function shell(line: string, cwd: string, env: Record<string, string> = {}) {
  const bin = scratch();
  symlinkSync(BIN, join(bin, "ctxwin"));
  const options = { cwd, env: cleanEnv({ ...env, PATH: bin + delimiter + process.env.PATH }) };
  const { status, stdout } = spawnSync("sh", ["-c", `exec 2>&1; ${line}`], options);
  return { status, output: stdout.toString() };
}

/** Undo records hold the folder's path and a random id, so their size differs between runs. */
const withoutDiskSizes = (text: string) =>
  text.replace(/^ {2}(?:Store|Disk) .*/gm, (row) => row.replace(/[\d.]+ K?B/, "SIZE"));

test("the guide's commands, run in order, print what it shows", () => {
  const cwd = scratch();
  cpSync(fixture(""), cwd, { recursive: true });
  const steps = blocks(GUIDE, "console").flatMap(({ code }) => code.split(/^\$ /m).slice(1));
  expect(steps.length).toBeGreaterThan(0);

  for (const step of steps) {
    const [command, ...lines] = step.split("\n");
    // A session's pointers cost tokens, so they have to be those that the reader gets.
    const prefix = /^ctxwin (?:compact|stats) session/.test(command)
      ? ` --pointer-prefix ${FOLDER}/large_tool_results/`
      : "";
    const { status, output } = shell(command + prefix, cwd);
    const printed = withoutDiskSizes(output.replaceAll(cwd, FOLDER).replace(/[\da-f]{8}-[\da-f-]{27}/g, "NEW-ID"));
    const [shown, rest] = withoutDiskSizes(lines.join("\n")).split(/^…\n/m);
    expect.soft(rest === undefined ? printed : printed.slice(0, shown.length), command).toBe(shown);
    expect.soft(status, command).toBe(shown.includes("invalid") ? 1 : 0);
  }

  const stub = /^\[ctxwin: .*/m.exec(read(GUIDE))?.[0];
  expect(shell(`grep -qF '${stub}' *.jsonl`, cwd).status, "a fork holds the stub that is shown").toBe(0);
  expect(readFileSync(join(cwd, "session.jsonl"), "utf8")).toBe(readFileSync(fixture("session.jsonl"), "utf8"));
});

const shellLines = (page: string) => blocks(page, "sh").flatMap(({ code }) => code.trimEnd().split("\n"));

test.each(["README.md", GUIDE])("the commands that %s gives for the reader's own project succeed", (page) => {
  const { dir, home } = homeWithSessions();
  symlinkSync(fixture(""), dir.path("fixtures"));
  const commands = shellLines(page).filter((line) => line.startsWith("ctxwin "));
  expect(commands.length).toBeGreaterThan(0);
  for (const command of commands) expect(shell(command, dir.cwd, home.env), command).toMatchObject({ status: 0 });
});

test.each(["README.md", GUIDE])(
  "%s sets up the plugin with the commands that the real client is tested with",
  (page) => {
    const commands = read(page).match(/(?:npm install -g|claude plugin install) [^`\n]+/g) ?? [];
    expect(commands).toHaveLength(2);
    for (const command of commands) expect(read("docs/plugins.md")).toContain(command);
  },
);
