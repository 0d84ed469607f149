import type { ClientScale } from "./client-scale.js";
import { clientScaleOf, tokensWithHidden } from "./client-scale.js";
import { type Outline, totalTokens } from "./outline.js";

export interface SizeLimits {
  budget?: number;
  /** The budget as a percentage of each conversation's tokens. */
  budgetPercent?: number;
  /** On a session whose figures allow it, `budget` is in the tokens that its client shows. */
  inClientTokens?: boolean;
  trigger?: number;
}

export const hasBudget = ({ budget, budgetPercent }: SizeLimits): boolean => (budget ?? budgetPercent) !== undefined;

/** As the user gave it. */
export const budgetText = ({ budget, budgetPercent }: SizeLimits): string => String(budget ?? `${budgetPercent}%`);

/** How the budget's tokens relate to ours. Undefined where they are the same. */
export const scaleOfBudget = (source: Outline, limits: SizeLimits): ClientScale | undefined =>
  limits.inClientTokens && limits.budgetPercent === undefined ? clientScaleOf(source) : undefined;

/** The size of `edited`, to compare with `budgetFor(source)`. */
export const sizeForBudget = (edited: Outline, source: Outline, limits: SizeLimits): number =>
  tokensWithHidden(edited, scaleOfBudget(source, limits));

/** The most tokens, by our count, that fit the budget. It is negative where the client's overhead alone does not. */
export function budgetFor(source: Outline, limits: SizeLimits): number {
  const { budget = Number.POSITIVE_INFINITY, budgetPercent } = limits;
  if (budgetPercent !== undefined) return Math.floor((totalTokens(source) * budgetPercent) / 100);
  const client = scaleOfBudget(source, limits);
  return client ? Math.floor((budget - client.overhead) / client.scale) : budget;
}

/** Compares with the client's recorded count where there is one, since that is what the user chose the trigger by. */
export const isBelowTrigger = (source: Outline, { trigger = 0 }: SizeLimits): boolean =>
  (source.recordedUsage || totalTokens(source)) < trigger;
