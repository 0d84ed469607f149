import type { StartWorkers } from "../commands/blocks.js";
import { runJob } from "../commands/run-job.js";
import { Interrupted, Progress } from "../io/progress.js";
import type { FileReport } from "../report/types.js";
import type { Job, Settings } from "../writing/job.js";

export interface JobQueue {
  kind: "jobs";
  jobs: readonly Job[];
  settings: Settings;
  /** Shared counters: the flag that stops the work, the next job to take, and the jobs done. */
  stop: Int32Array;
  next: Int32Array;
  done: Int32Array;
}

/** Takes jobs from the shared counter until none is left. The main thread runs this too. */
export async function takeJobs(
  queue: JobQueue,
  progress = new Progress(queue.stop),
  onDone = (): void => {},
  startWorkers?: StartWorkers,
): Promise<[number, FileReport][]> {
  const reports: [number, FileReport][] = [];
  try {
    for (let index = Atomics.add(queue.next, 0, 1); index < queue.jobs.length; index = Atomics.add(queue.next, 0, 1)) {
      reports.push([index, await runJob(queue.jobs[index] as Job, queue.settings, progress, startWorkers)]);
      Atomics.add(queue.done, 0, 1);
      onDone();
    }
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
  return reports;
}
