import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import type { Report } from "../../src/report/types.js";
import { ROOT } from "../support/files.js";
import { CHAT, exchange, PROMPT, Workdir } from "../support/workdir.js";

const EXPORTS = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith(".json"))
  .map((path) => `ctxwin${path.slice(1)}`);
const PEERS = Object.keys((manifest as { peerDependencies?: object }).peerDependencies ?? {});
const BUILD_INPUTS = ["src", "scripts", ".gitignore", "package-lock.json", "tsconfig.json", "tsconfig.types.json"];
const PUBLISHED = ["LICENSE", "README.md", "package.json", ...manifest.files.filter((name) => name !== "dist")];

// `npm test` exports its own project's settings, which would point these installs back at it.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(?:npm_config_.*prefix$|GIT_(?:DIR|INDEX_FILE|WORK_TREE)$)/.test(name),
  ),
);
const exec = async (dir: Workdir, command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { cwd: dir.cwd, env })).stdout;
const tool = (name: string) => join(ROOT, "node_modules/.bin", name);

function borrow(dir: Workdir, path: string) {
  mkdirSync(dirname(dir.path(path)), { recursive: true });
  symlinkSync(join(ROOT, path), dir.path(path), "junction");
}

async function install(spec: string) {
  const dir = new Workdir({ "package.json": '{"type":"module"}', "logs/a.jsonl": CHAT, "logs/b.jsonl": CHAT });
  await exec(dir, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", spec);
  return dir;
}

let copy: Workdir;
let tarball: string;
const installed: Record<string, Workdir> = {};
beforeAll(async () => {
  copy = new Workdir();
  for (const name of [...BUILD_INPUTS, ...PUBLISHED].filter((name) => existsSync(join(ROOT, name))))
    cpSync(join(ROOT, name), copy.path(name), { recursive: true });
  await exec(copy, "git", "init", "--quiet");
  await exec(copy, "git", "add", ".");
  await exec(copy, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Copy");
  const packAndInstall = async () => {
    // The git URL shows that a fresh clone builds, so this route need not install the build tools again.
    borrow(copy, "node_modules");
    tarball = copy.path((await exec(copy, "npm", "pack", "--silent")).trim());
    return install(tarball);
  };
  [installed.tarball, installed.git] = await Promise.all([packAndInstall(), install(`git+${pathToFileURL(copy.cwd)}`)]);
});

test.each(["tarball", "git"])("installed from %s, compact, serve, the library and every export run", async (route) => {
  const dir = installed[route];
  const command = dir.path("node_modules/.bin/ctxwin");
  const flags = "compact logs --out-dir out --tokenizer o200k --jobs 2 --keep-last 3 --json".split(" ");
  const report: Report = JSON.parse(await exec(dir, command, ...flags));
  expect(report).toMatchObject({ tokenizer: "o200k", total: { ok: 2 } });
  expect(report.total.after.tokens).toBeLessThan(report.total.before.tokens * 0.7);

  const input = JSON.stringify({ id: 7, messages: [PROMPT, ...exchange("c1", "one more line\n".repeat(20_000))] });
  const answer = JSON.parse(execFileSync(command, ["serve"], { cwd: dir.cwd, env, input, encoding: "utf8" }));
  expect(answer).toMatchObject({ id: 7, messages: [PROMPT, {}, { content: expect.stringContaining("[ctxwin:") }] });

  dir.write(
    "use.mts",
    `import { compact } from "ctxwin";
     const input = [{ role: "user", content: "a" }, { role: "user", content: "b" }];
     const { messages } = await compact(input, { window: { maxMessages: 1 }, tokenizer: "o200k" });
     console.log(messages.map(({ content }) => content).join());`,
  );
  await exec(dir, tool("tsc"), "use.mts", "--strict", "--module", "nodenext");
  expect(await exec(dir, process.execPath, "use.mjs")).toBe("b\n");

  // Only now, since the command and the main export must do without them.
  for (const peer of PEERS) borrow(dir, `node_modules/${peer}`);
  const imports = EXPORTS.map((name) => `if (Object.keys(await import("${name}")).length > 0) console.log("${name}");`);
  dir.write("all.mts", `${imports.join("\n")}\nexport {};`);
  await exec(dir, tool("tsc"), "all.mts", "--strict", "--module", "nodenext", "--skipLibCheck");
  expect((await exec(dir, process.execPath, "all.mjs")).trim().split("\n")).toEqual(EXPORTS);
  cpSync(join(ROOT, "test/package/use-exports.mjs"), dir.path("use-exports.mjs"));
  expect((await exec(dir, process.execPath, "use-exports.mjs")).trim().split("\n")).toEqual(EXPORTS.slice(1));
});

test("the package has licence notices, source maps, and no internal declarations", () => {
  const dist = "node_modules/ctxwin/dist";
  const files = installed.tarball.files(dist);
  const notices = installed.tarball.read(`${dist}/THIRD-PARTY-NOTICES.txt`);
  for (const name of ["chalk", "commander", "zod"] as const)
    expect(notices).toMatch(new RegExp(`^${name} ${manifest.devDependencies[name]} \\(MIT\\)\\n[^-]*Copyright`, "m"));
  expect(files).toEqual(expect.arrayContaining(["index.js.map", "main.cjs.map", "worker.cjs.map"]));
  const declarations = files.filter((name) => name.endsWith(".d.ts"));
  expect(declarations.map((name) => installed.tarball.read(`${dist}/${name}`)).join()).not.toContain(
    "interface Outline",
  );
});

test("publint and attw find nothing", async () => {
  const [publint, attw] = await Promise.all([
    exec(copy, tool("publint"), "run", tarball, "--strict"),
    exec(copy, tool("attw"), tarball, "--config-path", join(ROOT, ".attw.json"), "--no-definitely-typed"),
  ]);
  expect(publint).toContain("All good");
  expect(attw).toContain("node16 (from ESM)");
});

test("the lock file names no registry, so that it works with any", () => {
  expect(copy.read("package-lock.json")).not.toContain('"resolved"');
});
