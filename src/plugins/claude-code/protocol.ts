// What the mod and the process that it starts say to each other, as JSON.

export interface ToolUse {
  tool_use_id: string;
  tool: string;
  input: unknown;
}

export interface ToolResult {
  tool_use_id: string;
  text: string;
  isError: boolean;
}

/** What a mod is shown of one record of the session. Images, attachments and thinking do not show. */
export interface Row {
  role: "user" | "assistant";
  text: string;
  toolUses: readonly ToolUse[];
  toolResults?: readonly ToolResult[];
}

export interface Block {
  type: string;
  [key: string]: unknown;
}

/** A message of Anthropic's API. */
export interface ApiMessage {
  role: "user" | "assistant";
  content: Block[];
}

/** The client's own figures, in its tokens. */
export interface Usage {
  /** The system prompt, the tools and whatever else no cut can shrink. */
  overhead: number;
  /** The conversation. The client does not give this for a subagent. */
  messages?: number;
  /** The size at which the client compacts by itself. */
  limit: number;
}

export interface CutRequest {
  rows: readonly Row[];
  /** The same conversation as the model is sent it, with all that the rows do not show. */
  sent: readonly ApiMessage[];
  usage: Usage;
  /** Whether the client compacts because the context is full. */
  isFull: boolean;
  project: string;
  sessionId: string;
  model?: string;
}

/** A row of the request that stays whole, by its position, or a new row. */
export type KeptRow = number | Row;

export type CutAnswer =
  | { kind: "cut"; rows: KeptRow[]; tokensBefore: number; tokensAfter: number; notice: string }
  | { kind: "declined"; reason: string };
