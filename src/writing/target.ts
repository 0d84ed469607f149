import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Agent } from "../agents/agent.js";
import { agentFor } from "../agents/index.js";
import { ensure, memoised } from "../collections.js";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Format, Session } from "../formats/shared/format.js";
import { nullOutput, type Output, openOutput, STDOUT } from "../io/output.js";
import { COPY_MARKS, isStream, realTarget, withoutZst } from "../io/paths.js";
import { folderOf, prefixFor, storesFor } from "../store/locate.js";
import { UndoIndex } from "../store/undo-index.js";
import { STORE_NAME } from "../transcript/spill-names.js";
import type { Outcome, Settings, Task } from "./task.js";

export function plannedPath({ job: { path, destination }, settings }: Task): string {
  if (destination.kind === "file") return destination.path;
  if (destination.kind !== "fork") return destination.kind === "stdout" ? STDOUT : path;
  const [, stem, extension = ""] = /^(.+?)((?:\.[^.]+)?(?:\.gz)?)$/s.exec(basename(withoutZst(path))) ?? [];
  return join(dirname(path), `${stem}.${COPY_MARKS[settings.command]}${extension}`);
}

/** The run's store, and what pointers to it begin with. */
export function storePlace(task: Task, format: Format | undefined): { store: string; prefix: string } {
  const { job, settings } = task;
  const planned = plannedPath(task);
  // A device such as /dev/null has no folder that could hold a store.
  const folder = isStream(planned) ? process.cwd() : folderOf(planned);
  const root = job.destination.kind === "file" ? job.destination.root : undefined;
  // Real paths, because ".." in a pointer leads out of a linked folder's real place.
  const store =
    settings.spillDir === undefined
      ? join(root === undefined ? folder : realTarget(root), STORE_NAME)
      : realTarget(settings.spillDir);
  // An agent's working directory is not the folder of its session file.
  return { store, prefix: settings.pointerPrefix ?? prefixFor(store, format?.isSession ? undefined : folder) };
}

/** A command's files share its settings, so it lists each store once. */
const indexesOf = memoised((_: Settings) => new Map<string, UndoIndex>());

/** The undo records of every store that may belong to the run's input. */
export function recordsNear({ job, settings }: Task): UndoIndex[] {
  const indexes = indexesOf(settings);
  return storesFor(job.path, settings.spillDir).map((store) => ensure(indexes, store, () => new UndoIndex(store)));
}

/** Where one run's transcript goes, and the checks that make it safe to put it there. */
export class Target {
  path: string;
  /** Set where the output is a new session. */
  newId: string | undefined;
  isDropped = false;
  readonly output: Output;
  readonly inPlace: boolean;
  readonly #forks: boolean;
  readonly #warnings: string[] = [];
  #resumable: { agent: Agent; id: string; session: Session } | undefined;

  constructor(
    readonly task: Task,
    format: Format | undefined,
  ) {
    const { job, input, settings } = task;
    this.path = plannedPath(task);
    this.inPlace = job.destination.kind === "in-place";
    this.#forks = job.destination.kind === "fork";
    if (this.inPlace && input.packing === "zstd") {
      // Unpacked, it would take more room than was saved. A walk passes over it.
      throw new NotATranscriptError("ctxwin reads zstd but does not write it, so this was left alone. Use --fork.");
    }
    // Agents do not load packed sessions.
    if (this.#forks && format?.isSession) this.path = this.path.replace(/\.gz$/, "");
    const gzip = this.inPlace ? input.packing === "gzip" : this.path.endsWith(".gz");
    const replacing = this.inPlace ? input.stats : undefined;
    this.output = settings.dryRun ? nullOutput() : openOutput(this.path, { mode: input.mode, gzip, replacing });
  }

  /** Call once the transcript has been read. A fork of a session gets its name and id here. */
  admit(format: Format | undefined, session: Session | undefined): void {
    const agent = format && agentFor(format);
    const { path } = this.task.job;
    if (agent && session?.resumable) {
      if (this.#forks) this.newId = agent.forkId?.(session.id ?? "", randomUUID()) ?? randomUUID();
      if (this.newId) this.path = join(dirname(path), agent.fileName(this.newId, new Date(), path));
      this.#resumable = { agent, session, id: this.newId ?? session.id ?? basename(path, ".jsonl") };
    }
    const { closing } = this.task.settings;
    const mayMatter = this.inPlace || this.newId !== undefined;
    const isRunning = mayMatter && agent && session?.id && agent.isRunning(session.id, realTarget(path), closing);
    if (isRunning)
      this.#warnings.push(`A running ${agent.title} has this session open. Its later turns will not be in the fork.`);
    if (this.inPlace && session?.indexed && this.task.settings.command !== "restore") {
      throw new CtxwinError(
        "Codex keeps byte offsets into this paginated file, so an edit in place would freeze its history. Use --fork.",
      );
    }
    if (this.inPlace && isRunning) {
      throw new CtxwinError(
        `a running ${agent.title} owns this session, so it was left alone. Close it first, or use --fork.`,
      );
    }
    if (this.#forks && !this.task.settings.force && existsSync(this.path)) {
      throw new CtxwinError(`${this.path} already exists. Use --force to overwrite it.`);
    }
  }

  /** Gives up a fork that would differ only in its id. The original stands for it. */
  dropFork(): void {
    this.newId = undefined;
    this.isDropped = true;
  }

  /** The outcome of a dropped fork. */
  original(): Outcome {
    const { job, settings } = this.task;
    const notes = ["Nothing changed, so no fork was made."];
    if (settings.dryRun || !this.#resumable) return { notes };
    const { agent, session } = this.#resumable;
    const place = { path: resolve(job.path), id: session.id ?? "", cwd: session.cwd, isFork: true };
    return {
      notes,
      output: job.path,
      resume: agent.warnings(place).length > 0 ? undefined : agent.resumeCommand(place),
    };
  }

  /** Lines appended since the input was read would be lost by the rename. */
  refuseIfChanged(): void {
    const { stats } = this.task.input;
    const now = this.inPlace && statSync(this.task.job.path);
    if (!now || (now.size === stats?.size && now.mtimeMs === stats.mtimeMs && now.ino === stats.ino)) return;
    throw new CtxwinError(
      "the file changed during the run, so it was left alone. Use --fork, or run again once nothing writes to it.",
    );
  }

  async commit(bytesOnDisk: number): Promise<Outcome> {
    const { settings } = this.task;
    const replaced = this.path !== STDOUT && existsSync(this.path) ? statSync(this.path).size : 0;
    this.refuseIfChanged();
    // Windows does not rename over an open file.
    if (this.inPlace) this.task.input.source.close();
    await this.output.commit(this.path);
    const diskBytes = this.path === STDOUT ? 0 : bytesOnDisk - replaced;
    if (settings.dryRun) return { diskBytes, warnings: this.#warnings };
    if (!this.#resumable || (this.inPlace && !this.#resumable.agent.isExport)) return { diskBytes, output: this.path };
    const { agent, id, session } = this.#resumable;
    const place = {
      path: this.path === STDOUT ? STDOUT : resolve(this.path),
      id,
      cwd: session.cwd,
      isFork: this.#forks,
    };
    // A restored file is the original again, whatever its name.
    const warnings = this.#forks || settings.command !== "restore" ? [...this.#warnings, ...agent.warnings(place)] : [];
    return { diskBytes, output: this.path, warnings, resume: this.#forks ? agent.resumeCommand(place) : undefined };
  }
}
