import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensure } from "../collections.js";
import { failureText } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { type Compactor, createCompactor } from "../loop/compactor.js";
import { formatCount } from "../report/numbers.js";
import { nameIn } from "../transcript/spill-names.js";
import { oneLine } from "./notices.js";
import { PROJECT_STORE, projectOptions } from "./project-options.js";
import { mayBindThinking, withoutSignedThinking } from "./thinking.js";

/** What differs between the clients that let a plugin change each request. */
export interface LoopClient<Message> {
  format: Format;
  /** What a message keeps from one request to the next, also when it is cut. */
  idOf(message: Message): unknown;
}

export interface RequestInfo {
  project: string;
  sessionId: string;
  model: string | undefined;
  tell(level: "info" | "warning", text: string): void;
}

/** What is known of a session's last request. */
interface Sent {
  /** The options that it was made with, or undefined where it went out uncut after an error. */
  optionsKey: string | undefined;
  length: number;
  lastId: unknown;
  /** Whether any request so far differed from the history. */
  wasCut: boolean;
  /** The messages whose thinking may have been written for a request that began differently. */
  staleIds: ReadonlySet<unknown>;
}

interface Cached {
  compactor: Compactor;
  firstSpill?: string;
}

interface Attempt<Message> {
  messages: Message[];
  optionsKey: string | undefined;
}

/** Runs the loop compactor before each request of a client that keeps the whole history itself. */
export class RequestCutter<Message> {
  readonly #compactors = new Map<string, Cached>();
  readonly #sessions = new Map<string, Sent>();
  readonly #told = new Set<string>();

  constructor(readonly client: LoopClient<Message>) {}

  /** The messages to send. It never throws. */
  async cut(history: readonly Message[], request: RequestInfo): Promise<Message[]> {
    const last = this.#sessions.get(request.sessionId);
    const attempt = await this.#compact(history, request).catch((error: unknown): Attempt<Message> => {
      // The text of a lasting error may change from one request to the next.
      if (!last || last.optionsKey !== undefined) this.#warn(error, request);
      return { messages: [...history], optionsKey: undefined };
    });
    try {
      const sent = this.#record(history, attempt, last);
      this.#sessions.set(request.sessionId, sent);
      if (sent.staleIds.size === 0 || !mayBindThinking(request.model)) return attempt.messages;
      const isStale = (message: Message): boolean => sent.staleIds.has(this.client.idOf(message));
      return withoutSignedThinking(attempt.messages, isStale, this.client.format);
    } catch (error) {
      if (attempt.optionsKey !== undefined) this.#warn(error, request);
      return [...history];
    }
  }

  /** The config is read each time, so that a change to it counts at once. */
  async #compact(history: readonly Message[], { project, model, tell }: RequestInfo): Promise<Attempt<Message>> {
    const options = {
      ...projectOptions(project, join(project, PROJECT_STORE), model),
      format: this.client.format.name,
    };
    const optionsKey = JSON.stringify(options);
    // A compactor writes each spill only once, so it takes a new one to fill a store that was cleaned or deleted.
    const spill = this.#compactors.get(optionsKey)?.firstSpill;
    if (spill && !existsSync(join(options.spillDir, nameIn(spill)))) this.#compactors.delete(optionsKey);
    const entry = ensure(this.#compactors, optionsKey, (): Cached => ({ compactor: createCompactor(options) }));

    const { messages, report } = await entry.compactor.compact(history);
    entry.firstSpill ??= report.spills[0];
    const [before, after] = [report.before.tokens, report.after.tokens].map(formatCount);
    if (report.cut.happened) tell("info", `ctxwin cut the conversation from about ${before} to ${after} tokens.`);
    return { messages, optionsKey };
  }

  /**
   * The compactor removes the thinking that its own cuts make stale, and takes for granted that it made all earlier
   * requests. That is not so after an error or a change of options, and cannot be known of a resumed session.
   */
  #record(history: readonly Message[], { messages, optionsKey }: Attempt<Message>, last: Sent | undefined): Sent {
    const ids = history.map(this.client.idOf);
    const isCut = messages.length !== history.length || messages.some((message, at) => message !== history[at]);
    const wasCut = isCut || (last?.wasCut ?? (optionsKey === undefined && history.length > 1));
    const continues = last !== undefined && last.optionsKey === optionsKey && ids[last.length - 1] === last.lastId;
    const staleIds = continues ? last.staleIds : new Set(wasCut ? ids : []);
    return { optionsKey, length: ids.length, lastId: ids.at(-1), wasCut, staleIds };
  }

  #warn(error: unknown, { tell }: RequestInfo): void {
    const text = `ctxwin is sending the conversation uncut: ${oneLine(failureText(error))}`;
    if (!this.#told.has(text)) tell("warning", text);
    this.#told.add(text);
  }
}
