import { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { type Input, STDIN } from "../io/input.js";
import { NEWLINE } from "../io/lines.js";
import { nullOutput, type Output, openOutput } from "../io/output.js";
import { realTarget, statOf } from "../io/paths.js";
import { modeFor } from "../io/privacy.js";
import type { Progress } from "../io/progress.js";
import { type Cursor, sha256Of } from "../io/source.js";
import type { Span } from "../json/scan.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Spiller } from "../rewrite/spills.js";
import { StoreWriter } from "../store/store.js";
import { UndoWriter } from "../store/undo-writer.js";
import type { Job, Outcome, Settings } from "./job.js";
import { storePlace } from "./places.js";
import { Splicer } from "./splicer.js";
import { Target } from "./target.js";
import type { Fork, Splice, Writer } from "./writer.js";

interface Rejects {
  path: string;
  output: Output;
  conversations: number;
}

function openRejects(path: string, job: Job, { force, dryRun }: Settings, mode: number): Rejects {
  // After an earlier run in place, that file may hold the only copy of its conversations.
  if (job.destination.kind === "in-place" && !force && !dryRun && statOf(path)?.size)
    throw new CtxwinError(`${path} already holds rejects. Name another file, or use --force to overwrite it.`);
  const output = dryRun ? nullOutput() : openOutput(path, { mode, gzip: path.endsWith(".gz") });
  return { path, output, conversations: 0 };
}

/** Everything that a run writes: its output, rejects, spills and undo record. None of it shows before `commit` or `flush`. */
export class RunOutput implements Writer {
  readonly splice: Splice;
  readonly #target: Target;
  readonly #store: StoreWriter;
  readonly #splicer: Splicer;
  readonly #rejects: Rejects | undefined;
  /** Absent under `--discard`. */
  readonly #undo: { writer: UndoWriter; outputHash(): string } | undefined;
  readonly #readInput: Cursor;
  #isAdmitted = false;
  /** Set once streamed rows have been written while their rejects are not yet committed. */
  #hasFlushed = false;

  constructor(
    readonly job: Job,
    readonly settings: Settings,
    readonly input: Input,
    format: Format | undefined,
  ) {
    const { discard, dryRun, rejects } = settings;
    this.#target = new Target(job, settings, input, format);
    const modeAt = (path: string): number => input.mode & modeFor(path, [job.path]);
    const { store } = storePlace(job, settings, format);
    this.#store = new StoreWriter(store, { mode: modeAt(store), dryRun });
    this.#rejects = rejects === undefined ? undefined : openRejects(rejects, job, settings, modeAt(rejects));
    const { sink } = this.#target.output;
    this.#undo = discard ? undefined : { writer: new UndoWriter(this.#store), outputHash: sink.hashed() };
    this.#splicer = new Splicer(input.source, sink, this.#undo?.writer);
    this.splice = this.#splicer.splice;
    this.#readInput = input.source.cursor();
  }

  /** The size of the output's content, once it is committed. */
  get bytes(): number {
    return this.#splicer.changed ? this.#splicer.sink.size : this.input.source.size;
  }

  admit(conversation: Conversation | undefined): Fork | undefined {
    if (!this.#isAdmitted) this.#target.admit(conversation?.format, conversation?.session);
    this.#isAdmitted = true;
    const id = this.#target.newId;
    // Agents do not load a .gz, so unpacking one is reason enough for a fork.
    return id === undefined ? undefined : { id, always: this.input.compression === "gzip" };
  }

  readonly spill: Spiller = (name, content) => this.#store.put(name, content);

  useSpill(name: string): void {
    this.#store.use(name);
  }

  reject({ start, end }: Span, conversations: number): void {
    const rejects = this.#rejects as Rejects;
    rejects.output.sink.copy(this.#readInput, start, end);
    if (this.#readInput(end - 1, end)[0] !== NEWLINE) rejects.output.sink.write("\n");
    rejects.conversations += conversations;
    this.splice(start, end, "");
  }

  async flush(): Promise<void> {
    this.#splicer.finish();
    this.#hasFlushed = true;
    await this.#target.output.commit(this.#target.path);
  }

  /** Call after a failure. It saves the rejects of rows already streamed, since a pipe cannot be read again. */
  async abort(): Promise<void> {
    if (this.#hasFlushed) await this.#commitRejects();
  }

  async #commitRejects(): Promise<void> {
    const rejects = this.#rejects;
    this.#hasFlushed = false;
    await rejects?.output.finish();
    await rejects?.output.commit(rejects.path);
  }

  async commit(progress: Progress): Promise<Outcome> {
    const [target, store, rejects] = [this.#target, this.#store, this.#rejects];
    const rejected = rejects && { path: rejects.path, conversations: rejects.conversations };
    const { changed } = this.#splicer;
    if (!changed && target.newId) return target.original();
    if (!changed && target.inPlace) return { output: this.settings.dryRun ? "" : target.path, rejected };

    this.#splicer.finish();
    const bytesOnDisk = await target.output.finish();
    if (changed) this.#finishUndo();
    await progress.pause();
    target.refuseIfInUse();
    // The rejects and the undo record must be on disk before the input is replaced.
    await this.#commitRejects();
    store.commit(target.inPlace);
    const { bytes, added, directory } = store;
    const stored = bytes > 0 ? { store: directory, storeBytes: bytes, spillFiles: added.size } : {};
    const delivered = await target.commit(bytesOnDisk);
    return { ...stored, ...delivered, diskBytes: bytes + (delivered.diskBytes ?? 0), rejected };
  }

  #finishUndo(): void {
    if (!this.#undo) return;
    const [target, { source }] = [this.#target, this.input];
    const named = (path: string): string => (path === STDIN ? path : realTarget(path));
    const input = { path: named(this.job.path), bytes: source.size, sha256: sha256Of(source) };
    const output = { path: named(target.path), bytes: this.bytes, sha256: this.#undo.outputHash() };
    this.#undo.writer.finish({ input, output, sessionId: target.newId }, target.inPlace);
  }

  /** Removes whatever was not committed. */
  close(): void {
    this.#rejects?.output.close();
    this.#target.output.close();
    this.#undo?.writer.close();
    this.#store.close();
  }
}
