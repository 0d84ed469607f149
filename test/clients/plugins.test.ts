import { execFile } from "node:child_process";
import { chmodSync, cpSync, existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import { shellWord } from "../../src/text.js";
import { ROOT } from "../support/files.js";
import { Workdir } from "../support/workdir.js";
import { claude } from "./claude.js";
import { install } from "./install.js";
import { type Json, objects } from "./json.js";
import { blocksOf, inspectMessages } from "./messages.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { runInSandbox } from "./sandbox.js";
import { FIRST_SPILL, hasTools, isSummary, staleThinking } from "./scripted-model.js";
import type { ScriptStep } from "./types.js";

const PAGE = readFileSync(join(ROOT, "docs/plugins.md"), "utf8");
const [FROM_CLONE, FROM_TARBALL] = Array.from(PAGE.matchAll(/```sh\n(.+)\n```/g), (match) => match[1]);
const PROMPT = "Build it, and never touch the folder named heron.";
const ID = "5f0c1a52-7c1e-4d0b-9a55-3f6f1f0f8a10";
const CLAUDE = "claude --permission-mode default --allowedTools 'Bash(seq *)' -p";

const CLIENTS = {
  claude: { title: "Claude Code", driver: claude, pathKey: "file_path" },
  pi: { title: "pi", driver: pi, pathKey: "path" },
  opencode: { title: "OpenCode", driver: opencode, pathKey: "filePath" },
};
type Name = keyof typeof CLIENTS;

/** Each takes a prompt. The second goes on with the session of the first. */
const COMMANDS = {
  claude: [`${CLAUDE} --session-id ${ID} --`, `${CLAUDE} --resume ${ID} --`],
  pi: ["pi --provider mock --model mock -p", "pi --provider mock --model mock --continue -p"],
  opencode: ["opencode run", "opencode run --continue"],
};

const line = (step: number) => `step ${step} unit %g compiled and linked without a warning`;
const build = (step: number) => ({ name: "bash", input: { command: `seq -f '${line(step)}' 150` } });
const builds = (count: number, first = 1) => Array.from({ length: count }, (_, at) => [build(first + at)]);
const holdsWhole = (body: Json, step: number) => JSON.stringify(body).includes(line(step).replace("%g", "75"));

/** The folder that npm installs global packages in, for each way to install. */
const prefixes: Record<string, string> = {};
beforeAll(async () => {
  const clone = new Workdir();
  const listed = await promisify(execFile)("git", ["ls-files", "-z", ":!fixtures", ":!test"], { cwd: ROOT });
  for (const name of listed.stdout.split("\0").filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, name), clone.path(name));
  // The package's own test shows that a fresh clone installs its build tools.
  symlinkSync(join(ROOT, "node_modules"), clone.path("node_modules"));
  // Packing in the clone leaves the tarball that the second way needs.
  for (const [route, command] of Object.entries({ clone: FROM_CLONE, tarball: FROM_TARBALL })) {
    prefixes[route] = new Workdir().cwd;
    const own = Object.entries(process.env).filter(([name]) => !/^npm_config_.*prefix$/.test(name));
    const env = { ...Object.fromEntries(own), npm_config_prefix: prefixes[route], npm_config_prefer_offline: "true" };
    await promisify(execFile)("sh", ["-ec", command], { cwd: clone.cwd, env });
  }
});

/** A new user's home, with the plugin set up by the page's command. */
async function setUp(name: Name, route: string, config?: string) {
  const dir = new Workdir({ "project/notes.txt": "The heron is a secret.\n" });
  if (config) dir.write("project/ctxwin.config.yaml", config);
  const home = realpathSync(dir.cwd);
  const cwd = join(home, "project");
  const bytes = Buffer.from(JSON.stringify({ sessionId: ID, info: { id: "ses_1" } }));
  const plan = CLIENTS[name].driver({ session: { path: "", bytes }, parents: [], home, cwd });
  if ("problem" in plan) throw new Error(plan.problem);
  for (const [path, content] of Object.entries(plan.files))
    if (path !== plan.copy) dir.write(relative(home, path), content);
  const entry = await install(name);
  const words = entry.endsWith(".js") ? [process.execPath, entry] : [entry];
  dir.write(`bin/${name}`, `#!/bin/sh\nexec ${words.map(shellWord).join(" ")} "$@"\n`);
  chmodSync(dir.path(`bin/${name}`), 0o755);

  const PATH = `${home}/bin:${dirname(process.execPath)}:/usr/bin:/bin`;
  const env = {
    PATH,
    HOME: home,
    TMPDIR: home,
    npm_config_prefix: prefixes[route],
    ENABLE_TOOL_SEARCH: "true",
    ...plan.env,
  };
  async function sh(command: string, script: ScriptStep[] = []) {
    const run = await runInSandbox({ command: "/bin/sh", args: ["-ec", command], cwd, env, script });
    expect(run.exit, run.output).toBe(0);
    const turns = run.requests.filter((body) => hasTools(body) && !isSummary(body));
    for (const body of turns) expect([inspectMessages([body]).problems, staleThinking(body)]).toEqual([[], []]);
    return { output: run.output, turns, last: turns.at(-1) as Json, summaries: run.requests.filter(isSummary).length };
  }
  const command = new RegExp(`^\\| ${CLIENTS[name].title} \\| \`(${name} .+)\` \\|$`, "m").exec(PAGE)?.[1];
  await sh(`git init -q && git add . && git -c user.name=T -c user.email=t@example.com commit -qm Start && ${command}`);
  const [start, resume] = COMMANDS[name];
  return {
    dir,
    sh,
    start: (prompt: string, script?: ScriptStep[]) => sh(`${start} ${shellWord(prompt)}`, script),
    resume: (prompt: string, script?: ScriptStep[]) => sh(`${resume} ${shellWord(prompt)}`, script),
  };
}

const NAMES = Object.keys(CLIENTS) as Name[];

test.each(NAMES.flatMap((name) => ["clone", "tarball"].map((route) => [name, route] as const)))(
  "%s, set up from the %s, meets a budget and reads a spill back",
  async (name, route) => {
    const { start, resume, sh } = await setUp(name, route, "budget: 9k\n");
    await start(PROMPT, builds(8));
    if (name === "claude") expect((await resume("/compact")).summaries).toBe(0);
    const read = { name: "read", input: { [CLIENTS[name].pathKey]: FIRST_SPILL } };
    const { turns, last } = await resume("Look at the first output again.", [[read]]);

    expect(JSON.stringify(turns[0])).toContain("never touch the folder named heron");
    expect([1, 2, 3, 4, 8].filter((step) => holdsWhole(turns[0], step))).toEqual([8]);
    expect(holdsWhole(last, 1)).toBe(true);
    expect((await sh("git status --short")).output).toBe("");
  },
);

test.each(["pi", "opencode"] as const)("%s goes on uncut after an error, which it tells once", async (name) => {
  const { start } = await setUp(name, "tarball", "budget: 9k\n");
  const spoil = { name: "bash", input: { command: "echo 'budget: [' > ctxwin.config.yaml" } };
  const { output, turns, last } = await start(PROMPT, [...builds(8), [spoil], ...builds(2, 9)]);
  expect([turns.length, holdsWhole(turns[8], 1), holdsWhole(last, 1)]).toEqual([12, false, true]);
  expect(output.match(/ctxwin is sending the conversation uncut/g)).toHaveLength(1);
});

test("Claude Code keeps images, @file content and loaded tools, also beside calls that are rewritten", async () => {
  const { dir, start, resume } = await setUp("claude", "tarball", "preset: aggressive\n");
  cpSync(join(ROOT, "docs/report.png"), dir.path("project/screen.png"));
  const long = (step: number) => ({
    name: "bash",
    input: { ...build(step).input, description: "Build. ".repeat(400) },
  });
  await start("Follow @notes.txt please.", [
    [{ name: "ToolSearch", input: { query: "select:WebFetch" } }],
    [build(1), long(2), build(3)],
    ...builds(6, 4),
    [{ name: "read", input: { file_path: dir.path("project/screen.png") } }],
  ]);
  expect((await resume("/compact")).summaries).toBe(0);
  const { last } = await resume("Go on.");
  const results = objects(last.messages).flatMap(blocksOf).flatMap(blocksOf);
  expect(results.map(({ type }) => type)).toEqual(expect.arrayContaining(["image", "tool_reference"]));
  expect(objects(last.tools).map(({ name }) => name)).toContain("WebFetch");
  expect(inspectMessages([last]).callIds).toHaveLength(11);
  const sent = JSON.stringify(last);
  expect(sent).toContain("The heron is a secret.");
  expect(sent).not.toMatch(/Build\. Build\.|result missing/);
  expect([1, 2, 3].filter((step) => holdsWhole(last, step))).toEqual([]);
});

test.each([
  ["there are instructions", "/compact keep the plan", undefined, 8],
  ["there is nothing to cut", "/compact", undefined, 1],
  ["the config is broken", "/compact", "budget: [", 8],
])("Claude Code makes its own summary when %s", async (_, command, config, steps) => {
  const { start, resume } = await setUp("claude", "tarball", config);
  await start(PROMPT, builds(steps));
  expect((await resume(command)).summaries).toBe(1);
});

test("Claude Code cuts a subagent's conversation when that is full", async () => {
  const { sh } = await setUp("claude", "tarball");
  const task = { description: "Build", prompt: PROMPT, subagent_type: "general-purpose", run_in_background: false };
  const command = `CLAUDE_CODE_AUTO_COMPACT_WINDOW=100000 ${CLAUDE} -- Delegate.`;
  const { turns, summaries } = await sh(command, [[{ name: "Agent", input: task }], ...builds(32)]);
  const last = turns.findLast((body) => holdsWhole(body, 32)) as Json;
  expect([summaries, holdsWhole(last, 1), inspectMessages([last]).callIds.length]).toEqual([0, false, 32]);
});
