import { LineStream } from "../io/line-stream.js";
import { allLines, type Block } from "../io/lines.js";
import { Interrupted } from "../io/progress.js";
import { type Cursor, holding, type Source } from "../io/source.js";
import type { FileReader, RecordGroup } from "../layouts/file-reader.js";
import type { Layout } from "../layouts/layout.js";
import { addReadCounts, emptyReadCounts, type ReadCounts, refuseMisreading } from "../layouts/read-counts.js";
import { RecordedWrites, replay, type Write, type Writer } from "../writing/writer.js";
import { BLOCK_BYTES, type BlockWorker, processBlocks } from "./blocks.js";
import type { Run } from "./run.js";

/** What a command does with a range of a file's records. Every thread runs the same one. */
export interface RecordProcessor<Figures> {
  reader: FileReader;
  /** The figures have to survive `structuredClone`. */
  process(groups: AsyncIterable<RecordGroup>, source: Source, writer: Writer): Promise<Figures>;
}

interface BlockResult<Figures> {
  figures: Figures;
  counts: ReadCounts;
}

type Recorded<Figures> = BlockResult<Figures> & { writes: Write[] };

/** Runs a processor on blocks of one dataset. */
export class BlockProcessor<Figures> {
  readonly #read: Cursor;

  constructor(
    readonly processor: RecordProcessor<Figures>,
    readonly source: Source,
  ) {
    this.#read = source.cursor();
  }

  async process(block: Block, writer: Writer): Promise<BlockResult<Figures>> {
    const { start, end } = block;
    // A block with a very long line is not held in memory, so that refusing the line stays cheap.
    const source = end - start > 2 * BLOCK_BYTES ? this.source : holding(this.source, start, this.#read(start, end));
    const counts = emptyReadCounts();
    const figures = await this.processor.process(
      this.processor.reader.groupsInBlock(source, block, counts),
      source,
      writer,
    );
    return { figures, counts };
  }

  /**
   * Processes a block and records its writes. On an error it gives undefined, and the main thread redoes the block in
   * order.
   */
  readonly record = async (block: Block): Promise<Recorded<Figures> | undefined> => {
    try {
      const recorder = new RecordedWrites();
      return { ...(await this.process(block, recorder)), writes: recorder.writes };
    } catch (error) {
      if (error instanceof Interrupted) throw error;
      return undefined;
    }
  };
}

/**
 * Takes a processor through a file, and gives its figures range by range. Threads share a dataset's lines, and any
 * other file is one range. An open pipe is taken batch by batch. A command that writes nothing needs no `writer`.
 */
export async function* processRecords<Figures>(
  processor: RecordProcessor<Figures>,
  layout: Layout,
  { input: { source }, settings, progress, startWorkers }: Run,
  writer: Writer = new RecordedWrites(),
): AsyncGenerator<Figures> {
  const { reader } = processor;
  const isDataset = layout.name === "conversations" && !layout.format && reader.options.groupBy === undefined;
  const workers: BlockWorker[] = [];
  const addWorkers = async (): Promise<void> => {
    if (isDataset && startWorkers) workers.push(...(await startWorkers(source, settings, workers.length)));
  };
  await addWorkers();
  const pipe = source instanceof LineStream ? source : undefined;
  if (workers.length === 0 && !pipe)
    return yield await processor.process(reader.groups(source, layout), source, writer);

  const [blocks, total] = [new BlockProcessor(processor, source), emptyReadCounts()];
  try {
    for await (const lines of pipe?.batches() ?? [allLines(source)]) {
      await addWorkers();
      const done =
        workers.length > 0
          ? processBlocks(source, lines, workers, blocks.record, progress)
          : [{ block: lines, result: undefined }];
      for await (const { block, result } of done) {
        const { figures, counts } =
          result && replay(result.writes, writer) ? result : await blocks.process(block, writer);
        addReadCounts(total, counts);
        yield figures;
      }
      if (pipe) await writer.flush?.();
    }
  } finally {
    for (const worker of workers) worker.stop();
  }
  refuseMisreading(total);
}
