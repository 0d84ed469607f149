import { once } from "node:events";
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { sumOf } from "../collections.js";
import { STDIN } from "../io/input.js";
import { Interrupted, Pace } from "../io/pace.js";
import { MIB } from "../limits.js";
import type { Job, Settings } from "../pipeline/job.js";
import { takeJobs, type WorkerTask } from "../pipeline/take-jobs.js";
import type { FileReport } from "../report/types.js";
import type { Progress } from "./progress.js";

/** A thread repays its start-up on about this much input. Opening a file costs as much as reading its overhead. */
const BYTES_PER_THREAD = 16 * MIB;
const FILE_OVERHEAD_BYTES = 32 * 1024;
const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

function defaultThreads(jobs: readonly Job[]): number {
  const work = sumOf(jobs, ({ path }) => FILE_OVERHEAD_BYTES + (statSync(path, { throwIfNoEntry: false })?.size ?? 0));
  return Math.min(availableParallelism(), Math.ceil(work / BYTES_PER_THREAD));
}

async function inWorker(task: WorkerTask): Promise<[number, FileReport][]> {
  const { Worker } = await import("node:worker_threads");
  const [reports] = await once(
    new Worker(createRequire(import.meta.url).resolve("./worker.cjs"), { workerData: task }),
    "message",
  );
  return reports;
}

/** Turns a signal into an orderly stop, so that no temp file stays behind. Gives a function that undoes this. */
function stopOnSignals(stop: Int32Array, readsStdin: boolean): () => void {
  const handler = (signal: keyof typeof SIGNALS): void => {
    Atomics.store(stop, 0, SIGNALS[signal]);
    if (readsStdin) process.stdin.destroy(new Interrupted());
  };
  for (const signal of Object.keys(SIGNALS)) process.on(signal, handler);
  return () => {
    for (const signal of Object.keys(SIGNALS)) process.off(signal, handler);
  };
}

/** The reports come back in the jobs' order, however many threads share the work. */
export async function runJobs(
  jobs: readonly Job[],
  settings: Settings,
  wanted: number | undefined,
  progress: Progress,
): Promise<FileReport[]> {
  const counter = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));
  const task: WorkerTask = { jobs, settings, stop: counter(), next: counter(), done: counter() };
  const readsStdin = jobs.some(({ path }) => path === STDIN);
  const threads = jobs.length === 1 || readsStdin ? 1 : Math.min(jobs.length, wanted ?? defaultThreads(jobs));
  const showFiles = (): void =>
    progress.show(`${task.done[0]} of ${jobs.length} files`, (task.done[0] ?? 0) / jobs.length);
  const pace = new Pace(task.stop, jobs.length === 1 ? (activity, share) => progress.show(activity, share) : showFiles);

  const restoreSignals = stopOnSignals(task.stop, readsStdin);
  try {
    const workers = Array.from({ length: threads - 1 }, () => inWorker(task));
    const shares = await Promise.all([...workers, takeJobs(task, pace, showFiles)]);
    if (task.stop[0]) throw new Interrupted(task.stop[0]);
    return shares
      .flat()
      .sort(([a], [b]) => a - b)
      .map(([, report]) => report);
  } finally {
    restoreSignals();
    progress.clear();
  }
}
