import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { homeWithSessions, IDS } from "../agents/home.js";
import { Workdir } from "../support/workdir.js";

function ended(fields: object = {}) {
  const { dir, paths, home } = homeWithSessions();
  const event = { hook_event_name: "SessionEnd", session_id: IDS.claude, transcript_path: dir.path(paths.claude) };
  const listAs = (pid: unknown) =>
    dir.write(`.claude/sessions/${pid}.json`, JSON.stringify({ pid, sessionId: IDS.claude }));
  // As for the real client, this process is the hook's parent and still lists the session.
  listAs(process.pid);
  const hook = (flags = "--trigger 1k") =>
    dir.ok(`hook ${flags}`.trim(), { ...home, input: JSON.stringify({ ...event, ...fields }) });
  return { dir, path: paths.claude, hook, listAs };
}

test("compacts the ended session in place and in silence, from the trigger on", () => {
  const { dir, path, hook } = ended();
  const original = dir.read(path);
  hook("");
  expect(dir.read(path)).toBe(original);
  dir.write("ctxwin.config.yaml", "trigger: 1k\n");
  expect(hook("")).toMatchObject({ stdout: "", stderr: "" });
  expect(dir.read(path)).toContain("[ctxwin: ");
  expect(dir.ok(["restore", path]).stdout).toBe(original);
});

test.each<[string, object, string | undefined, RegExp]>([
  ["another event", { hook_event_name: "Stop" }, undefined, /needs the JSON/],
  ["another session's file", { session_id: "other" }, undefined, /not named for the session/],
  ["a session without a file", { transcript_path: "/nowhere/a.jsonl" }, undefined, /^$/],
  ["an unknown flag", {}, "--nonsense", /unknown option/],
  ["a bad value", {}, "--keep-last many", /--keep-last/],
  ["a budget out of reach", {}, "--trigger 1 --budget 1 --tokenizer estimate", /left alone/],
])("changes nothing and exits 0 on %s", (_, fields, flags, message) => {
  const { dir, hook } = ended(fields);
  const before = dir.snapshot();
  expect(hook(flags)).toMatchObject({ stdout: "", stderr: expect.stringMatching(message) });
  expect(dir.snapshot()).toEqual(before);
});

test("leaves a session alone that another client has open", () => {
  const { hook, listAs } = ended();
  const other = spawn("sleep", ["60"]);
  onTestFinished(() => void other.kill());
  listAs(other.pid);
  expect(hook().stderr).toContain("a running Claude Code owns this session");
});

test("--print gives the setting with its flags, and installs nothing", () => {
  const dir = new Workdir();
  const { hooks } = JSON.parse(dir.ok("hook --print --keep-last mcp*=2", { env: { HOME: dir.cwd } }).stdout);
  expect(hooks.SessionEnd[0].hooks).toMatchObject([{ type: "command", command: "ctxwin hook --keep-last 'mcp*=2'" }]);
  expect(dir.list()).toEqual([]);
  dir.refuses("hook --print --keep-last many", "--keep-last");
  dir.refuses("hook --print --nonsense", "unknown option");
});
