import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Agent } from "../agents/agent.js";
import { CompanionCopies } from "../agents/companions.js";
import { agentFor } from "../agents/index.js";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Format, Session } from "../formats/shared/format.js";
import type { Input } from "../io/input.js";
import { processesWriting } from "../io/open-files.js";
import { nullOutput, type Output, openOutput, STDOUT } from "../io/output.js";
import { realTarget } from "../io/paths.js";
import { modeFor } from "../io/privacy.js";
import type { Job, Outcome, Settings } from "./job.js";
import { plannedPath } from "./places.js";

/** Where one run's transcript goes, and the checks that make it safe to put it there. */
export class Target {
  path: string;
  /** Set where the output is a new session. */
  newId: string | undefined;
  readonly output: Output;
  readonly inPlace: boolean;
  readonly #forks: boolean;
  readonly #warnings: string[] = [];
  #companions: CompanionCopies | undefined;
  #resumable: { agent: Agent; id: string; session: Session } | undefined;

  constructor(
    readonly job: Job,
    readonly settings: Settings,
    readonly input: Input,
    format: Format | undefined,
  ) {
    this.path = plannedPath(job, settings);
    this.inPlace = job.destination.kind === "in-place";
    this.#forks = job.destination.kind === "fork";
    if (this.inPlace && input.compression === "zstd") {
      // Written back unpacked, the file would grow. This kind of error makes a directory search skip it.
      throw new NotATranscriptError("ctxwin reads zstd but does not write it, so this was left alone. Use --fork.");
    }
    // Agents do not load packed sessions.
    if (this.#forks && format?.isSession) this.path = this.path.replace(/\.gz$/, "");
    const gzip = this.inPlace ? input.compression === "gzip" : this.path.endsWith(".gz");
    const replacing = this.inPlace ? input.stats : undefined;
    const mode = input.mode & modeFor(this.path, [job.path]);
    const file = settings.dryRun ? nullOutput() : openOutput(this.path, { mode, gzip, replacing });
    this.output = this.#withCompanions(file);
  }

  /** A fork's copies of its parent's folders appear with its file, or not at all. */
  #withCompanions(file: Output): Output {
    return {
      sink: file.sink,
      finish: async () => {
        if (!this.settings.dryRun) this.#companions?.stage();
        return (await file.finish()) + (this.#companions?.bytes ?? 0);
      },
      commit: async (path) => {
        this.#companions?.publish();
        await file.commit(path);
        this.#companions?.keep();
      },
      close: () => {
        file.close();
        this.#companions?.close();
      },
    };
  }

  /**
   * Checks that the output may be written, and gives a session's fork its id and name. Call it once the input is read.
   */
  admit(format: Format | undefined, session: Session | undefined): void {
    const agent = format && agentFor(format);
    const { path } = this.job;
    if (agent && session?.resumable) {
      if (this.#forks) this.newId = agent.forkId?.(session.id ?? "", randomUUID()) ?? randomUUID();
      if (this.newId) this.path = join(dirname(path), agent.fileName(this.newId, new Date(), path));
      if (this.newId && session.id) {
        const [parent, fork] = [
          { path: resolve(path), id: session.id },
          { path: resolve(this.path), id: this.newId },
        ];
        this.#companions = new CompanionCopies(agent, parent, fork);
      }
      this.#resumable = { agent, session, id: this.newId ?? session.id ?? basename(path, ".jsonl") };
    }
    const { closing } = this.settings;
    const mayMatter = this.inPlace || this.newId !== undefined;
    const isRunning = mayMatter && agent && session?.id && agent.isRunning(session.id, realTarget(path), closing);
    if (isRunning)
      this.#warnings.push(`A running ${agent.title} has this session open. Its later turns will not be in the fork.`);
    if (this.inPlace && session?.indexed && this.settings.command !== "restore") {
      throw new CtxwinError(
        `${agent?.title} keeps byte offsets into this paginated file, so an edit in place would freeze its history. Use --fork.`,
      );
    }
    if (this.inPlace && isRunning) {
      throw new CtxwinError(
        `a running ${agent.title} owns this session, so it was left alone. Close it first, or use --fork.`,
      );
    }
    if (this.#forks && !this.settings.force && existsSync(this.path)) {
      throw new CtxwinError(`${this.path} already exists. Use --force to overwrite it.`);
    }
  }

  /** The outcome when nothing changed. No fork is made, and the user is pointed to the original. */
  original(): Outcome {
    const { job, settings } = this;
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

  /** Replacing the input would lose the lines that were appended since it was read, or that a logger appends later. */
  refuseIfInUse(): void {
    if (!this.inPlace) return;
    const [before, now] = [this.input.stats, statSync(this.job.path)];
    const pid = processesWriting(this.job.path, now).find((each) => !this.settings.closing?.includes(each));
    if (pid !== undefined) {
      // This kind of error makes a directory search skip the file, since a folder's newest log is often still open.
      throw new NotATranscriptError(
        `process ${pid} has this file open for writing, so it was left alone. Use --fork, or run again once it is closed.`,
      );
    }
    if (now.size === before?.size && now.mtimeMs === before.mtimeMs && now.ino === before.ino) return;
    throw new CtxwinError(
      "the file changed during the run, so it was left alone. Use --fork, or run again once nothing writes to it.",
    );
  }

  async commit(bytesOnDisk: number): Promise<Outcome> {
    const { settings } = this;
    const replaced = this.path !== STDOUT && existsSync(this.path) ? statSync(this.path).size : 0;
    this.refuseIfInUse();
    // Windows does not rename over an open file.
    if (this.inPlace) this.input.source.close();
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
