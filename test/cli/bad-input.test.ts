import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { toJsonl } from "../support/files.js";
import { CHAT, fixtureText, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.each<[string, string | Buffer, string]>([
  ["an empty file", "", "the input is empty"],
  ["blank lines", "\uFEFF\n \r\n", "the input is empty"],
  ["an unknown format", '{"level":"info","msg":"up"}\n', "has the keys level, msg"],
  ["conflicting formats", CHAT + fixtureText("formats/anthropic.jsonl"), "conflicting formats"],
  ["Latin-1", Buffer.from(toJsonl([PROMPT, { role: "user", content: "café" }]), "latin1"), "line 2 is not UTF-8"],
  ["UTF-16", utf16(`\uFEFF${CHAT}`), "iconv -f UTF-16"],
  ["big-endian UTF-16", utf16(`\uFEFF${CHAT}`).swap16(), "iconv -f UTF-16"],
  ["a UTF-16 document without a mark", utf16(JSON.stringify([PROMPT], null, 2)), "iconv -f UTF-16"],
  ["a cut .gz", gzipSync(CHAT).subarray(0, 900), "the gzip data is damaged"],
])("refuses %s", (_, content, message) => {
  new Workdir({ "a.jsonl": content }).refuses("compact a.jsonl -o out/b.jsonl", message);
});

test.each([
  ["compact nope.jsonl", "nope.jsonl: cannot be read: no such file"],
  ["validate a.jsonl/x", "cannot be read: not a directory"],
  ["validate", "<stdin>: the input is empty. Name a file"],
  ["validate *.ndjson", "no transcript was found in *.ndjson"],
  ["validate *.jsonl --ignore a.jsonl", "no transcript was found in *.jsonl that --ignore does not match"],
  ["compact a.jsonl --in-place --spill-dir a.jsonl/store", /cannot write to the store .*--spill-dir.*--discard/],
  ["compact a.jsonl --discard -o a.jsonl/b", "cannot write a.jsonl/b"],
  ["compact a.jsonl --from yaml", /'yaml' is invalid.*openai-chat/],
  ["compact a.jsonl --older-than 7", "such as 7d"],
  ["compact a.jsonl --jobs 0", "at least 1"],
  ["compact a.jsonl --report r.txt", ".json or .html"],
  ["compact a.jsonl --zap", "unknown option '--zap'"],
])("refuses %s", (args, message) => {
  new Workdir({ "a.jsonl": CHAT }).refuses(args, message);
});

test("an invalid transcript stops compact with exit 1, and --repair gets past it", () => {
  const dir = new Workdir({ "a.jsonl": toJsonl([PROMPT, ORPHAN]) });
  const { status, stdout, stderr } = dir.run("compact a.jsonl -o b.jsonl");
  expect({ status, stdout, files: dir.list() }).toEqual({ status: 1, stdout: "", files: ["a.jsonl"] });
  expect(stderr).toMatch(/^a\.jsonl:2: error: .*lost.*\[orphan-result\]\n.*Nothing was written. Add --repair/);
  expect(dir.ok("compact a.jsonl --repair").stdout).toBe(toJsonl([PROMPT]));
});

test("a budget out of reach exits 1, writes nothing and names a size that can be reached", () => {
  const dir = new Workdir({ "a.jsonl": CHAT });
  const compact = (budget: unknown) => dir.run(`compact a.jsonl --discard --tokenizer estimate --budget ${budget}`);
  const { status, stdout, stderr } = compact(5);
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(compact(/smallest size it can reach is (\d+)/.exec(stderr)?.[1]).status).toBe(0);
});
