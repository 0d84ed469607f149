import { runJob } from "../commands/index.js";
import { Interrupted, Progress } from "../io/progress.js";
import type { FileReport } from "../report/types.js";
import type { Hire, Job, Settings } from "../writing/task.js";

export interface WorkerTask {
  jobs: readonly Job[];
  settings: Settings;
  /** Shared counters: the flag that stops the work, the next job to take, and the jobs done. */
  stop: Int32Array;
  next: Int32Array;
  done: Int32Array;
}

/** Takes jobs from the shared counter until none is left. The main thread runs this too. */
export async function takeJobs(
  task: WorkerTask,
  progress = new Progress(task.stop),
  onDone = (): void => {},
  hire?: Hire,
): Promise<[number, FileReport][]> {
  const reports: [number, FileReport][] = [];
  try {
    for (let index = Atomics.add(task.next, 0, 1); index < task.jobs.length; index = Atomics.add(task.next, 0, 1)) {
      reports.push([index, await runJob(task.jobs[index] as Job, task.settings, progress, hire)]);
      Atomics.add(task.done, 0, 1);
      onDone();
    }
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
  }
  return reports;
}
