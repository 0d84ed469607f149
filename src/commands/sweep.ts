import { type Block, blocksOf } from "../io/lines.js";
import { Interrupted } from "../io/progress.js";
import { type Cursor, holding, type Source } from "../io/source.js";
import { type Conversation, readEntries } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import { addReadCounts, emptyReadCounts, type ReadCounts, refuseMisreading } from "../layouts/read-counts.js";
import { MIB } from "../limits.js";
import type { Policy } from "../policy/policy.js";
import type { Helper, Task } from "../writing/task.js";

// Takes a command through a file's conversations, and lets threads share a dataset by blocks of lines.
//
// Any thread can make a block's *draft*: plain data that says what the block adds to the report and the output.
// Only the main thread writes, merging the drafts in file order. A block whose draft failed or does not fit is done
// again in its turn, as a run without threads does it. So errors and rare cases need no second implementation.

const BLOCK_BYTES = MIB / 2;
/** A small file is cut finer, so that each thread has some of it. */
const MIN_BLOCKS_PER_THREAD = 8;
/** A helper's next blocks wait for it, since the main thread hands out more only between its own. */
const BLOCKS_PER_HELPER = 4;
/** How far the work may run ahead of the oldest unfinished block, which bounds memory. */
const MAX_BLOCKS_AHEAD = 48;

interface Visitor {
  /** The outlines are to hold what this policy's passes need. */
  policy?: Policy;
  visit(conversation: Conversation): Promise<void> | void;
}

export interface Sweep<Draft> extends Visitor {
  /** Takes a draft in place of a visit to each of its conversations. False where the draft does not fit. */
  merge(draft: Draft): boolean;
}

/** Begins a draft, which each visit adds to. It has to survive `structuredClone`. */
export type Drafter<Draft> = (task: Task, source: Source) => Visitor & { draft: Draft };

export interface Drafted<Draft> {
  draft: Draft;
  readCounts: ReadCounts;
}

/** One thread's work on the blocks of one dataset. */
export class BlockReader {
  readonly #read: Cursor;

  constructor(
    readonly task: Task,
    readonly source: Source,
  ) {
    this.#read = source.cursor();
  }

  #holding({ start, end }: Block): Source {
    // A block with a very long line is not held, so that refusing the line stays cheap.
    return end - start > 2 * BLOCK_BYTES ? this.source : holding(this.source, start, this.#read(start, end));
  }

  conversations(
    block: Block,
    readCounts: ReadCounts,
    policy?: Policy,
    source = this.#holding(block),
  ): AsyncGenerator<Conversation> {
    return readEntries(source, block, readCounts, this.task.readOptions(source, policy), this.task.progress);
  }

  async draft<Draft>(block: Block, drafter: Drafter<Draft>): Promise<Drafted<Draft> | undefined> {
    try {
      const [source, readCounts] = [this.#holding(block), emptyReadCounts()];
      const { policy, visit, draft } = drafter(this.task, source);
      for await (const conversation of this.conversations(block, readCounts, policy, source)) {
        // An agent's session decides the output's name and id.
        if (conversation.session) return undefined;
        await visit(conversation);
      }
      return { draft, readCounts };
    } catch (error) {
      if (error instanceof Interrupted) throw error;
      return undefined;
    }
  }
}

/** A block that has been handed out. */
interface Turn<Draft> {
  block: Block;
  /** Set while a helper has it. */
  pending?: { helper: Helper; done: Promise<void> };
  drafted?: Drafted<Draft>;
}

function handTo<Draft>(helper: Helper, block: Block): Turn<Draft> {
  const done = helper.draft(block).then((drafted) => {
    turn.drafted = drafted as Drafted<Draft> | undefined;
    turn.pending = undefined;
  });
  const turn: Turn<Draft> = { block, pending: { helper, done } };
  return turn;
}

/** The blocks in file order, each with its draft if it has one. The main thread drafts too, rather than wait. */
async function* turnsOf<Draft>(
  reader: BlockReader,
  helpers: readonly Helper[],
  drafter: Drafter<Draft>,
): AsyncGenerator<Turn<Draft>> {
  const { source, task } = reader;
  const blocks = blocksOf(source, Math.min(BLOCK_BYTES, source.size / MIN_BLOCKS_PER_THREAD / (helpers.length + 1)));
  const turns: Turn<Draft>[] = [];
  const nextBlock = (): Block | undefined => (turns.length < MAX_BLOCKS_AHEAD ? blocks.next().value : undefined);
  const keepBusy = (helper: Helper): void => {
    for (
      let held = turns.filter(({ pending }) => pending?.helper === helper).length;
      held < BLOCKS_PER_HELPER;
      held++
    ) {
      const block = nextBlock();
      if (block) turns.push(handTo(helper, block));
    }
  };

  for (helpers.forEach(keepBusy); turns[0]; helpers.forEach(keepBusy)) {
    const [{ pending, block: oldest }] = turns;
    const block = pending && nextBlock();
    if (block) turns.push({ block, drafted: await reader.draft(block, drafter) });
    else if (pending) await pending.done;
    else yield turns.shift() as Turn<Draft>;
    // This also lets the helpers' answers in.
    await task.progress.pause("working", oldest.start / source.size);
  }
}

export async function sweep<Draft>(
  task: Task,
  source: Source,
  layout: Layout,
  work: Sweep<Draft>,
  drafter: Drafter<Draft>,
): Promise<void> {
  const visitAll = async (conversations: AsyncIterable<Conversation>): Promise<void> => {
    for await (const conversation of conversations) await work.visit(conversation);
  };
  const isDataset = layout.name === "conversations" && !layout.format && task.settings.policy.groupBy === undefined;
  const helpers = isDataset && task.hire ? await task.hire(source) : [];
  if (helpers.length === 0) return visitAll(task.conversations(source, layout, work.policy));

  const [reader, readCounts] = [new BlockReader(task, source), emptyReadCounts()];
  try {
    for await (const { block, drafted } of turnsOf(reader, helpers, drafter)) {
      if (drafted && work.merge(drafted.draft)) addReadCounts(readCounts, drafted.readCounts);
      else await visitAll(reader.conversations(block, readCounts, work.policy));
    }
  } finally {
    for (const helper of helpers) helper.dismiss();
  }
  refuseMisreading(readCounts);
}
