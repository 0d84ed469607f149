import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { REPORTERS } from "../../src/report/index.js";
import { RULES } from "../../src/rules/index.js";
import { ROOT } from "../support/files.js";
import { PAGES, read } from "./pages.js";

const found = (text: string, pattern: RegExp) => [...new Set(Array.from(text.matchAll(pattern), (match) => match[1]))];
const firstColumn = (page: string) => found(read(page), /^\| `([a-z][a-z-]*)` \|/gm);

const { commands } = buildProgram(() => {});
const FLAGS = [...new Set(commands.flatMap(({ options }) => options.map(({ long }) => long)))];
const FLAG = /(?<![\w-])(--[a-z][a-z-]*)/g;

test("the reference pages list exactly the flags", () => {
  const documented = found(read("docs/commands.md") + read("docs/policy.md"), FLAG);
  expect(documented.sort()).toEqual(FLAGS.toSorted());
});

test.each(PAGES)("every ctxwin command line in %s has flags that its command takes", (page) => {
  const lines = Array.from(read(page).matchAll(/\bctxwin ([a-z]+) ([^`|\n]*)/g));
  const unknown = lines.flatMap(([, name, rest]) => {
    const known = commands.find((command) => command.name() === name)?.options.map(({ long }) => long);
    return known ? found(rest, FLAG).filter((flag) => flag !== "--help" && !known.includes(flag)) : [];
  });
  expect(unknown).toEqual([]);
});

test("the commands page lists the commands and reporters", () => {
  const page = read("docs/commands.md");
  expect(found(page, /^\| `ctxwin (\w+)/gm).sort()).toEqual(commands.map((command) => command.name()).sort());
  expect(Object.keys(REPORTERS).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("the rules page lists the rules in repair order, with their severities", () => {
  expect(firstColumn("docs/rules.md")).toEqual(RULES.map(({ name }) => name));
  for (const { name, severity } of RULES) {
    const usual = typeof severity === "function" ? severity({ adjacency: "strict" }) : severity;
    expect(read("docs/rules.md")).toContain(`| \`${name}\` | ${usual}`);
  }
});

test("the formats page lists the formats", () => {
  expect(firstColumn("docs/formats.md").sort()).toEqual(FORMAT_NAMES.toSorted());
});

test("the README links every page", () => {
  expect(PAGES.filter((page) => !read("README.md").includes(`](${page})`))).toEqual(["README.md"]);
});

/** The names that GitHub gives to a page's headings. */
const anchors = (page: string) =>
  found(read(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a file or heading that exists", () => {
  const dead = PAGES.flatMap((page) =>
    found(read(page), /\]\((?!https?:)([^)]+)\)/g).flatMap((link) => {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(page), file) : page;
      const exists = existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor));
      return exists ? [] : [`${page}: ${link}`];
    }),
  );
  expect(dead).toEqual([]);
});
