import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { buildProgram } from "../../src/cli/program.js";
import { shell } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { CHAT, fixtureText, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

function helpOf(name: string, flag: string) {
  const program = buildProgram(() => {});
  const written: string[] = [];
  for (const command of program.commands) command.configureOutput({ writeOut: (text) => written.push(text) });
  expect(() => program.parse([name, flag], { from: "user" })).toThrow(expect.objectContaining({ exitCode: 0 }));
  return written.join("");
}

test("--version is the package's", () => {
  expect(new Workdir().ok("--version").stdout).toBe(`${manifest.version}\n`);
});

test("no command is a usage failure that lists the commands", () => {
  const { status, stderr } = new Workdir().run([]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/Commands:.*compact.*Exit codes/s);
});

test.each(buildProgram(() => {}).commands.map((command) => command.name()))("%s -h fits one screen", (command) => {
  const lines = helpOf(command, "-h").trimEnd().split("\n");
  expect(lines[0]).toContain(`Usage: ctxwin ${command}`);
  // The prompt takes the last row.
  expect(lines.length).toBeLessThan(24);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});

test("compact -h has the common flags, and --help has them all", () => {
  const flagsOf = (flag: string) => new Workdir().ok(["compact", flag]).stdout.match(/(?<=^ {2}(?:-\w, )?)--[\w-]+/gm);
  const all = buildProgram(() => {}).commands[0].options.map(({ long }) => long);
  expect(flagsOf("-h")).toHaveLength(10);
  expect(flagsOf("--help")?.sort()).toEqual([...all, "--help"].sort());
});

test.each([
  ["compact", ""],
  ["validate", ""],
  ["repair", ""],
  ["stats", ""],
  ["sessions", ""],
  ["restore", "ctxwin compact session.jsonl -o small.jsonl; ctxwin compact logs --in-place"],
  ["clean", "ctxwin compact session.jsonl --fork; ctxwin compact logs --in-place"],
])("the examples of %s --help run", (command, preparation) => {
  const chats = ["session", "chat", "in", "train", "logs/a"].map((name) => [`${name}.jsonl`, CHAT]);
  const dir = new Workdir({ ...Object.fromEntries(chats), "broken.jsonl": toJsonl([PROMPT, ORPHAN]) });
  dir.write("pi/session.jsonl", fixtureText("formats/pi.jsonl").replace("/home/dev/tally", dir.cwd));
  const help = helpOf(command, "--help");
  const examples = help.match(/^ {2}ctxwin .*/gm) ?? [];
  expect(examples.length).toBeGreaterThan(1);
  expect(help.split("\n").filter((line) => line.length > 80)).toEqual([]);
  const { status, stderr } = shell(
    dir,
    ["set -e", "export PI_CODING_AGENT_SESSION_DIR=pi", preparation, ...examples].join("\n"),
  );
  expect(status, stderr).toBe(0);
});
