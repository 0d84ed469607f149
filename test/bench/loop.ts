// The work of a loop, in one-off compactions of its final history. Usage: npm run bench:loop -- [steps]
import { type CompactorOptions, compact, createCompactor, MemoryBackend } from "../../src/index.js";
import { round } from "../loop/histories.js";

const WARM_UP_RUNS = 10;
const steps = Number(process.argv[2] ?? 1000);

async function cpuSeconds(work: () => Promise<unknown>) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

const median = async (runs: number, work: () => Promise<unknown>) => {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await cpuSeconds(work));
  return times.sort((a, b) => a - b)[runs >> 1];
};

console.log("| Options | Lines a result | One-off | Cold start | All steps |\n|---|--:|--:|--:|--:|");
for (const options of [{}, { preset: "aggressive" }, { budget: "40k" }] as CompactorOptions[]) {
  for (const lines of [25, 100]) {
    const rounds = Array.from({ length: steps }, (_, step) => round(step, lines));
    const history = JSON.parse(JSON.stringify([{ role: "user", content: "Build it." }, ...rounds.flat()]));
    const own = () => ({ ...options, backend: new MemoryBackend() });
    // Let V8 optimise first, or the first row would mostly measure its compiler.
    for (let run = 0; run < WARM_UP_RUNS; run++) await compact(history, own());
    const once = await median(7, () => compact(history, own()));
    const cold = await median(3, () => createCompactor(own()).compact(history));
    const all = await cpuSeconds(async () => {
      const compactor = createCompactor(own());
      for (let end = 1; end <= history.length; end += 2) await compactor.compact(history.slice(0, end));
    });
    const ratios = [cold, all].map((seconds) => (seconds / once).toFixed(1));
    console.log(`| ${JSON.stringify(options)} | ${lines} | ${Math.round(once * 1000)} ms | ${ratios.join(" | ")} |`);
  }
}
