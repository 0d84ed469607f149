import type { Policy } from "../policy/policy.js";
import type { Edit, Proposal, Reason } from "../transcript/edits.js";
import { type Outline, tokensOf } from "../transcript/outline.js";
import type { SpillLocation } from "../transcript/stubs.js";
import type { CountTokens } from "../transcript/tokens.js";

export interface PassContext extends SpillLocation {
  policy: Policy;
  /** The outline before any pass. */
  source: Outline;
  count: CountTokens;
  /** The form that an earlier run's pointer must take in the output, where that may differ. */
  repoint?(pointer: string): string;
  /** When the budget forces a cut, cut down to this size. Last resorts are used only to meet the budget itself. */
  budgetTarget?: number;
  /** The output becomes a new session. */
  forking?: boolean;
}

export interface Pass {
  /** What the report credits its edits to. */
  name: string;
  /** Without this, it always runs. */
  isOn?(policy: Policy): boolean;
  /** Its phrase in the report's policy line. A pass without one only tidies up after other passes. */
  describe?(policy: Policy): string;
  /** Set for a pass that changes no message, and must see them after all other edits. */
  runsLast?: boolean;
  /** Pure and synchronous. */
  run(outline: Outline, context: PassContext): Proposal[];
}

export const TO_FIT: Reason = { kind: "budget" };

/** The cuts that one step of a budget can make, from the gentlest on. */
export interface Cuts {
  length: number;
  first(count: number): Proposal[];
}

export const savesTokens = (outline: Outline, edit: Proposal): boolean =>
  (edit.op !== "stub" && edit.op !== "inputs") || edit.tokens < tokensOf(outline, edit.part);

/** Credits to a pass the edits that name none. */
export const creditedTo = ({ name }: Pass, edits: Proposal[]): Edit[] =>
  edits.map((edit) => Object.assign(edit, { pass: edit.pass ?? name }));
