import type { Json } from "./json.js";

export interface Setup {
  session: { path: string; bytes: Buffer };
  /** Codex rollouts that a fork or a revert continues from, oldest first, or the export that an OpenCode fork was made of. */
  parents: { path: string; bytes: Buffer }[];
  home: string;
  cwd: string;
}

/** What the sandbox is asked to run. */
export interface Job {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** What the mock has the client do, one step for each request. Without it, no tool runs. */
  script?: ScriptStep[];
}

/** The calls of one reply. With none, the reply ends the turn. */
export type ScriptStep = { name: string; input: Json }[];

/** What the sandbox saw. */
export interface Run {
  exit: number | string | null;
  output: string;
  requests: Json[];
}

export interface Inspection {
  problems: string[];
  /** The number of model requests. Every other field describes the first of them. */
  requests: number;
  /** The request's `messages` or `input`. */
  history: Json[];
  callIds: string[];
  thinkingBlocks: number;
}

export interface Plan {
  /** Scratch files by absolute path, the copy among them. */
  files: Record<string, string | Buffer>;
  /** Path of the copy of the session that the client resumes. */
  copy: string;
  /** Set where the client goes on in another file or a database, and not in the copy. */
  leavesCopy?: boolean;
  /** The arguments of runs that come first, and have to succeed. */
  prepare?: string[][];
  args: string[];
  env: Record<string, string>;
  /** `after` is the copy as the client left it. */
  inspect(run: Run, after: Buffer): Inspection;
}

/** Gives a plan, or the reason why the client could not even find this session. */
export type Driver = (setup: Setup) => Plan | { problem: string };
