import { formatNamed } from "../formats/index.js";
import type { ReadOptions } from "../formats/outline-builder.js";
import type { Input } from "../io/input.js";
import type { Pace } from "../io/pace.js";
import type { Source } from "../io/source.js";
import type { Policy } from "../policy/policy.js";
import type { CommandName, FileReport } from "../report/types.js";
import { findProblems, type RuledProblem } from "../rules/check.js";
import { SpillFinder } from "../store/locate.js";
import type { Outline } from "../transcript/outline.js";
import { type CountTokens, tokenCounter } from "../transcript/tokens.js";
import { type Conversation, conversationsOf } from "./conversations.js";
import { detectLayout, type Layout } from "./layout.js";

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
  /** Gather what the HTML page shows. */
  detail?: boolean;
}

export interface Job {
  path: string;
  /** Found by a walk, so it is skipped if it is no transcript. */
  found: boolean;
  destination: Destination;
}

/** One command's work on one open file. */
export class Run {
  readonly count: CountTokens;
  readonly spills: SpillFinder;

  constructor(
    readonly job: Job,
    readonly settings: Settings,
    readonly input: Input,
    readonly report: FileReport,
    readonly pace: Pace,
  ) {
    this.count = tokenCounter(settings.policy.tokenizer);
    this.spills = new SpillFinder(job.path, settings.spillDir);
  }

  layoutOf(source: Source): Layout {
    return detectLayout(source, formatNamed(this.settings.from));
  }

  /** `names` hashes each result, which only planning a compaction needs. */
  conversations(source: Source, layout: Layout, names = false): AsyncGenerator<Conversation> {
    const options: ReadOptions = { meter: { count: this.count, names }, format: formatNamed(this.settings.from) };
    return conversationsOf(source, layout, options, this.pace);
  }

  problemsOf(outline: Outline): RuledProblem[] {
    const { policy, command } = this.settings;
    return findProblems(outline, policy.rules, {
      count: this.count,
      budget: command === "validate" ? policy.budget : undefined,
      spillExists: (pointer) => this.spills.find(pointer) !== undefined,
    });
  }
}
