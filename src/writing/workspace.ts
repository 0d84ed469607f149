import { agentFor } from "../agents/index.js";
import type { Format } from "../formats/shared/format.js";
import { STDIN } from "../io/input.js";
import { linesOf } from "../io/lines.js";
import { realTarget } from "../io/paths.js";
import { type Source, sha256Of } from "../io/source.js";
import { Spool } from "../io/spool.js";
import { asObject, tryParse } from "../json/value.js";
import { rowOf } from "../layouts/bad-records.js";
import type { Spiller } from "../rewrite/spills.js";
import { StoreWriter } from "../store/store.js";
import { UndoWriter } from "../store/undo-writer.js";
import type { LineMap } from "./line-map.js";
import { Rejects } from "./rejects.js";
import { SpillKeeper } from "./spill-keeper.js";
import { Splicer } from "./splicer.js";
import { storePlace, Target } from "./target.js";
import type { Outcome, Task } from "./task.js";

/** Everything that one rewriting run writes: its output, spills and undo record. All are kept, or none. */
export class Workspace {
  /** The transcript after the rounds so far. */
  source: Source;
  readonly target: Target;
  /** Null under `--discard`. */
  readonly prefix: string | null;
  readonly keeper: SpillKeeper;
  readonly #store: StoreWriter;
  readonly #undo: UndoWriter | undefined;
  readonly #outputHash: (() => string) | undefined;
  #spool: Spool | undefined;
  #rejects: Rejects | undefined;
  /** One for each earlier round that changed something. */
  readonly rounds: LineMap[] = [];

  constructor(
    readonly task: Task,
    readonly format: Format | undefined,
  ) {
    const { discard, dryRun } = task.settings;
    const { store } = storePlace(task, format);
    this.source = task.input.source;
    this.target = new Target(task, format);
    this.#store = new StoreWriter(store, { mode: task.input.mode, dryRun });
    this.keeper = new SpillKeeper(task, format, { put: this.spill, use: (name) => this.#store.use(name) });
    this.prefix = this.keeper.prefix;
    this.#undo = discard ? undefined : new UndoWriter(this.#store);
    this.#outputHash = discard ? undefined : this.target.output.sink.hashed();
  }

  readonly spill: Spiller = (name, content) => this.#store.put(name, content);

  /** Rewrites the transcript ahead of the last round. Says whether anything changed. */
  async round(rewrite: (splicer: Splicer) => Promise<void> | void): Promise<boolean> {
    const [previous, spool] = [this.#spool, new Spool()];
    const splicer = new Splicer(this.source, spool.sink, this.#undo);
    try {
      await rewrite(splicer);
      await splicer.flush(this.task.progress);
      if (!splicer.changed) return false;
      splicer.finish();
      [this.source, this.#spool] = [spool.source(), spool];
      this.rounds.push(splicer.lines);
      return true;
    } finally {
      (this.#spool === spool ? previous : spool)?.close();
    }
  }

  /** The input's line for a line of `source`. */
  originalLine(line: number): number {
    return this.rounds.reduceRight((later, round) => round.inputLine(later), line);
  }

  /** Puts in the history that a session inherits from other files, so that the output stands alone. Gives their paths. */
  async inherit(): Promise<string[]> {
    const agent = this.format && agentFor(this.format);
    const [first] = agent?.inheritance ? linesOf(this.source) : [];
    const found = first && agent?.inheritance?.(this.task.job.path, asObject(tryParse(first.bytes.toString())));
    if (!found) return [];
    await this.round((splicer) => {
      const header = rowOf(first);
      splicer.apply(header, { before: [], changes: found.headerChanges, after: [] });
      splicer.lines.add(header.line, found.lines);
      splicer.replace(splicer.lineEnd(header), splicer.lineEnd(header), (sink) => {
        for (const { copyTo } of found.pieces) copyTo(sink);
      });
    });
    return found.pieces.map(({ path }) => path);
  }

  /** The round that writes the output. */
  lastRound(): { splicer: Splicer; rejects: Rejects | undefined } {
    const splicer = new Splicer(this.source, this.target.output.sink, this.#undo);
    const { rejects } = this.task.settings;
    this.#rejects = rejects === undefined ? undefined : new Rejects(rejects, this.task, splicer);
    return { splicer, rejects: this.#rejects };
  }

  async commit(splicer: Splicer): Promise<Outcome> {
    const { target } = this;
    const { job, input, settings, progress } = this.task;
    const changed = this.rounds.length > 0 || splicer.changed;
    if (target.isDropped) return target.original();
    if (target.inPlace && !changed) {
      const rejected = this.#rejects && { path: this.#rejects.path, conversations: 0 };
      return { output: settings.dryRun ? "" : target.path, rejected };
    }
    splicer.finish();
    const bytesOnDisk = await target.output.finish();
    if (changed && this.#outputHash) {
      const named = (path: string): string => (path === STDIN ? path : realTarget(path));
      const from = { path: named(job.path), bytes: input.source.size, sha256: sha256Of(input.source) };
      const to = { path: named(target.path), bytes: target.output.sink.size, sha256: this.#outputHash() };
      this.#undo?.finish({ input: from, output: to, sessionId: target.newId }, target.inPlace);
    }
    await progress.pause();
    target.refuseIfChanged();
    // They must be safe before the input is replaced.
    const rejected = await this.#rejects?.commit();
    this.#store.commit(target.inPlace);
    const { bytes, added, directory } = this.#store;
    const stored = bytes > 0 ? { store: directory, storeBytes: bytes, spillFiles: added.size } : {};
    const delivered = await target.commit(bytesOnDisk);
    return { ...stored, ...delivered, diskBytes: bytes + (delivered.diskBytes ?? 0), rejected };
  }

  close(): void {
    this.#spool?.close();
    this.#rejects?.output.close();
    this.target.output.close();
    this.#undo?.close();
    this.#store.close();
  }
}
