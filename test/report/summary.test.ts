import { expect, test } from "vitest";
import { formatCount } from "../../src/report/numbers.js";
import { fixture, readJsonl, toJsonl } from "../support/files.js";
import { CHAT, fixtureText, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const SESSION = fixtureText("session.jsonl");
const BROKEN = toJsonl([PROMPT, ORPHAN]);
const ROW = { messages: readJsonl(fixture("formats/openai-chat.jsonl")) };
const workdir = () =>
  new Workdir({
    "a.jsonl": CHAT,
    "s.jsonl": SESSION,
    "bad.jsonl": BROKEN,
    "set.jsonl": toJsonl([ROW, ROW]),
    "logs/a.jsonl": CHAT,
    "logs/short.jsonl": toJsonl([PROMPT]),
  });

test.each([
  ["compact a.jsonl -o b.jsonl", /^Compacted a.jsonl from [\d,]+ to [\d,]+ tokens \(-[\d.]+%\)\.\n/],
  ["compact set.jsonl -o b.jsonl", /^Compacted 2 conversations of set.jsonl from /],
  ["compact logs --in-place", /^Compacted 2 files from .*\n.*1 of the files needed no change\./],
  ["compact a.jsonl --in-place --keep-last 99", /^Found nothing to cut in a.jsonl .*the file is left as it is/s],
  ["repair bad.jsonl -o b.jsonl", /^Fixed 1 fault in bad.jsonl\.\n/],
  ["repair a.jsonl --in-place", /^Found nothing to repair in a.jsonl\.\n/],
  ["stats a.jsonl", /^Counted [\d,]+ tokens in a.jsonl \(39 messages, /],
])("%s opens with what happened", (args, opening) => {
  expect(workdir().ok(args).stdout).toMatch(opening);
});

test("a recorded figure that is too low to show the cut does not lead", () => {
  const dir = new Workdir({ "s.jsonl": SESSION.replace(/(_tokens":)\d+/g, "$11") });
  const { stdout } = dir.ok("compact s.jsonl -o b.jsonl --report r.json");
  const { context, before, after } = JSON.parse(dir.read("r.json")).total;
  expect(context.after).toBe(context.before);
  expect(stdout).toContain(
    `Compacted s.jsonl from ${formatCount(before.tokens)} to ${formatCount(after.tokens)} tokens`,
  );
  expect(stdout).not.toContain("as Claude Code counts it");
});

test("a session's report leads with the client's figure, and so does its restore", () => {
  const dir = workdir();
  const { stdout } = dir.ok("compact s.jsonl -o b.jsonl --report r.json");
  const { context, before, after } = JSON.parse(dir.read("r.json")).total;
  const [from, to] = [formatCount(context.before), formatCount(context.after)];
  const [headline, explanation] = stdout.split("\n");
  expect(headline).toContain(`from ${from} to ${to} tokens`);
  expect(explanation).toContain("as Claude Code counts it");
  expect(explanation).toContain(`from ${formatCount(before.tokens)} to ${formatCount(after.tokens)} tokens`);
  expect(dir.ok("restore b.jsonl -o c.jsonl").stdout).toMatch(`Restored b.jsonl, from ${to} to ${from} tokens`);
});

test.each(["", "--preset aggressive", "--fold", "--budget 20%", "--max-messages 10", "--discard"])(
  "the rows of a dry run with %j add up, and claim nothing",
  (flags) => {
    const dir = workdir();
    const { stdout } = dir.ok(`compact s.jsonl --dry-run --report r.json ${flags}`.trim());
    const { before, after } = JSON.parse(dir.read("r.json")).total;
    const saved = [...stdout.matchAll(/^ {2}Would .* {2}(-?[\d,]+)$/gm)].map(([, tokens]) => tokens.replace(",", ""));
    expect(saved.reduce((sum, tokens) => sum + Number(tokens), 0)).toBe(before.tokens - after.tokens);
    expect(stdout).not.toMatch(/^ *(?:Compacted|Moved|Removed|Replaced|Added|Lowered)\b|\badded\b/m);
    expect(stdout).not.toMatch(/\b(?:pass|evict|prune|bridge|stub|spill)/i);
  },
);

test("results are said to be moved only where they are stored", () => {
  expect(workdir().ok("compact a.jsonl -o b.jsonl").stdout).toContain("Moved 5 older tool results to files");
  const { stdout } = workdir().ok("compact a.jsonl -o b.jsonl --discard");
  expect(stdout).toMatch(/Replaced \d+ older tool results with a placeholder/);
  expect(stdout).not.toContain("Moved");
});

test("the HTML page has the screen's sentences, and JSON has none of their data", () => {
  const dir = workdir();
  const [headline] = dir.ok("compact a.jsonl --dry-run --report r.html").stdout.split("\n");
  expect(dir.read("r.html")).toContain(`<h1>${headline}</h1>`);
  expect(dir.read("r.html")).toContain("Would move 5 older tool results to files");
  expect(dir.ok("compact a.jsonl --dry-run --json").stdout).not.toMatch(/"(?:changes|settings)"/);
});
