import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanEnv } from "../support/cli.js";
import { ROOT, scratch } from "../support/files.js";

export const SDKS = ["@anthropic-ai/sdk", "@langchain/core", "@openai/agents", "ai", "langchain", "openai", "zod"];

/** Every `ts` block of the README and the docs. */
export function samples() {
  const docs = readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`);
  const pages = ["README.md", ...docs].filter((page) => page.endsWith(".md") && existsSync(join(ROOT, page)));
  return pages.flatMap((page) => {
    const text = readFileSync(join(ROOT, page), "utf8");
    return Array.from(text.matchAll(/^ *```(?:ts|typescript)\r?\n(.*?)^ *```/gms), (match) => ({
      name: `${page.replace(/\W/g, "-")}-line-${text.slice(0, match.index).split("\n").length}`,
      code: match[1] ?? "",
    }));
  });
}

/** A project with the built package, the named packages and the given source files. */
export function consumer(files: Record<string, string>, packages: readonly string[] = []) {
  const folder = scratch();
  for (const name of ["package.json", "dist"]) {
    cpSync(join(ROOT, name), join(folder, "node_modules/ctxwin", name), { recursive: true });
  }
  for (const name of ["gpt-tokenizer", ...packages]) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link, "junction");
  }
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  for (const [name, code] of Object.entries(files)) writeFileSync(join(folder, name), code);
  return folder;
}

export function node(folder: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: folder,
    env: cleanEnv(),
    encoding: "utf8",
  });
  return { status, stdout, stderr };
}

/** Compiles each file to a `.js` beside it. */
export function tsc(folder: string, options: object = {}) {
  const compilerOptions = { strict: true, target: "es2022", module: "nodenext", types: [], ...options };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  return node(folder, join(ROOT, "node_modules/typescript/bin/tsc"));
}

export const CLEAN = { status: 0, stdout: "", stderr: "" };
