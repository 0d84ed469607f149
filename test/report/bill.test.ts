import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createCompactor, MemoryBackend } from "../../src/index.js";
import { chat, exchange, log } from "../library/conversations.js";
import { cleanEnv } from "../support/cli.js";
import { ROOT, toJsonl } from "../support/files.js";
import { fixtureText, PROMPT, Workdir } from "../support/workdir.js";

const ANSWER = { role: "assistant", content: "Built." };
/** Results of several sizes, one of which is evicted. */
const LONG = [
  PROMPT,
  ...Array.from({ length: 80 }, (_, job) =>
    exchange(`c${job}`, log(job, job === 9 ? 2500 : 40 + 30 * (job % 7))),
  ).flat(),
  ANSWER,
];

const statsOf = (files: Record<string, string>, ...flags: string[]) =>
  new Workdir(files).report(["stats", ".", ...flags]).report.total.stats;

/** The bill of the real loop, where a cut rewrites the whole cache. */
async function billOfLoop(preset: "none" | "balanced" | "aggressive") {
  const compactor = createCompactor({ preset, backend: new MemoryBackend() });
  let [bill, sent] = [0, 0];
  for (let end = 1; end < LONG.length; end += 2) {
    const { cut, after } = (await compactor.compact(LONG.slice(0, end))).report;
    const cached = cut.happened ? 0 : sent;
    sent = after.tokens;
    bill += 0.1 * cached + 1.25 * (sent - cached);
  }
  return bill;
}

test("each preset's share is close to that of the real loop", async () => {
  const [balanced, aggressive] = statsOf({ "long.jsonl": toJsonl(LONG) })?.presets ?? [];
  const uncompacted = await billOfLoop("none");
  expect(balanced.uncompactedBill).toBeCloseTo(uncompacted, -1);
  expect(balanced.billShare).toBeCloseTo((await billOfLoop("balanced")) / uncompacted, 1);
  expect(aggressive.billShare).toBeCloseTo((await billOfLoop("aggressive")) / uncompacted, 1);
  expect(aggressive.billShare).toBeLessThan(Number(balanced.billShare));
});

test("a short conversation costs the same, and one without a reply has no bill", () => {
  expect(statsOf({ "short.jsonl": toJsonl(chat(15)) })?.presets).toMatchObject(
    Array(2).fill({ billShare: 1, loopCuts: 0 }),
  );
  expect(JSON.stringify(statsOf({ "prompt.jsonl": toJsonl([PROMPT]) }))).not.toMatch(/billShare|billNote/);
});

test("a batch's share is that of the summed bills", () => {
  const files = { "long.jsonl": toJsonl(LONG), "short.jsonl": toJsonl(chat(15)) };
  const { files: reports, total } = new Workdir(files).report("stats .").report;
  const [long, short] = reports.map(({ stats }) => stats?.presets[0]);
  const sum = (key: "loopBill" | "uncompactedBill") => Number(long?.[key]) + Number(short?.[key]);
  expect(total.stats?.presets[0].billShare).toBeCloseTo(sum("loopBill") / sum("uncompactedBill"), 2);
});

test("the model sets the prices", () => {
  const billOf = (...flags: string[]) => statsOf({ "long.jsonl": toJsonl(LONG) }, ...flags)?.presets[0].uncompactedBill;
  expect(billOf("--model", "gpt-4o")).toBeGreaterThan(3 * Number(billOf()));
});

test("the terminal, the JSON and the page give the share, and say that it is a replay", () => {
  const folder = new Workdir({ "long.jsonl": toJsonl(LONG) });
  const { stdout } = folder.ok("stats long.jsonl --report page.html");
  const stats = folder.report("stats long.jsonl").file.stats;
  for (const text of [stdout, folder.read("page.html")])
    expect(text).toContain(`${(100 * Number(stats?.presets[0].billShare)).toFixed(1)}%`);
  for (const text of [stdout, folder.read("page.html"), stats?.billNote])
    expect(text).toMatch(/is a replay .* cannot see extra steps/);
});

test("the benchmark gives a packed session with a BOM and CRLF the plain one's bill, and names what it leaves out", () => {
  const session = fixtureText("session.jsonl");
  const { cwd } = new Workdir({
    "a.jsonl": session,
    "b.jsonl.gz": gzipSync(`\ufeff${session.replaceAll("\n", "\r\n")}`),
    "chat.jsonl": toJsonl(chat(1)),
  });
  const args = ["--import", "tsx", join(ROOT, "test/bench/bill.ts"), cwd, "--per-file", "--options", '{"trigger":1}'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: ROOT,
    env: cleanEnv(),
    encoding: "utf8",
  });
  expect([status, stderr]).toEqual([0, "Left out chat.jsonl: it is no Claude Code session with a reply.\n"]);
  const [plain, packed] = Array.from(stdout.matchAll(/\.jsonl\S* +(\d\.\d{3} .*)/g), (match) => match[1]);
  expect(packed).toBe(plain);
  expect(Number.parseFloat(plain)).not.toBe(1);
});
