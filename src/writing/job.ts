import type { Policy } from "../policy/policy.js";
import type { CommandName, FileReport } from "../report/types.js";

// Jobs and settings are plain data, so that worker threads can be sent them.

export type Destination =
  | { kind: "stdout" | "in-place" | "fork" }
  /** `root` is where the store goes, if not beside the file. */
  | { kind: "file"; path: string; root?: string };

/** One input, and where its output goes. */
export interface Job {
  path: string;
  /** Found by a walk, so it is skipped if it is no transcript. */
  found: boolean;
  destination: Destination;
}

/** What is the same for every file of a command. */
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

/** What a command gives: its part of the file's report. */
export type Outcome = Partial<FileReport>;
