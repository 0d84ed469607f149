import { renameSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { runWith } from "../support/faults.js";
import { Workdir } from "../support/workdir.js";
import { CODEX_DAY, homeWithSessions, IDS } from "./home.js";

const idsIn = (json: string) => JSON.parse(json).sessions.map(({ id }: { id: string }) => id);
const ALL = [IDS.claude, IDS.codex, IDS.pi];

test("lists this directory's sessions, newest first, with the tokens that stats counts", () => {
  const { dir, paths, home } = homeWithSessions();
  const { sessions } = JSON.parse(dir.ok("sessions --json", home).stdout);
  const before = dir.report(["stats", paths.claude]).file?.before;
  const firstPrompt = expect.stringMatching(/^A €100.00 invoice/);
  expect(sessions).toMatchObject([
    {
      agent: "claude-code",
      id: IDS.claude,
      path: dir.path(paths.claude),
      bytes: before?.bytes,
      tokens: before?.tokens,
      firstPrompt,
    },
    { agent: "codex", id: IDS.codex, firstPrompt },
    { agent: "pi", id: IDS.pi, firstPrompt },
  ]);
});

test("other projects need --all, and the table fits the terminal", () => {
  const { dir, home } = homeWithSessions("/srv/some/other/project");
  expect(dir.ok("sessions", home).stdout).toContain("--all lists every project's");
  dir.refuses("compact --latest", "no Claude Code, Codex, pi or Gemini CLI session was found", home);
  const { stdout } = runWith(dir, "sessions --all", { columns: 80 }, { env: { ...home.env, NO_COLOR: "1" } });
  expect(stdout).toMatch(
    /^\/srv\/some\/other\/project\n +72952f9d +claude-code +3d .* A €100.*\n +613d743f +codex +4d .*\n +a6ad1a83 +pi +5d/m,
  );
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("subagents, and files whose project is unknown, are not the latest session", () => {
  const { dir, paths, home } = homeWithSessions();
  dir.write(`${dirname(paths.claude)}/agent-1.jsonl`, dir.read(paths.claude));
  dir.write(
    `${CODEX_DAY}/rollout-sub.jsonl`,
    dir.read(paths.codex).replace('"source":"exec"', '"source":{"subagent":"review"}'),
  );
  dir.write(`${CODEX_DAY}/rollout-torn.jsonl`, '{"type":"session_m');
  expect(dir.report("stats --latest", home).file?.path).toBe(dir.path(paths.claude));
  expect(idsIn(dir.ok("sessions --all --json", home).stdout)).toEqual(["rollout-torn", ...ALL]);
});

test("an id, or its start, stands for a path", () => {
  const { dir, home } = homeWithSessions("/elsewhere");
  const { report } = dir.report(["validate", IDS.claude, "613d", "A6AD1A83-8ace"], home);
  expect(report.files.map(({ format }) => format)).toEqual(["claude-code", "codex", "pi"]);
});

test("an unknown or ambiguous id is refused", () => {
  const { dir, paths, home } = homeWithSessions();
  dir.write(paths.claude.replace("5a7f", "0000"), dir.read(paths.claude));
  dir.refuses("stats 72952f9d", "Give more of the id", home);
  dir.refuses("stats deadbeef", "no file or session named deadbeef", home);
  for (const typed of ["613d734f", "613d743g-f3c7", "61"])
    dir.refuses(`stats ${typed}`, `Nearest ids: ${IDS.codex}, `, home);
});

test("the start of an id need only tell this project's sessions apart", () => {
  const { dir, paths, home } = homeWithSessions();
  const other = dir.read(paths.claude).replaceAll(dir.cwd, "/other");
  dir.write(`.claude/projects/-other/${IDS.claude.replace("5a7f", "0000")}.jsonl`, other);
  expect(dir.report("stats 72952f9d", home).file?.path).toBe(dir.path(paths.claude));
});

test("--latest is the session that the command runs in, if that is one of this project's", () => {
  const { dir, paths, home } = homeWithSessions();
  const [newer, elsewhere] = ["0000", "1111"].map((digits) => IDS.claude.replace("5a7f", digits));
  const newest = paths.claude.replace(IDS.claude, newer);
  dir.write(newest, dir.read(paths.claude));
  dir.write(`.claude/projects/-other/${elsewhere}.jsonl`, dir.read(paths.claude).replaceAll(dir.cwd, "/other"));
  const latest = (id: string) =>
    dir.report("stats --latest", { env: { ...home.env, CLAUDE_CODE_SESSION_ID: id } }).file?.path;
  expect([IDS.claude, elsewhere, IDS.codex].map(latest)).toEqual(
    [paths.claude, newest, newest].map((path) => dir.path(path)),
  );
});

test("the clients' own settings for their folders are honoured", () => {
  const { dir } = homeWithSessions();
  for (const name of ["claude", "codex", "pi"]) renameSync(dir.path(`.${name}`), dir.path(name));
  const env = {
    HOME: dir.cwd,
    CLAUDE_CONFIG_DIR: dir.path("claude"),
    CODEX_HOME: "codex",
    PI_CODING_AGENT_DIR: "~/pi/agent",
  };
  expect(idsIn(dir.ok("sessions --json", { env }).stdout)).toEqual(ALL);
  const onlyPi = { HOME: new Workdir().cwd, PI_CODING_AGENT_SESSION_DIR: dir.path("pi/agent/sessions") };
  expect(idsIn(dir.ok("sessions --json", { env: onlyPi }).stdout)).toEqual([IDS.pi]);
});
