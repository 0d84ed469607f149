import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/files.js";

const MODULE =
  /(?:from|import|require)\s*\(?\s*["'](?:node:)?(?:net|tls|dgram|dns|http|https|http2|undici)(?:\/\w+)?["']/;
const GLOBAL = /(?<![\w.])fetch\s*\(|globalThis\.fetch|new\s+(?:WebSocket|XMLHttpRequest|EventSource)\b/;

test.each(["src", "dist", "bin"])("%s uses no network module and no fetch", (folder) => {
  const names = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" });
  const code = names.filter((name) => /\.[cm]?[jt]s$/.test(name));
  const reachesOut = (name: string) =>
    [MODULE, GLOBAL].some((use) => use.test(readFileSync(join(ROOT, folder, name), "utf8")));
  expect(code.length).toBeGreaterThan(0);
  expect(code.filter(reachesOut)).toEqual([]);
});
