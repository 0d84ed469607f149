import type { RecordView } from "../json/change.js";
import type { Policy } from "../policy/policy.js";
import type { Edit } from "../transcript/edits.js";
import type { Outline, Row } from "../transcript/outline.js";
import type { CountTokens } from "../transcript/tokens.js";

export interface PassContext {
  policy: Policy;
  /** The outline before any pass. */
  source: Outline;
  count: CountTokens;
  /** What pointers begin with, or null where content is discarded. */
  prefix: string | null;
  /** A row's record, for the few edits that quote content. */
  view(row: Row): RecordView;
  /** The form that an earlier run's pointer must take in the output, where that may differ. */
  repoint?(pointer: string): string;
  /** The output becomes a new session. */
  forking?: boolean;
}

/** Pure and synchronous. A pass that the policy does not ask for returns no edits. */
export type Pass = (outline: Outline, context: PassContext) => Edit[];
