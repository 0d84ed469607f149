import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.js";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { REPORTERS } from "../../src/report/index.js";
import { RULES } from "../../src/rules/index.js";
import { ctxwin } from "../support/cli.js";
import { fixture, ROOT } from "../support/files.js";
import { Workdir } from "../support/workdir.js";

const PAGES = readdirSync(join(ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? [`docs/${name}`] : []));
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const found = (text: string, pattern: RegExp) => [...new Set(Array.from(text.matchAll(pattern), (match) => match[1]))];
const firstColumn = (page: string) => found(read(page), /^\| `([a-z][a-z-]*)` \|/gm);

const { commands } = buildProgram(() => {});
const FLAGS = [...new Set(commands.flatMap(({ options }) => options.map(({ long }) => long)))];
const FLAG = /(?<![\w-])(--[a-z][a-z-]*)/g;

test("the reference pages list exactly the flags", () => {
  const documented = found(read("docs/commands.md") + read("docs/policy.md"), FLAG);
  expect(documented.sort()).toEqual(FLAGS.toSorted());
});

test.each(["README.md", ...PAGES])("every ctxwin command line in %s has flags that its command takes", (page) => {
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

test("the README links every page, and no link is dead", () => {
  expect(PAGES.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  const dead = ["README.md", ...PAGES].flatMap((page) =>
    found(read(page), /\]\((?!https?:)([^)#]+)/g).filter((target) => !existsSync(join(ROOT, dirname(page), target))),
  );
  expect(dead).toEqual([]);
});

test("the README shows the figures that the demo prints", () => {
  const { stdout } = ctxwin(["compact", fixture("session.jsonl"), "--dry-run"], new Workdir());
  const before = /^ {2}Tokens \(estimate\) +[\d,]+/m.exec(stdout)?.[0].replace(/ +/g, " ");
  expect(read("README.md").replace(/ +/g, " ")).toContain(before);
});
