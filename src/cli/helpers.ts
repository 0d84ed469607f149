import { on } from "node:events";
import type { MessagePort, Worker } from "node:worker_threads";
import { DRAFTERS } from "../commands/index.js";
import { BlockReader } from "../commands/sweep.js";
import { Progress } from "../io/progress.js";
import { fileSource } from "../io/source.js";
import { type Helper, type Job, type Settings, Task } from "../writing/task.js";

// The two ends of a thread that drafts blocks of a dataset.

export interface BlockTask {
  job: Job;
  settings: Settings;
  /** The dataset, which stays the main thread's to close. */
  fd: number;
  size: number;
}

/** Answers each block with its draft, in order. */
export async function serveBlocks({ job, settings, fd, size }: BlockTask, port: MessagePort): Promise<void> {
  const source = fileSource(fd, size);
  const task = new Task(job, settings, { source, packing: undefined, stats: undefined, mode: 0 }, new Progress());
  const [reader, drafter] = [new BlockReader(task, source), DRAFTERS[settings.command]];
  for await (const [block] of on(port, "message")) port.postMessage(drafter && (await reader.draft(block, drafter)));
}

/** A thread that dies, as for want of memory, leaves its blocks to the main thread. */
export function helperIn(worker: Worker): Helper {
  const waiting: ((drafted?: unknown) => void)[] = [];
  let isGone = false;
  worker.on("message", (drafted) => waiting.shift()?.(drafted));
  worker.on("error", (error) => {
    if (process.env.CTXWIN_DEBUG) console.error(error);
    isGone = true;
    for (const answer of waiting.splice(0)) answer();
  });
  return {
    async draft(block) {
      if (isGone) return undefined;
      worker.postMessage(block);
      return new Promise((answer) => waiting.push(answer));
    },
    dismiss: () => void worker.terminate(),
  };
}
