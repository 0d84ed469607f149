import type { ProviderLimits, ProviderName } from "../tables/providers.js";
import { identifier } from "../text.js";
import type { ClientScale } from "../transcript/client-scale.js";
import type { Defect } from "../transcript/defects.js";
import type { Action } from "../transcript/edits.js";
import type { Outline, Traits } from "../transcript/outline.js";
import type { CallPart, Part, ResultPart } from "../transcript/parts.js";
import type { Row } from "../transcript/rows.js";
import type { CountTokens } from "../transcript/tokens.js";
import type { Placement } from "./placement.js";

export interface RuleContext {
  count: CountTokens;
  budget: number | undefined;
  /** Given where the budget is in the tokens that a client shows. */
  budgetScale?: ClientScale;
  /** The provider that the user named. `limits` are that provider's, or else those of the one that the file implies. */
  provider: ProviderName | undefined;
  limits: ProviderLimits | undefined;
  /** The pointer to a spill file, where a fix may write one. */
  pointTo?(file: string): { text: string; isStored: boolean };
  spillExists(pointer: string): boolean;
  /** Whether a call to this tool ends a conversation, and so awaits no result. */
  isTerminal(tool: string): boolean;
  /** Worked out once, on first use. */
  placement(): Placement;
}

/** What a rule reports. Its severity is decided elsewhere. */
export interface Problem {
  row: Row;
  message: string;
  callId?: string;
  tokens?: number;
  /** What `repair` does about it, and how the report words that. */
  fix?: { actions: Action[]; summary: string };
}

export interface Rule {
  name: string;
  severity: Severity | ((traits: Traits, provider?: ProviderName) => Severity);
  check(outline: Outline, context: RuleContext): Problem[];
}

/** For example `call toolu_01 (Bash)`. */
export function callLabel({ id, tool }: CallPart | ResultPart): string {
  if (id === undefined) return `call to ${identifier(tool)}`;
  return `call ${identifier(id)}${tool ? ` (${identifier(tool)})` : ""}`;
}

export function problemAt(part: CallPart | ResultPart, message: string, fix?: Problem["fix"]): Problem {
  return { row: part.row, message, callId: part.id, fix };
}

/** A problem whose fix is to remove the part. */
export function problemToDrop(part: Part, message: string): Problem {
  return { row: part.row, message, fix: { actions: [{ op: "remove", parts: [part] }], summary: "dropped it" } };
}

/** An error if the user has named the provider. Otherwise a warning, since the provider is only a guess. */
export const errorIfProviderNamed: Rule["severity"] = (_, provider) => (provider ? "error" : "warning");

/** A rule that checks against the table of providers. */
export function providerRule(
  name: string,
  check: (outline: Outline, limits: ProviderLimits, context: RuleContext) => Problem[],
): Rule {
  return {
    name,
    severity: errorIfProviderNamed,
    check: (outline, context) =>
      context.limits && !outline.traits.fixesOnSend?.includes(name) ? check(outline, context.limits, context) : [],
  };
}

/** A rule that reports what the format noticed while it read. */
export function defectRule<Kind extends Defect["kind"]>(
  name: Kind,
  severity: Rule["severity"],
  fixFor: (defect: Defect & { kind: Kind }) => Problem["fix"],
): Rule {
  const check: Rule["check"] = ({ defects }) =>
    defects
      .filter((defect): defect is Defect & { kind: Kind } => defect.kind === name)
      .map((defect) => ({ row: defect.row, message: defect.message, fix: fixFor(defect) }));
  return { name, severity, check };
}

export const SEVERITIES = ["error", "warning", "off"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The severities that the user has set, by rule name. */
export type Severities = Readonly<Record<string, Severity | undefined>>;
