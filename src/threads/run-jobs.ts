import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import type { Worker } from "node:worker_threads";
import { sumOf } from "../collections.js";
import type { BlockWorker, StartWorkers } from "../commands/blocks.js";
import { STDIN } from "../io/input.js";
import { LineStream } from "../io/line-stream.js";
import { statOf } from "../io/paths.js";
import { Interrupted, onSignals, Progress, SIGNALS } from "../io/progress.js";
import { MIB } from "../limits.js";
import type { FileReport } from "../report/types.js";
import type { Job, Settings } from "../writing/job.js";
import { type BlockWorkerData, blockWorkerIn } from "./block-worker.js";
import { type JobQueue, takeJobs } from "./job-queue.js";

/** Starting a thread pays off at about this much input for it. */
const BYTES_PER_THREAD = 16 * MIB;
/** Opening a file costs as much as reading this. */
const FILE_OVERHEAD_BYTES = 32 * 1024;
/** Each thread takes memory, and one of them does all the writing, so more would add little. */
const MAX_DATASET_THREADS = 4;

const sharedCounter = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));

const threadsFor = (bytes: number): number => Math.min(availableParallelism(), Math.ceil(bytes / BYTES_PER_THREAD));

const defaultThreads = (jobs: readonly Job[]): number =>
  threadsFor(sumOf(jobs, ({ path }) => FILE_OVERHEAD_BYTES + (statOf(path)?.size ?? 0)));

async function startThread(workerData: JobQueue | BlockWorkerData): Promise<Worker> {
  const { Worker } = await import("node:worker_threads");
  return new Worker(createRequire(import.meta.url).resolve("./worker.cjs"), { workerData });
}

async function inWorker(queue: JobQueue): Promise<[number, FileReport][]> {
  const [reports] = await once(await startThread(queue), "message");
  return reports;
}

/** Starts block workers for a dataset. It is used only where the command has a single job. */
function workersFor(job: Job, wanted: number | undefined): StartWorkers {
  return async (dataset, settings, running) => {
    const { fd, size } = dataset;
    if (fd === undefined && !(dataset instanceof LineStream)) return [];
    const threads = wanted ?? Math.min(threadsFor(size), MAX_DATASET_THREADS);
    const start = (): Promise<BlockWorker> =>
      startThread({ kind: "blocks", job, settings, fd, size }).then(blockWorkerIn);
    return Promise.all(Array.from({ length: threads - 1 - running }, start));
  };
}

interface ProgressDisplay {
  show(text: string, share: number): void;
  clear(): void;
}

/** The reports come back in the jobs' order, however many threads share the work. */
export async function runJobs(
  jobs: readonly Job[],
  settings: Settings,
  wanted: number | undefined,
  progressBar: ProgressDisplay,
): Promise<FileReport[]> {
  const readsStdin = jobs.some(({ path }) => path === STDIN);
  const threads = jobs.length === 1 || readsStdin ? 1 : Math.min(jobs.length, wanted ?? defaultThreads(jobs));
  const queue: JobQueue = {
    kind: "jobs",
    jobs,
    settings,
    stop: sharedCounter(),
    next: sharedCounter(),
    done: sharedCounter(),
  };
  const showFiles = (): void =>
    progressBar.show(`${queue.done[0]} of ${jobs.length} files`, (queue.done[0] ?? 0) / jobs.length);
  const progress = new Progress(
    queue.stop,
    jobs.length === 1 ? (activity, share) => progressBar.show(activity, share) : showFiles,
  );
  const startWorkers = jobs.length === 1 ? workersFor(jobs[0] as Job, wanted) : undefined;

  // A signal becomes an orderly stop, so that no temp file stays behind.
  const restoreSignals = onSignals((signal) => Atomics.store(queue.stop, 0, SIGNALS[signal]));
  try {
    const workers = Array.from({ length: threads - 1 }, () => inWorker(queue));
    const shares = await Promise.all([...workers, takeJobs(queue, progress, showFiles, startWorkers)]);
    if (queue.stop[0]) throw new Interrupted(queue.stop[0]);
    return shares
      .flat()
      .sort(([a], [b]) => a - b)
      .map(([, report]) => report);
  } finally {
    restoreSignals();
    progressBar.clear();
  }
}
