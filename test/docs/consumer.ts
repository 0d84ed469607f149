import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cleanEnv } from "../support/cli.js";
import { ROOT, scratch } from "../support/files.js";
import { blocks, PAGES } from "./pages.js";

export const SDKS = ["@anthropic-ai/sdk", "@langchain/core", "@openai/agents", "ai", "langchain", "openai", "zod"];

/** Every `ts` block of the README and the docs. */
export const samples = () =>
  PAGES.flatMap((page) =>
    blocks(page, "ts|typescript").map(({ line, code }) => ({ name: `${page.replace(/\W/g, "-")}-line-${line}`, code })),
  );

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
