import { on } from "node:events";
import type { MessagePort, Worker } from "node:worker_threads";
import type { BlockWorker } from "../commands/blocks.js";
import { BlockProcessor } from "../commands/process-records.js";
import { PROCESSORS } from "../commands/run-job.js";
import type { Block } from "../io/lines.js";
import { Progress } from "../io/progress.js";
import { fileSource, memorySource, type Source, sliceOf } from "../io/source.js";
import type { Job, Settings } from "../writing/job.js";

// The two ends of a thread that works on blocks of a dataset.

export interface BlockWorkerData {
  kind: "blocks";
  job: Job;
  settings: Settings;
  /** The dataset, which stays the main thread's to close. Without it, each block comes with its bytes. */
  fd: number | undefined;
  size: number;
}

/** A source that holds only one block of a pipe, at the block's own offsets. */
function sourceOf({ start, end }: Block, bytes: Uint8Array): Source {
  return { ...sliceOf(memorySource(Buffer.from(bytes.buffer)), -start), size: end };
}

/** Answers each block with its result, in order. */
export async function serveBlocks({ job, settings, fd, size }: BlockWorkerData, port: MessagePort): Promise<void> {
  const processor = PROCESSORS[settings.command]?.(job, settings, new Progress());
  const ofFile = processor && fd !== undefined ? new BlockProcessor(processor, fileSource(fd, size)) : undefined;
  for await (const [{ block, bytes }] of on(port, "message")) {
    const blocks = ofFile ?? (processor && new BlockProcessor(processor, sourceOf(block, bytes)));
    port.postMessage(await blocks?.record(block));
  }
}

/** The main thread's handle on a worker. If the worker dies, as when out of memory, the main thread does its blocks. */
export function blockWorkerIn(thread: Worker): BlockWorker {
  const waiting: ((result?: unknown) => void)[] = [];
  let isGone = false;
  thread.on("message", (result) => waiting.shift()?.(result));
  thread.on("error", (error) => {
    if (process.env.CTXWIN_DEBUG) console.error(error);
    isGone = true;
    for (const answer of waiting.splice(0)) answer();
  });
  return {
    async process(block, bytes) {
      if (isGone) return undefined;
      thread.postMessage({ block, bytes });
      return new Promise((answer) => waiting.push(answer));
    },
    stop: () => void thread.terminate(),
  };
}
