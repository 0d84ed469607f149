import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { AGENTS } from "../../src/agents/index.js";
import { Workdir } from "../support/workdir.js";

const ODD = ["x$(echo >ran)", "a'; echo >ran; '", "`echo >ran`", "a\necho >ran", "--yolo", "-", "../../x", "~", "a b*"];
/** Each program prints its arguments, one to a NUL. */
const PROGRAMS = ["claude", "codex", "pi", "gemini", "opencode", "cd", "mkdir", "cp"]
  .map((name) => `${name}() { printf '%s\\0' "$@"; };`)
  .join("");

describe.each(AGENTS)("the resume command for $title", (agent) => {
  test.each(ODD)("takes %j for no command and no option", (odd) => {
    const dir = new Workdir();
    const home = agent.search(undefined)[0]?.root ?? dir.cwd;
    const name = `${odd.replaceAll("/", "")}.jsonl`;
    for (const path of [join(home, "p", name), join(home, "p", "chats", name), dir.path(name)]) {
      const command = agent.resumeCommand({ path, id: odd, cwd: odd, isFork: true });
      const { stdout, stderr } = spawnSync("/bin/sh", ["-c", PROGRAMS + command], { cwd: dir.cwd, encoding: "utf8" });
      const words = stdout.split("\0");
      expect([stderr, dir.list()]).toEqual(["", []]);
      expect(words.includes(path) || words.includes(odd)).toBe(true);
      if (odd.startsWith("-") && words.includes(odd)) expect(words[words.indexOf(odd) - 1]).toBe("--");
    }
  });

  test.each([...ODD, "a".repeat(999)])("and its fork's name are plain for the id %#", (odd) => {
    const uuid = "0b6f3c1e-5a7f-4ec4-9002-8e26f1b50b12";
    const name = agent.fileName(agent.forkId?.(odd, uuid) ?? uuid, new Date(0), "a.jsonl");
    expect([dirname(name), name]).toEqual([".", expect.stringMatching(/^\w[\w.-]{1,200}$/)]);
  });
});
