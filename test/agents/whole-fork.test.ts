import { appendFileSync, chmodSync, renameSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { runWith } from "../support/faults.js";
import { readJsonl, toJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { homeWithSessions, IDS } from "./home.js";

const policy = { prune: { keepLast: 0 } };

function homeWithCompanions() {
  const { dir, paths, home } = homeWithSessions();
  const filesOf = (id: string) => [
    `${dirname(paths.claude)}/${id}/subagents/agent-a1.jsonl`,
    `${dirname(paths.claude)}/${id}/subagents/workflow/agent-a2.jsonl`,
    `.claude/file-history/${id}/29689eb847f68cb6@v1`,
    `.claude/tasks/${id}/1.json`,
  ];
  for (const [index, name] of filesOf(IDS.claude).entries()) {
    dir.write(name, `content ${index}`);
    chmodSync(dir.path(name), [0o600, 0o640, 0o755, 0o644][index]);
    dir.age(name, 9);
  }
  chmodSync(dir.path(`${dirname(paths.claude)}/${IDS.claude}`), 0o750);
  return { dir, home, filesOf, name: paths.claude };
}

describe("a Claude Code fork", () => {
  test("gets its parent's subagents, file history and tasks, with their modes and times", async () => {
    const { dir, filesOf, name } = homeWithCompanions();
    dir.write("secret", "secret");
    symlinkSync(dir.path("secret"), dir.path(`.claude/file-history/${IDS.claude}/link`));
    const factsOf = (id: string) => [
      dir.mode(`${dirname(name)}/${id}`),
      ...filesOf(id).map((file) => [dir.read(file), dir.mode(file), Math.round(statSync(dir.path(file)).mtimeMs)]),
    ];
    const before = dir.bytes();
    const { output, diskBytes } = await run("compact", dir.path(name), { to: "fork", policy });
    const id = basename(output, ".jsonl");
    expect(factsOf(id)).toEqual(factsOf(IDS.claude));
    expect(dir.list(`.claude/file-history/${id}`)).not.toContain("link");
    expect(diskBytes).toBe(dir.bytes() - before);

    const restored = await run("restore", output, { to: "fork" });
    expect(factsOf(basename(restored.output, ".jsonl"))).toEqual(factsOf(IDS.claude));
  });

  test("leaves nothing behind in a dry run, or where nothing changes", async () => {
    const { dir, name } = homeWithCompanions();
    const before = dir.snapshot();
    await run("compact", dir.path(name), { to: "fork", policy, dryRun: true });
    await run("compact", dir.path(name), { to: "fork", policy: { preset: "none" } });
    expect(dir.snapshot()).toEqual(before);
  });

  test("leaves no copies behind if the disk fills while they are made, or as the fork appears", () => {
    const fork = (at?: number) => {
      const { dir, home, name } = homeWithCompanions();
      const before = dir.list();
      const result = runWith(dir, `compact ${name} --fork --discard`, { at, error: "ENOSPC" }, home);
      return { ...result, added: dir.list().filter((each) => !before.includes(each)) };
    };
    const { calls } = fork();
    for (const at of [calls.indexOf("fchmodSync") + 1, calls.length])
      expect(fork(at)).toMatchObject({ status: 2, added: [] });
  });

  test("copies nothing for an id that leads out of the client's folders", async () => {
    const { dir, name } = homeWithCompanions();
    dir.write("private/key", "secret");
    dir.write(name, dir.read(name).replaceAll(IDS.claude, "../../private"));
    expect((await run("compact", dir.path(name), { to: "fork", policy })).status).toBe("ok");
    expect(dir.files().filter((file) => basename(file) === "key")).toEqual(["private/key"]);
  });
});

test.each([".codex/archived_sessions", ".codex/sessions/2026/04/01"])(
  "a Codex fork is restored by its id after the client has moved it to %s",
  async (folder) => {
    const { dir, paths, home } = homeWithSessions();
    const { output } = await run("compact", dir.path(paths.codex), { to: "fork", policy });
    dir.write(`${folder}/.keep`, "");
    renameSync(output, dir.path(`${folder}/${basename(output)}`));
    expect(dir.ok(`restore ${basename(output, ".jsonl").slice(-36)} -o -`, home).stdout).toBe(dir.read(paths.codex));
  },
);

describe.each(["claude", "codex", "pi"] as const)("a %s session that has grown", (agent) => {
  const usageOf = async (path: string) => (await run("stats", path)).context?.before ?? 0;

  /** Appends a reply whose usage figure is 100 above the session's. */
  async function addReply(path: string, id: string) {
    const [records, tokens] = [readJsonl(path), (await usageOf(path)) + 100];
    const message = { role: "assistant", content: [{ type: "text", text: "Yes." }] };
    const { uuid: parentUuid, sessionId } = records.findLast(({ uuid }) => uuid) ?? {};
    const info = { last_token_usage: { input_tokens: tokens, total_tokens: tokens } };
    const record = {
      claude: {
        parentUuid,
        sessionId,
        uuid: id,
        type: "assistant",
        message: { ...message, id, usage: { input_tokens: tokens } },
      },
      codex: { ordinal: records.length, type: "event_msg", payload: { type: "token_count", info } },
      pi: {
        type: "message",
        id,
        parentId: records.at(-1).id,
        message: { ...message, usage: { input: tokens, totalTokens: tokens } },
      },
    }[agent];
    appendFileSync(path, toJsonl([record]));
  }

  test("has its usage figure raised again by each restore", async () => {
    const { dir, paths } = homeWithSessions();
    let path = dir.path(paths[agent]);
    const figures = [await usageOf(path)];
    for (const keepLast of [4, 0]) {
      path = (await run("compact", path, { to: "fork", policy: { prune: { keepLast } } })).output;
      await addReply(path, `reply-${keepLast}`);
      figures.push(await usageOf(path));
    }
    const [whole, once, twice] = figures;
    expect(twice).toBeLessThan(once);
    for (const expected of [once + 100, whole + 200]) {
      await run("restore", path, { to: "in-place" });
      expect(await usageOf(path)).toBe(expected);
    }
  });
});
