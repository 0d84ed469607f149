import type { Chain, Link } from "../../formats/shared/chain.js";
import type { UsageKeys } from "../../formats/shared/usage.js";
import type { JsonObject } from "../../json/value.js";
import type { Message } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";

/** A record with a uuid. */
export interface ClaudeLink extends Link {
  kind: "user" | "assistant" | "boundary" | "progress" | "other";
  sidechain: boolean;
  /** A slash command or its output. Several in a row fork the chain, though nothing was rewound. */
  isCommand: boolean;
  message: Message | undefined;
  /** `message.id`, which the lines of one assistant message share. */
  replyId: string | undefined;
  usage: number;
  /** For a result that a plugin's compaction copied: the call before the boundary, which it still names as its parent. */
  formerParent?: ClaudeLink;
}

/** Everything that reading a session's records has gathered. */
export interface ClaudeRecords {
  chain: Chain<ClaudeLink>;
  /** The `compactMetadata` of each boundary. */
  boundaries: Map<ClaudeLink, JsonObject>;
  /** Records that name a link other than their parent, and the key under which they do. */
  references: Map<Row, { key: string; id: string }>;
  /** Other records under the same uuid as a link. */
  repeats: Map<ClaudeLink, Row[]>;
  /**
   * The newest `last-prompt` record that names a leaf. With `cuts`, the conversation ends there, and not at a
   * descendant.
   */
  pointer: { id: unknown; cuts: boolean } | undefined;
}

export const USAGE: UsageKeys = {
  inputs: ["cache_creation_input_tokens", "cache_read_input_tokens", "input_tokens"],
  output: "output_tokens",
};
