import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/files.js";

const SOURCE = join(ROOT, "src");
const FILES = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
const read = (file: string) => readFileSync(join(SOURCE, file), "utf8");
const folderOf = (file: string) => (file.includes(sep) ? file.split(sep)[0] : "");

/** The folders in the order of the architecture page's table. Files directly in src/ come before them all. */
const ORDER = readFileSync(join(ROOT, "docs/architecture.md"), "utf8")
  .split("\n")
  .flatMap((line) =>
    /^\| `(?!src)/.test(line) ? Array.from(line.split("|")[1].matchAll(/`(\w+)\/`/g), (match) => match[1]) : [],
  );

test("the architecture page lists every folder", () => {
  expect([...new Set(FILES.map(folderOf))].filter(Boolean).sort()).toEqual(ORDER.toSorted());
});

test("imports run one way through the pipeline", () => {
  const backwards = FILES.filter((file) => file !== "index.ts").flatMap((file) =>
    Array.from(read(file).matchAll(/(?:from |import\()"(\.[^"]+\.js)"/g), (match) => join(dirname(file), match[1]))
      .filter((target) => ORDER.indexOf(folderOf(target)) > ORDER.indexOf(folderOf(file)))
      .map((target) => `${file} imports ${target}`),
  );
  expect(backwards).toEqual([]);
});

/** The source files that running `file` loads, and the packages and built-in modules. Type imports load nothing. */
function loadedBy(file: string, loaded = new Set([file])): Set<string> {
  for (const [, name] of read(file).matchAll(/^(?:import|export) (?!type )[^;]*?from "([^"]+)";/gm)) {
    const target = name.startsWith(".") ? join(dirname(file), name).replace(/\.js$/, ".ts") : name;
    if (loaded.has(target)) continue;
    loaded.add(target);
    if (target.endsWith(".ts")) loadedBy(target, loaded);
  }
  return loaded;
}

test("the engine touches no disk, starts no thread and prints nothing", () => {
  const entries = [
    ...FILES.filter((file) => folderOf(file) === "engine"),
    "reading/outline-builder.ts",
    "rewrite/rewrite.ts",
  ];
  const loaded = [...new Set(entries.flatMap((file) => [...loadedBy(file)]))];
  expect(loaded.filter((name) => /^node:(?:fs|worker_threads|child_process|os|tty)/.test(name))).toEqual([]);
  expect(loaded.filter((name) => name.endsWith(".ts") && /\b(?:process|console)\.\w/.test(read(name)))).toEqual([]);
});
