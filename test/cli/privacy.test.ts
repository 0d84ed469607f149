import { chmodSync, chownSync, symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { modeFor } from "../../src/io/privacy.js";
import { CHAT, Workdir } from "../support/workdir.js";

let umask: number;
beforeAll(() => {
  umask = process.umask(0o022);
});
afterAll(() => {
  process.umask(umask);
});

function withModes(modes: Record<string, number>) {
  const dir = new Workdir(
    Object.fromEntries(Object.keys(modes).map((name) => [name, name.endsWith(".jsonl") ? CHAT : ""])),
  );
  for (const [name, mode] of Object.entries(modes)) chmodSync(dir.path(name), mode);
  return dir;
}

test.each([
  [[0o644, 0o444], 0o666],
  [[0o644, 0o640], 0o660],
  [[0o600, 0o644], 0o600],
  [[0o604, 0o644], 0o600],
])("inputs with the modes %j allow %i", ([a, b], mode) => {
  const dir = withModes({ "a.jsonl": a, "b.jsonl": b });
  expect(modeFor(dir.path("new/r.html"), [dir.path("a.jsonl"), dir.path("b.jsonl")])).toBe(mode);
});

test("a private folder makes its files private, also through a link, except to a file inside it", () => {
  const dir = withModes({ "own/logs/a.jsonl": 0o644 });
  chmodSync(dir.path("own"), 0o700);
  symlinkSync("own/logs/a.jsonl", dir.path("link.jsonl"));
  expect(modeFor(dir.path("r.html"), [dir.path("link.jsonl")])).toBe(0o600);
  expect(modeFor(dir.path("own/r.html"), [dir.path("link.jsonl")])).toBe(0o666);
});

test.runIf(process.geteuid?.() === 0)("what one group may read is not opened to another", () => {
  const dir = withModes({ "a.jsonl": 0o640 });
  chownSync(dir.path("a.jsonl"), 0, 4242);
  expect(modeFor(dir.path("r.html"), [dir.path("a.jsonl")])).toBe(0o600);
});

test.each([
  ["stats open.jsonl --report new.html", "new.html", 0o644],
  ["stats open.jsonl own.jsonl --report new.html", "new.html", 0o600],
  ["stats own.jsonl --report old.json", "old.json", 0o600],
  ["stats open.jsonl --report closed.json", "closed.json", 0o600],
  ["stats - --report old.json", "old.json", 0o600],
  ["validate open.jsonl --baseline new.json --update-baseline", "new.json", 0o644],
  ["validate own.jsonl --baseline old.json --update-baseline", "old.json", 0o600],
  ["compact own.jsonl -o old.json", "old.json", 0o600],
])("%s writes a file that is no more readable than its input", (args, name, mode) => {
  const dir = withModes({ "open.jsonl": 0o644, "own.jsonl": 0o600, "old.json": 0o666, "closed.json": 0o600 });
  dir.ok(args, { input: CHAT });
  expect([dir.mode(name), dir.read(name) !== ""]).toEqual([mode, true]);
});
