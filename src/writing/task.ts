import { basename } from "node:path";
import type { Input } from "../io/input.js";
import type { Block } from "../io/lines.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { type Conversation, conversationsOf } from "../layouts/conversations.js";
import { detectLayout, type Layout } from "../layouts/layout.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import { planningFor } from "../passes/index.js";
import type { Policy } from "../policy/policy.js";
import { tokenCounter } from "../policy/tokenizer.js";
import type { Naming } from "../reading/detect.js";
import { formatNamed } from "../reading/formats.js";
import type { ReadOptions } from "../reading/outline-builder.js";
import type { CommandName, FileReport } from "../report/types.js";
import { findProblems, type RuledProblem } from "../rules/check.js";
import type { RuleContext } from "../rules/rule.js";
import { SpillFinder } from "../store/locate.js";
import { toolMatcher } from "../tables/tools.js";
import type { Outline } from "../transcript/outline.js";
import { type CountTokens, estimateTokens, rememberingRecent } from "../transcript/tokens.js";

/** What a command gives: its part of the file's report. */
export type Outcome = Partial<FileReport>;

/** Another thread, which works on blocks of a dataset. */
export interface Helper {
  /** Gives undefined for a block that it could not do. */
  draft(block: Block): Promise<unknown>;
  dismiss(): void;
}

/** Starts the helpers that a dataset is to have, if any. */
export type Hire = (dataset: Source) => Promise<Helper[]>;

/** What a command is given: one open file, and the settings. */
export class Task {
  readonly count: CountTokens;
  readonly spills: SpillFinder;
  readonly #isTerminal: RuleContext["isTerminal"];

  constructor(
    readonly job: Job,
    readonly settings: Settings,
    readonly input: Input,
    readonly progress: Progress,
    readonly hire?: Hire,
  ) {
    const { tokenizer } = settings.policy;
    this.count = tokenizer === "estimate" ? estimateTokens : rememberingRecent(tokenCounter(tokenizer));
    this.spills = new SpillFinder(job.path, settings.spillDir);
    this.#isTerminal = toolMatcher(settings.policy.terminalTools ?? []);
  }

  layoutOf(source: Source): Layout {
    return detectLayout(source, this.#naming());
  }

  #naming(): Naming {
    const { messagesAt, textCalls } = this.settings.policy;
    return { format: formatNamed(this.settings.from), messagesAt, textCalls };
  }

  /** With a policy, the outlines hold what its passes need. */
  conversations(source: Source, layout: Layout, policy?: Policy): AsyncGenerator<Conversation> {
    return conversationsOf(source, layout, this.readOptions(source, policy), this.progress);
  }

  readOptions(source: Source, policy: Policy | undefined): ReadOptions {
    const measuring = {
      count: this.count,
      planning: policy && planningFor(policy, new RecordViewer(source.cursor()).view),
    };
    return { ...this.#naming(), measuring, groupBy: this.settings.policy.groupBy, fileName: basename(this.job.path) };
  }

  problemsOf(outline: Outline, pointTo?: RuleContext["pointTo"]): RuledProblem[] {
    const { policy, command } = this.settings;
    return findProblems(outline, policy.rules, {
      count: this.count,
      provider: policy.provider,
      pointTo,
      budget: command === "validate" ? policy.budget : undefined,
      spillExists: (pointer) => this.spills.find(pointer) !== undefined,
      isTerminal: this.#isTerminal,
    });
  }
}

export type Destination =
  | { kind: "stdout" | "in-place" | "fork" }
  /** `root` is where the store goes, if not beside the file. */
  | { kind: "file"; path: string; root?: string };

/** What is the same for every file of a command. Like `Job`, it is plain data for worker threads. */
export interface Settings {
  command: CommandName;
  policy: Policy;
  from?: string;
  spillDir?: string;
  pointerPrefix?: string;
  rejects?: string;
  discard?: boolean;
  dryRun?: boolean;
  force?: boolean;
  repair?: boolean;
  /** A file that a walk would skip fails instead. */
  strict?: boolean;
  /** The processes that are closing the session, and so do not count as running it. */
  closing?: readonly number[];
  /** Gather what the HTML page shows. */
  detail?: boolean;
}

export interface Job {
  path: string;
  /** Found by a walk, so it is skipped if it is no transcript. */
  found: boolean;
  destination: Destination;
}
