// What compacting in a loop does to the input bill, as a share of the same replay without compaction.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import glob from "fast-glob";
import { addNumbers } from "../../src/collections.js";
import { causeOf } from "../../src/errors.js";
import { type CompactOptions, compact, createCompactor, MemoryBackend } from "../../src/index.js";
import { table } from "../../src/report/terminal.js";
import { noTotals, replay, type Totals } from "./bill-model.js";
import { conversationOf, type Message } from "./bill-sessions.js";

const USAGE = `usage: npm run bench:bill -- FOLDER [--options JSON]... [--system TOKENS] [--one-off] [--per-file]
  FOLDER      holds Claude Code sessions, as .jsonl or .jsonl.gz
  --options   the compactor's options, in place of the default, the aggressive preset and a budget of 40k
  --system    the size of the system prompt and tools, which the files lack (default: 20000)
  --one-off   call compact() before each request, in place of the loop compactor
  --per-file  add a row for each session`;
const POLICIES = ["{}", '{"preset":"aggressive"}', '{"budget":"40k"}'];
/** Pointers are as long as a coding agent's. */
const PREFIX = "/home/dev/.claude/projects/-home-dev-code-my-project/large_tool_results/";
const HEADING = ["Bill", "Worst", "Prefix cache", "Sent", "Requests", "Breaks", "Latest thinking", "Stale thinking"];

type Pair = [uncompacted: Totals, compacted: Totals];

function preparer(given: CompactOptions, oneOff: boolean | undefined): (history: Message[]) => Promise<Message[]> {
  const options = { format: "anthropic", backend: new MemoryBackend(PREFIX), ...given };
  const compactor = createCompactor(options);
  return async (history) => (await (oneOff ? compact(history, options) : compactor.compact(history))).messages;
}

function row(name: string, pairs: readonly Pair[]): string[] {
  const [before, after] = [noTotals(), noTotals()];
  for (const [uncompacted, compacted] of pairs) {
    addNumbers(before, uncompacted);
    addNumbers(after, compacted);
  }
  const share = (key: keyof Totals) => (before[key] > 0 ? (after[key] / before[key]).toFixed(3) : "-");
  const worst = Math.max(...pairs.map(([uncompacted, { bill }]) => bill / uncompacted.bill)).toFixed(3);
  const cells = [share("bill"), worst, share("prefixBill"), share("sent"), after.requests, after.cacheBreaks];
  return [name, ...cells, share("latestThinking"), after.staleThinking].map(String);
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      options: { type: "string", multiple: true, default: POLICIES },
      system: { type: "string", default: "20000" },
      "one-off": { type: "boolean" },
      "per-file": { type: "boolean" },
    },
  });
  if (positionals.length !== 1 || !/^\d+$/.test(values.system)) throw new Error(USAGE);
  // npm runs a script in the project's folder, not in the caller's.
  const folder = resolve(process.env.INIT_CWD ?? ".", positionals[0]);
  const policies = values.options.map((text): CompactOptions => JSON.parse(text));
  // Bad options would otherwise be reported once for each session.
  for (const policy of policies) createCompactor(policy);

  const sessions = new Map<string, Pair[]>();
  for (const name of glob.sync("**/*.jsonl{,.gz}", { cwd: folder }).sort()) {
    try {
      const [messages, system] = [conversationOf(resolve(folder, name)), Number(values.system)];
      const uncompacted = await replay(messages, async (history) => history, system);
      const pairs: Pair[] = [];
      for (const policy of policies)
        pairs.push([uncompacted, await replay(messages, preparer(policy, values["one-off"]), system)]);
      sessions.set(name, pairs);
    } catch (error) {
      console.error(`Left out ${name}: ${causeOf(error)}`);
    }
  }
  if (sessions.size === 0) throw new Error(`${folder} holds no session that can be replayed.`);

  const rows = values.options.flatMap((text, index) => [
    row(
      text,
      Array.from(sessions.values(), (pairs) => pairs[index]),
    ),
    ...(values["per-file"] ? Array.from(sessions, ([name, pairs]) => row(`  ${name}`, [pairs[index]])) : []),
  ]);
  console.log(`Sessions: ${sessions.size}. Shares are of the same replay without compaction.\n`);
  console.log(table([["Options", ...HEADING], ...rows], "lrrrrrrrr").join("\n"));
  console.log("\nA replay cannot see extra steps that an agent might take, output tokens, or a cache that expires.");
}

await main().catch((error: unknown) => {
  console.error(causeOf(error));
  process.exitCode = 2;
});
