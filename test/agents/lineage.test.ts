import { mkdirSync, rmSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { ctxwin } from "../support/cli.js";
import { readJsonl, toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { fixtureText, PROMPT, Workdir } from "../support/workdir.js";
import { homeWithSessions, IDS } from "./home.js";

const AGENTS = ["claude", "codex", "pi"] as const;
const idOf = (path: string) => /[0-9a-f-]{36}(?=\.jsonl$)/.exec(path)?.[0] ?? "no id";
const fork = async (path: string, keepLast: number) =>
  (await run("compact", path, { to: "fork", policy: { prune: { keepLast } } })).output;
const listed = (dir: Workdir, flags = "", env = {}, cwd = dir.cwd): Record<string, unknown>[] =>
  JSON.parse(ctxwin(`sessions --json ${flags}`.trim().split(" "), { cwd, env: { HOME: dir.cwd, ...env } }).stdout)
    .sessions;

/** Appends a prompt as the agent's client would. */
function grow(dir: Workdir, agent: (typeof AGENTS)[number], path: string, content: string) {
  const [records, message] = [readJsonl(path), { ...PROMPT, content }];
  const record = {
    claude: {
      parentUuid: records.findLast(({ uuid }) => uuid)?.uuid,
      type: "user",
      message,
      uuid: content,
      sessionId: idOf(path),
    },
    codex: { ordinal: records.length, type: "response_item", payload: message },
    pi: { type: "message", id: content, parentId: records.at(-1).id, message },
  }[agent];
  const name = relative(dir.cwd, path);
  dir.write(name, dir.read(name) + toJsonl([record]));
}

describe.each(AGENTS)("a fork of a %s session", (agent) => {
  test("names its parent, and has one mark in its title", async () => {
    const { dir, paths } = homeWithSessions();
    const first = await fork(dir.path(paths[agent]), 3);
    const second = await fork(first, 0);
    const sessions = listed(dir);
    for (const [path, forkOf] of [
      [first, IDS[agent]],
      [second, idOf(first)],
    ]) {
      const session = sessions.find(({ id }) => id === idOf(path));
      expect(session?.forkOf).toBe(forkOf);
      if (agent !== "codex")
        expect(session?.title).toMatch(new RegExp(`^A €100[^(]+ \\(ctxwin ${idOf(path).slice(0, 8)}\\)$`));
    }
  });

  test("supersedes its parent, until that goes on", async () => {
    const { dir, paths, home } = homeWithSessions();
    const parent = () => listed(dir).find(({ id }) => id === IDS[agent]);
    const child = await fork(dir.path(paths[agent]), 3);
    grow(dir, agent, child, "in-the-fork");
    expect(parent()).toMatchObject({ supersededBy: idOf(child), diskBytes: Buffer.byteLength(dir.read(paths[agent])) });
    expect(dir.ok("sessions", home).stdout).toMatch(
      new RegExp(
        `1 session superseded by a fork, holding [\\d.]+ KB\n.*\n +${IDS[agent].slice(0, 8)} +${idOf(child).slice(0, 8)}`,
      ),
    );
    grow(dir, agent, dir.path(paths[agent]), "in-the-parent");
    expect(parent()).not.toHaveProperty("supersededBy");
  });

  test("is not made when nothing changes", async () => {
    const { dir, paths } = homeWithSessions();
    const first = await fork(dir.path(paths[agent]), 3);
    const before = dir.snapshot();
    const report = await run("compact", first, { to: "fork", policy: { prune: { keepLast: 3 } } });
    expect(report).toMatchObject({ status: "ok", output: first, diskBytes: 0 });
    expect(report.notes[0]).toContain("no fork was made");
    expect(dir.snapshot()).toEqual(before);
  });

  test.each(["fork", "in-place"])("is restored back along a chain that has grown, by %s", async (to) => {
    const { dir, paths } = homeWithSessions();
    const { before } = await run("validate", dir.path(paths[agent]));
    let path = dir.path(paths[agent]);
    for (const keepLast of [3, 0]) {
      path = await fork(path, keepLast);
      grow(dir, agent, path, `after-${keepLast}`);
    }
    for (const turn of ["back-once", "back-twice"]) {
      const report = await run("restore", path, { to });
      expect(report.error).toBeUndefined();
      path = report.output;
      grow(dir, agent, path, turn);
    }
    const text = dir.read(relative(dir.cwd, path));
    expect(text).not.toContain("[ctxwin: ");
    expect(text.split("\n")[0]).toContain(idOf(path));
    expect(await run("validate", path)).toMatchObject({ findings: [], before: { messages: before.messages + 4 } });
    expect((await run("restore", path)).error).toContain("nothing to undo");
  });
});

test("a fork of a running session says that it lacks later turns", () => {
  const { dir, home } = homeWithSessions();
  dir.write(".claude/sessions/1.json", JSON.stringify({ pid: process.pid, sessionId: IDS.claude }));
  expect(dir.report("compact --latest", home).file?.warnings).toEqual([expect.stringContaining("later turns")]);
});

test("--slim-history keeps the first prompt as the title", async () => {
  const name = `.claude/projects/p/${IDS.claude}.jsonl`;
  const dir = new Workdir({ [name]: fixtureText("variants/claude-code-compacted.jsonl") });
  const [{ firstPrompt }] = listed(dir, "--all");
  await run("compact", dir.path(name), { to: "in-place", policy: { slimHistory: true } });
  expect(listed(dir, "--all")[0].title).toContain(String(firstPrompt).slice(0, 40));
});

describe("sessions", () => {
  /** A home with a session of each agent in its folder `name`. */
  function homeWithProject(name: string, recorded = name) {
    const root = new Workdir();
    mkdirSync(root.path(name));
    return { ...homeWithSessions(root.path(recorded)), root, cwd: root.path(name) };
  }

  test("gives the recorded context", () => {
    expect(listed(homeWithSessions().dir)[0].context).toEqual({ before: 16_066, after: 16_066 });
  });

  test("are found from a subfolder, but not from another repository", () => {
    const { dir, root } = homeWithProject("app");
    root.write("app/src/lib/a", "");
    expect(listed(dir, "", {}, root.path("app/src/lib"))).toHaveLength(3);
    root.write("app/src/.git", "");
    expect(listed(dir, "", {}, root.path("app/src/lib"))).toEqual([]);
  });

  test.each([
    ["my-app", "my_app", 0],
    ["cafe\u0301", "caf\u00e9", 3],
  ])("in %s, of those recorded in %s, are %i", (name, recorded, count) => {
    const { dir, cwd } = homeWithProject(name, recorded);
    expect(listed(dir, "", {}, cwd)).toHaveLength(count);
  });

  test("are found in the folders that the clients' settings name, and in Codex's archive", () => {
    const { dir, paths } = homeWithSessions();
    const folders = { claude: ".claude/projects/named", codex: ".codex/archived_sessions", pi: "talks" };
    for (const agent of AGENTS) {
      dir.write(`${folders[agent]}/${basename(paths[agent])}`, dir.read(paths[agent]));
      rmSync(dir.path(dirname(paths[agent])), { recursive: true });
    }
    dir.write(".claude/projects/named/other.jsonl", fixtureText("formats/claude-code.jsonl"));
    dir.write(".pi/settings.json", '{"sessionDir":"talks"}');
    const env = { CLAUDE_CONFIG_DIR: dir.path(".claude"), CLAUDE_CODE_PROJECT_DIR_NAME: "named" };
    expect(
      listed(dir, "", env)
        .map(({ id }) => id)
        .sort(),
    ).toEqual(Object.values(IDS).sort());
  });
});
