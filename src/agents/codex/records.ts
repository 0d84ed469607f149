import type { UsageKeys } from "../../formats/shared/usage.js";
import type { Message } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";

/** The records from one `task_started` to the next. */
export interface Turn {
  messages: Message[];
  /** What only the display reads, and would show as an empty turn once the messages are gone. */
  events: Row[];
}

/** Everything that the writer needs of a rollout. */
export interface CodexRecords {
  meta: Row | undefined;
  /** The first line's ordinal; undefined in the legacy layout. */
  firstOrdinal: number | undefined;
  /** In a subagent's file, the ordinal at which its own history starts. */
  subagentStart: number | undefined;
  ordinals: Map<Row, number>;
  turns: Turn[];
  /** The rows that each rollback undid, its marker included, and the row of the message before them. */
  rollbacks: { after: Row | undefined; rows: Row[] }[];
  /** The newest `token_count` that has a figure. */
  usageRow: Row | undefined;
}

export const USAGE_PATH = ["payload", "info", "last_token_usage"];
// `cached_input_tokens` is a share of `input_tokens`, so it does not add to the total.
export const USAGE: UsageKeys = { inputs: ["input_tokens"], output: "output_tokens", total: "total_tokens" };
