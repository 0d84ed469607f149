import { type Block, blocksOf } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { MIB } from "../limits.js";
import type { Settings } from "../writing/job.js";

// Shares a dataset among threads in blocks of lines, and gives their results in file order.

export const BLOCK_BYTES = MIB / 2;
/** A small file is cut finer, so that each thread has some of it. */
const MIN_BLOCKS_PER_THREAD = 8;
/** Each worker has several blocks queued, since the main thread hands out more only between its own blocks. */
const BLOCKS_PER_WORKER = 4;
/** How far the work may run ahead of the oldest unfinished block, which bounds memory. */
const MAX_BLOCKS_AHEAD = 48;

/** Another thread, which works on blocks of one dataset. */
export interface BlockWorker {
  /** Gives undefined for a block that it could not do. `bytes` are the block's, where they lie in no file. */
  process(block: Block, bytes?: Uint8Array): Promise<unknown>;
  stop(): void;
}

/** Starts the workers that a dataset of this size is to have, beyond those that are `running`. */
export type StartWorkers = (dataset: Source, settings: Settings, running: number) => Promise<BlockWorker[]>;

/** A block that has been handed out. */
interface Assignment<Result> {
  block: Block;
  /** Set while a worker has it. */
  pending?: { worker: BlockWorker; done: Promise<void> };
  result?: Result;
}

function assign<Result>(worker: BlockWorker, block: Block, source: Source): Assignment<Result> {
  // The bytes are copied, since posting a view would send its whole underlying buffer.
  const bytes = source.fd === undefined ? new Uint8Array(source.cursor()(block.start, block.end)) : undefined;
  const done = worker.process(block, bytes).then((result) => {
    assignment.result = result as Result | undefined;
    assignment.pending = undefined;
  });
  const assignment: Assignment<Result> = { block, pending: { worker, done } };
  return assignment;
}

/**
 * Gives the blocks in file order, each with its result if it has one. While workers are busy, this thread runs
 * `process`.
 */
export async function* processBlocks<Result>(
  source: Source,
  lines: Block,
  workers: readonly BlockWorker[],
  process: (block: Block) => Promise<Result | undefined>,
  progress: Progress,
): AsyncGenerator<{ block: Block; result?: Result }> {
  const share = (lines.end - lines.start) / MIN_BLOCKS_PER_THREAD / (workers.length + 1);
  const blocks = blocksOf(source, Math.min(BLOCK_BYTES, share), lines);
  const queue: Assignment<Result>[] = [];
  const nextBlock = (): Block | undefined => (queue.length < MAX_BLOCKS_AHEAD ? blocks.next().value : undefined);
  const keepBusy = (worker: BlockWorker): void => {
    const held = queue.filter(({ pending }) => pending?.worker === worker).length;
    for (let count = held; count < BLOCKS_PER_WORKER; count++) {
      const block = nextBlock();
      if (block) queue.push(assign(worker, block, source));
    }
  };
  for (workers.forEach(keepBusy); queue[0]; workers.forEach(keepBusy)) {
    const [{ pending, block: oldest }] = queue;
    const block = pending && nextBlock();
    if (block) queue.push({ block, result: await process(block) });
    else if (pending) await pending.done;
    else yield queue.shift() as Assignment<Result>;
    // The pause also lets the workers' answers in.
    await progress.pause("working", oldest.start / source.size);
  }
}
