import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { shell } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { CHAT, fixtureText, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

test("--version is the package's", () => {
  expect(new Workdir().ok("--version").stdout).toBe(`${manifest.version}\n`);
});

test("no command is a usage failure that lists the commands", () => {
  const { status, stderr } = new Workdir().run([]);
  expect(status).toBe(2);
  expect(stderr).toMatch(/Commands:.*compact.*Exit codes/s);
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
  const help = dir.ok([command, "--help"]).stdout;
  const examples = help.match(/^ {2}ctxwin .*/gm) ?? [];
  expect(examples.length).toBeGreaterThan(1);
  expect(help.split("\n").filter((line) => line.length > 80)).toEqual([]);
  const { status, stderr } = shell(
    dir,
    ["set -e", "export PI_CODING_AGENT_SESSION_DIR=pi", preparation, ...examples].join("\n"),
  );
  expect(status, stderr).toBe(0);
});
