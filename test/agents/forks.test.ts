import { spawnSync } from "node:child_process";
import { closeSync, openSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { runWith } from "../support/faults.js";
import { readJsonl, toJsonl } from "../support/files.js";
import { fixtureText, PROMPT, STORE, Workdir } from "../support/workdir.js";
import { CODEX_DAY, homeWithSessions, IDS } from "./home.js";

const idOf = (path: string) => /[0-9a-f-]{36}(?=\.jsonl$)/.exec(path)?.[0] ?? "no id";

describe("a fork is a new session", () => {
  test.each([
    ["claude", /^[0-9a-f-]{36}\.jsonl$/, "claude --resume ID"],
    ["codex", /^rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-[0-9a-f-]{36}\.jsonl$/, "codex resume ID"],
    ["pi", /^\d{4}-\d\d-\d\dT[\d-]+Z_[0-9a-f-]{36}\.jsonl$/, "pi --session PATH"],
  ] as const)("of %s", (agent, name, command) => {
    const { dir, paths, home } = homeWithSessions();
    const original = dir.read(paths[agent]);
    const { file } = dir.report(["compact", IDS[agent]], home);
    const output = file?.output ?? "";
    const folder = dirname(paths[agent]);
    expect(basename(output)).toMatch(name);
    expect(file).toMatchObject({ warnings: [], resume: command.replace("ID", idOf(output)).replace("PATH", output) });
    const fork = dir.read(`${folder}/${basename(output)}`);
    expect(fork.split("\n")[0]).toContain(idOf(output));
    expect(fork).toContain(`moved to ${dir.path(folder)}/${STORE}/`);
    expect(dir.read(paths[agent])).toBe(original);
    expect(dir.ok(["restore", idOf(output), "-o", "-"], home).stdout).toBe(original);
  });

  test("the report ends with the command, which enters another project first", () => {
    const { dir, home } = homeWithSessions("/my app");
    expect(dir.ok(["compact", IDS.claude], home).stdout).toMatch(/\ncd '\/my app' && claude --resume [0-9a-f-]{36}\n$/);
  });

  test("the report fits 80 by 24, long as the session's path is", () => {
    const { dir, home } = homeWithSessions("/app");
    const { stdout } = runWith(
      dir,
      ["compact", IDS.claude, "--preset", "aggressive"],
      { columns: 80 },
      { env: { ...home.env, NO_COLOR: "1" } },
    );
    const lines = stdout.replaceAll(dir.cwd, "/home/dev").trimEnd().split("\n");
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
    expect(lines.length).toBeLessThan(24);
  });

  test("a Codex fork outside Codex's folder comes with the way to put it there", () => {
    const { file } = new Workdir({ "a.jsonl": fixtureText("formats/codex.jsonl") }).report("compact a.jsonl --fork");
    expect(file?.resume).toMatch(/^mkdir -p \S+\.codex\/sessions\/\d{4}\/\d\d\/\d\d && cp .* && codex resume /);
  });

  test("one that has grown is restored with its new turns and its own id", () => {
    const { dir, paths, home } = homeWithSessions();
    const id = idOf(dir.report("compact --latest", home).file?.output ?? "");
    const fork = paths.claude.replace(IDS.claude, id);
    const parentUuid = readJsonl(dir.path(fork)).findLast(({ uuid }) => uuid).uuid;
    const turn = toJsonl([{ parentUuid, type: "user", message: PROMPT, uuid: "new", sessionId: id }]);
    const title = readJsonl(dir.path(fork)).at(-1);
    dir.write(fork, dir.read(fork) + turn);
    dir.ok("restore --latest --in-place", home);
    expect(dir.read(fork)).toBe(dir.read(paths.claude).replaceAll(IDS.claude, id) + turn + toJsonl([title]));
  });
});

test.each([
  ["claude", `append new turns to ${IDS.claude}.jsonl`],
  ["codex", "Codex will not resume this output"],
] as const)("another name for a session of %s gets a warning", (agent, warning) => {
  const { dir, home } = homeWithSessions();
  expect(dir.report(["compact", IDS[agent], "-o", "b.jsonl"], home).file?.warnings).toEqual([
    expect.stringContaining(warning),
  ]);
});

describe("--in-place", () => {
  test("leaves a running Claude Code's session alone, but not a dead one's", () => {
    const { dir, home } = homeWithSessions();
    const listAs = (pid: number) =>
      dir.write(".claude/sessions/1.json", JSON.stringify({ pid, sessionId: IDS.claude }));
    listAs(process.pid);
    dir.refuses("compact --latest --in-place", /a running Claude Code owns.*--fork/, home);
    listAs(spawnSync("true").pid);
    expect(dir.report("compact --latest --in-place", home).file).toMatchObject({ status: "ok", warnings: [] });
  });

  test.runIf(process.platform === "linux")("leaves a locked Codex session alone, but not a crashed one", () => {
    const legacy = fixtureText("variants/codex-legacy.jsonl");
    const lock = ".codex/thread-writer-locks/4e7b88d7-155b-4b57-b58c-41d1ac2c0315.lock";
    const dir = new Workdir({ [`${CODEX_DAY}/rollout-a.jsonl`]: legacy, [lock]: "" });
    const command = `compact ${CODEX_DAY}/rollout-a.jsonl --in-place`;
    // The lock belongs to the open file, so it outlasts the command that takes it.
    const fd = openSync(dir.path(lock), "r");
    expect(spawnSync("flock", ["0"], { stdio: [fd] }).status).toBe(0);
    dir.refuses(command, /a running Codex owns.*--fork/);
    closeSync(fd);
    dir.ok(command);
  });

  test("refuses a paginated Codex file", () => {
    const { dir, paths } = homeWithSessions();
    dir.refuses(["compact", paths.codex, "--in-place"], /paginated.*--fork/);
  });
});

describe("a Codex fork that holds only its own turns", () => {
  function forked() {
    const { dir, paths } = homeWithSessions();
    const records = readJsonl(dir.path(paths.codex));
    const cut = records.findIndex(({ payload }) => payload.type === "task_complete") + 1;
    const inherited = dir.read(paths.codex).split("\n").slice(0, cut).join("\n");
    const base = {
      thread_id: IDS.codex,
      end_ordinal_exclusive: cut,
      end_byte_offset: Buffer.byteLength(inherited) + 1,
    };
    const meta = { ...records[0], ordinal: cut, payload: { ...records[0].payload, id: "child", history_base: base } };
    const tail = records.slice(cut).map((record) => ({ ...record, ordinal: record.ordinal + 1 }));
    const child = ".codex/sessions/2026/03/11/rollout-child.jsonl";
    dir.write(child, toJsonl([meta, ...tail]));
    return { dir, child, parent: paths.codex, records };
  }

  test("is flattened, and restored as it was", () => {
    const { dir, child, records } = forked();
    const output = dir.report(["compact", child, "--fork", "--preset", "none"]).file?.output ?? "";
    const flat = readJsonl(dir.path(output));
    const items = (all: { type: string; payload: unknown }[]) =>
      all.filter(({ type }) => type === "response_item").map(({ payload }) => payload);
    expect(items(flat)).toEqual(items(records));
    expect(flat.map(({ ordinal }) => ordinal)).toEqual(records.map((_, index) => index));
    expect(flat[0].payload).not.toHaveProperty("history_base");
    expect(dir.ok(["restore", output]).stdout).toBe(dir.read(child));
  });

  test("after a second revert, continues the first revert's file", () => {
    const segment = "99999999-2222-4333-8444-555555555555";
    const say = (ordinal: number, content: string) => ({
      ordinal,
      type: "response_item",
      payload: { role: "user", content },
    });
    const meta = (ordinal: number, thread_id?: string, parent = "") => ({
      ordinal,
      type: "session_meta",
      payload: {
        id: IDS.codex,
        history_base: thread_id && { thread_id, end_ordinal_exclusive: ordinal, end_byte_offset: parent.length },
      },
    });
    const original = toJsonl([meta(0), say(1, "one")]);
    const first = toJsonl([meta(2, IDS.codex, original), say(3, "two")]);
    const dir = new Workdir({
      [`rollout-1-${IDS.codex}.jsonl`]: original + toJsonl([say(2, "undone")]),
      [`rollout-2-${IDS.codex}_${segment}.jsonl`]: first,
      "second.jsonl": toJsonl([meta(4, segment, first), say(5, "three")]),
    });
    const flat = dir.ok("compact second.jsonl --preset none").stdout;
    expect(flat.match(/(?<="content":")\w+/g)).toEqual(["one", "two", "three"]);
  });

  test("is refused without its parent", () => {
    const { dir, child, parent } = forked();
    rmSync(dir.path(parent));
    dir.refuses(["compact", child, "--fork"], "the parent rollout that it continues was not found");
  });
});

test("a walk does not fork the forks of an earlier one", () => {
  const dir = new Workdir({ "sessions/a.jsonl": fixtureText("session.jsonl") });
  dir.ok("compact sessions --fork");
  expect(dir.report("compact sessions --fork").report.total).toMatchObject({ ok: 1, skipped: 1 });
});
