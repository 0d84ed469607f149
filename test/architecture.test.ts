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

test("formats, rules and passes do not touch the disk", () => {
  const pure = FILES.filter((file) =>
    ["json", "transcript", "formats", "rules", "passes", "rewrite"].includes(folderOf(file)),
  );
  expect(pure.filter((file) => read(file).includes('"node:fs'))).toEqual([]);
});
