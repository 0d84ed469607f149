import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MAX_NESTING, MAX_RECORD_BYTES, MIB } from "../../src/limits.js";
import { runWith, shell } from "../support/faults.js";
import { toJsonl } from "../support/files.js";
import { chatOf, exchange, PROMPT, Workdir } from "../support/workdir.js";

// Each command here runs with its heap capped below the size of its input.

const nested = (depth: number) =>
  `{"role":"user","content":"Hi","extra":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}\n`;
/** Gzip members can be joined, so this expands by a mebibyte each time that it is repeated. */
const GZIP_MEMBER = gzipSync(`${" ".repeat(1023)}\n`.repeat(1024));

function expectRefusal(dir: Workdir, message: string) {
  const { status, stderr } = runWith(dir, "compact a.jsonl --in-place", {});
  expect(stderr).toContain(message);
  expect({ status, files: dir.list() }).toEqual({ status: 2, files: ["a.jsonl"] });
}

test("a line over the limit", () => {
  const dir = new Workdir({ "a.jsonl": toJsonl([PROMPT]) });
  truncateSync(dir.path("a.jsonl"), 4 * MAX_RECORD_BYTES);
  expectRefusal(dir, "line 2 is over 128 MiB");
});

test("nesting over the limit", () => {
  expectRefusal(new Workdir({ "a.jsonl": nested(5 * MIB) }), "line 1 nests over 1000 levels");
});

test("a .gz that expands too far", () => {
  expectRefusal(new Workdir({ "a.jsonl": Buffer.concat(Array(4096).fill(GZIP_MEMBER)) }), "expands to over 200 times");
});

test.each([
  ["line", "cat /dev/zero", "a line is over 128 MiB"],
  [".gz", "while cat many.gz; do :; done", "expands to over 200 times"],
])("a %s without end on a pipe", (_, producer, message) => {
  const dir = new Workdir({ "many.gz": Buffer.concat(Array(64).fill(GZIP_MEMBER)) });
  const { status, stderr } = shell(dir, `ulimit -f 400000; ${producer} | ctxwin validate`);
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

test("nesting at the limit, and a line of 13 MB, are fine", () => {
  const original = nested(MAX_NESTING) + chatOf(exchange("a", "x".repeat(13e6)));
  const dir = new Workdir({ "a.jsonl": original });
  expect(runWith(dir, "compact a.jsonl --in-place", {}).status).toBe(0);
  expect(dir.read("a.jsonl").length).toBeLessThan(5000);
  expect(dir.ok("restore a.jsonl").stdout === original).toBe(true);
});
