import type { ReplayedBill } from "../engine/bill-replay.js";
import type { Fix } from "../engine/repair.js";
import type { Finding } from "../rules/check.js";
import type { Changes } from "./changes.js";

export const REPORT_VERSION = 1;

export interface Size {
  bytes: number;
  tokens: number;
  messages: number;
}

export interface PassSaving {
  name: string;
  edits: number;
  tokensSaved: number;
  /** Given for the passes that save only bytes. */
  bytesSaved?: number;
}

/** A tool's calls and results together. */
export interface ToolSaving {
  name: string;
  results: number;
  tokens: number;
  tokensSaved: number;
}

export const KINDS = ["system", "prompts", "replies", "reasoning", "tool inputs", "tool results", "images"] as const;
export type Kind = (typeof KINDS)[number];

/** How many conversations have each number of tokens. It is exact, adds up, and stays small for millions of rows. */
export type Sizes = Map<number, number>;

export interface Spread {
  conversations: number;
  tokens: Record<"min" | "p50" | "p90" | "p95" | "p99" | "max", number>;
  /** Given under `--budget`, with the number of conversations that exceed it. */
  budget?: number;
  overBudget?: number;
}

export interface Stats {
  /** Percentiles cannot be merged, so `sizes` are gathered, and the finished report has `spread` in their place. */
  sizes?: Sizes;
  spread?: Spread;
  kinds: Record<Kind, number>;
  largest: { path?: string; line: number; tool: string; tokens: number; callId?: string }[];
  /** Bytes that never reach the model. */
  unsentBytes: { records: number; copies: number; history: number };
  /** A finished report has `billShare`, the loop's bill over the uncompacted one, wherever a request was sent. */
  presets: ({ name: string; tokensSaved: number; bytesSaved: number; billShare?: number } & ReplayedBill)[];
  /** What the bills are, and what they leave out. */
  billNote?: string;
}

/** The context's size as the agent's client shows it: the recorded figure, and that figure less what was cut. */
export interface ContextSize {
  before: number;
  after: number;
}

export interface ExplainedEdit {
  /** In the input. */
  line?: number;
  pass: string;
  subject: string;
  tool?: string;
  /** The file, command or query of the call. */
  target?: string;
  /** The size of what was edited. */
  tokens: number;
  tokensSaved: number;
  reason: string;
}

/** What only the HTML page for a single file shows. */
export interface Detail {
  /** The context's size after each message: its line, then tokens before and after. */
  timeline: [line: number, before: number, after: number][];
  edits: ExplainedEdit[];
}

/** What reading found out, where it was out of the ordinary. */
export interface HowRead {
  messagesAt?: string;
  /** The style of the calls that were read from the text. */
  textCalls?: string;
  /** Messages that may be results of such calls were kept as a person's words. */
  bareResults?: boolean;
  /** The key by which the lines were read as several conversations, where none was named. */
  mixedBy?: string;
}

/** The figures that the CLI and the library share. */
export interface Summary extends HowRead {
  format: string;
  /** Given where the session records its usage. */
  context?: ContextSize;
  before: Size;
  after: Size;
  passes: PassSaving[];
  tools: ToolSaving[];
  findings: Finding[];
  /** Things to know, such as why little was cut. */
  notes: string[];
  /** Things that may go wrong with the output. */
  warnings: string[];
}

export interface FileReport extends Summary {
  path: string;
  /** "-" for stdout, and empty where nothing was written. */
  output: string;
  status: "ok" | "invalid" | "failed" | "skipped";
  layout?: string;
  conversations?: number;
  /** Why the file failed or was skipped. */
  error?: string;
  store?: string;
  storeBytes: number;
  spillFiles: number;
  /** The net change on disk, store included. Negative where room was freed. */
  diskBytes: number;
  fixes?: Fix[];
  rejected?: { path: string; conversations: number };
  /** The command that resumes a forked session. */
  resume?: string;
  stats?: Stats;
  /** Given under `--explain`, by line. */
  edits?: ExplainedEdit[];
  detail?: Detail;
  /** For the sentences that people read. JSON has `passes` instead. */
  changes?: Changes;
}

export interface Total extends Record<FileReport["status"], number> {
  files: number;
  /** Given where every file that was read has one. */
  context?: ContextSize;
  before: Size;
  after: Size;
  passes: PassSaving[];
  tools: ToolSaving[];
  storeBytes: number;
  spillFiles: number;
  diskBytes: number;
  errors: number;
  warnings: number;
  stats?: Stats;
}

export type CommandName = "compact" | "validate" | "repair" | "restore" | "stats";

/** How often a file may have a finding of one kind. */
export interface BaselineEntry {
  /** From the baseline's folder. */
  file: string;
  rule: string;
  callId?: string;
  count: number;
}

export interface BaselineOutcome {
  path: string;
  /** How many findings were left out of the report. */
  known: number;
  /** What is listed, but no longer found. */
  fixed: BaselineEntry[];
  /** Given where the baseline was written: how many findings it gained. */
  added?: number;
}

export interface Report {
  version: typeof REPORT_VERSION;
  command: CommandName;
  policy?: string;
  /** The main settings, for people to read. JSON has `policy` instead. */
  settings?: string;
  /** The config file that applied. */
  config?: string;
  tokenizer: string;
  dryRun: boolean;
  files: FileReport[];
  total: Total;
  warnings: string[];
  baseline?: BaselineOutcome;
  /** Why the run as a whole checked nothing. */
  error?: string;
}

export const emptySize = (): Size => ({ bytes: 0, tokens: 0, messages: 0 });

export function emptyFileReport(path: string): FileReport {
  return {
    path,
    output: "",
    format: "",
    status: "ok",
    before: emptySize(),
    after: emptySize(),
    storeBytes: 0,
    spillFiles: 0,
    diskBytes: 0,
    passes: [],
    tools: [],
    findings: [],
    notes: [],
    warnings: [],
  };
}
