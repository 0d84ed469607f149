import { valueAt } from "../json/value.js";
import type { Severities } from "../rules/rule.js";
import { limitsAt } from "../tables/providers.js";
import { FILESYSTEM_TOOLS } from "../tables/tools.js";
import type { SizeLimits } from "../transcript/size-limits.js";
import { OPTIONS } from "./option-table.js";
import type { CheckedOptions, PresetName, PruneMode, ReasoningMode, ToolRuleOptions } from "./options.js";
import type { Tokenizer } from "./tokenizer.js";

const DEFAULT_TOKEN_LIMIT = 20_000;
export const DEFAULT_KEEP_LAST = 10;
export const DEFAULT_SUMMARY = "{count} older {tool} results removed";

export interface ToolRule {
  pattern: string;
  keepLast: number;
  mode: PruneMode;
  summary: string;
}

/** Options with every default filled in. It is plain data, so that worker threads can be sent it. */
export interface Policy extends Omit<CheckedOptions, "prune" | "evict" | "window" | "rules" | "budget">, SizeLimits {
  prune: {
    keepLast: number | undefined;
    tools: ToolRule[];
    mode: PruneMode;
    minChars: number;
    protect: string[];
    protectPaths: string[];
    reportChars: number;
  };
  /** With `asNeeded`, results are evicted only as far as a budget requires. */
  evict: { tokenLimit: number | null; exclude: string[]; asNeeded: boolean };
  window: { maxMessages: number | undefined; keepFirst: number; keepSystem?: boolean; startOnPrompt?: boolean };
  /** `trim` is resolved to `drop` with `replaysReasoning`. */
  reasoning?: Exclude<ReasoningMode, "trim">;
  /** Tool-call turns keep their `reasoning_content`. */
  replaysReasoning: boolean;
  step: number;
  tokenizer: Tokenizer;
  rules: Severities;
  /** The tool names that the user gave, to warn of those that match nothing. */
  namedTools: string[];
}

/** A preset is only a set of options. Those that the user gives override it. */
export const PRESETS: Record<PresetName, CheckedOptions> = {
  none: { evict: { byDefault: false } },
  balanced: {
    prune: { keepLast: DEFAULT_KEEP_LAST, minChars: 500, reportChars: 24_000 },
    evict: { tokenLimit: DEFAULT_TOKEN_LIMIT },
  },
  aggressive: {
    prune: { keepLast: 3, minChars: 100 },
    evict: { tokenLimit: DEFAULT_TOKEN_LIMIT },
    pruneInputs: "long-first",
    reasoning: "trim",
    slimHistory: true,
  },
};

const defined = <Section extends object>(section: Section | null | undefined): Partial<Section> =>
  Object.fromEntries(Object.entries(section ?? {}).filter(([, value]) => value !== undefined)) as Partial<Section>;

type ToolOptions = Record<string, number | ToolRuleOptions>;

/** A bare number changes a rule's count, and leaves its mode and summary. */
function mergeTools(under: ToolOptions = {}, over: ToolOptions = {}): ToolOptions {
  const merged = Object.entries(over).map(([name, rule]) => {
    const earlier = under[name];
    return [
      name,
      typeof rule === "number" && typeof earlier === "object" ? { ...earlier, keepLast: rule } : rule,
    ] as const;
  });
  return { ...under, ...Object.fromEntries(merged) };
}

/** `over` wins key by key. Lists of tools add up. */
export function mergeOptions(under: CheckedOptions, over: CheckedOptions): CheckedOptions {
  const evictOf = ({ evict }: CheckedOptions): NonNullable<CheckedOptions["evict"]> =>
    evict === null ? { tokenLimit: null } : defined(evict);
  const windowOf = ({ window }: CheckedOptions): CheckedOptions["window"] =>
    defined({ maxMessages: window?.maxMessages ?? window?.max_messages, keepFirst: window?.keepFirst });
  return {
    ...under,
    ...defined(over),
    prune: {
      ...under.prune,
      ...defined(over.prune),
      tools: mergeTools(under.prune?.tools, over.prune?.tools),
      protect: [...(under.prune?.protect ?? []), ...(over.prune?.protect ?? [])],
      protectPaths: [...(under.prune?.protectPaths ?? []), ...(over.prune?.protectPaths ?? [])],
    },
    evict: {
      ...evictOf(under),
      ...evictOf(over),
      excludeTools: [...(under.evict?.excludeTools ?? []), ...(over.evict?.excludeTools ?? [])],
    },
    window: { ...windowOf(under), ...windowOf(over) },
    rules: { ...under.rules, ...over.rules },
    terminalTools: [...(under.terminalTools ?? []), ...(over.terminalTools ?? [])],
  };
}

const namesAPass = (options: CheckedOptions): boolean =>
  OPTIONS.some(({ key, startsPass }) => startsPass?.(valueAt(options, key.split("."))));

function toolRules(prune: CheckedOptions["prune"], mode: PruneMode): ToolRule[] {
  const rules = Object.entries(prune?.tools ?? {}).map(([pattern, rule]): ToolRule => {
    const options = typeof rule === "number" ? { keepLast: rule } : rule;
    return {
      pattern,
      keepLast: options.keepLast,
      mode: options.mode ?? mode,
      summary: options.summary ?? DEFAULT_SUMMARY,
    };
  });
  // The first match applies, so exact names go first, then the longest wildcards.
  const specificity = ({ pattern }: ToolRule): number =>
    pattern.includes("*") ? pattern.length : Number.MAX_SAFE_INTEGER;
  return rules.sort((a, b) => specificity(b) - specificity(a));
}

function evictionOf({ evict, budget }: CheckedOptions, onlyNamed: boolean): Policy["evict"] {
  const exclude = [...(evict?.excludeTools ?? []), ...(evict?.excludeFilesystemTools ? FILESYSTEM_TOOLS : [])];
  if (evict?.tokenLimit !== undefined) return { tokenLimit: evict.tokenLimit, exclude, asNeeded: false };
  const asNeeded = budget !== undefined;
  const isOn = asNeeded || (evict?.byDefault ?? !onlyNamed);
  return { tokenLimit: isOn ? DEFAULT_TOKEN_LIMIT : null, exclude, asNeeded };
}

/**
 * Fills in presets and defaults. With `onlyNamed`, for runs that cannot be undone, no pass runs unless it was asked
 * for.
 */
export function resolvePolicy(given: CheckedOptions, onlyNamed = false): Policy {
  const preset = given.preset ?? (onlyNamed || namesAPass(given) ? undefined : "balanced");
  const options = mergeOptions(preset ? PRESETS[preset] : {}, given);
  const { prune, evict, window, budget, reasoning } = options;
  const mode = prune?.mode ?? "stub";
  const tools = toolRules(prune, mode);

  return {
    ...options,
    preset,
    budget: typeof budget === "number" ? budget : undefined,
    inClientTokens: options.tokenizer === undefined,
    budgetPercent: typeof budget === "string" ? Number.parseFloat(budget) : undefined,
    prune: {
      keepLast: prune?.keepLast,
      tools,
      mode,
      minChars: prune?.minChars ?? 0,
      protect: prune?.protect ?? [],
      protectPaths: prune?.protectPaths ?? [],
      reportChars: prune?.reportChars ?? 0,
    },
    evict: evictionOf(options, onlyNamed),
    window: { maxMessages: window?.maxMessages, keepFirst: window?.keepFirst ?? 0 },
    reasoning: reasoning === "trim" ? "drop" : reasoning,
    replaysReasoning: options.provider
      ? limitsAt({}, options.provider)?.replaysReasoning === true
      : reasoning !== "drop",
    step: options.step ?? 1,
    // Characters / 4 undercounts logs by half, which a budget cannot afford.
    tokenizer: options.tokenizer ?? (budget === undefined ? "estimate" : "o200k"),
    rules: options.rules ?? {},
    namedTools: [...tools.map(({ pattern }) => pattern), ...(prune?.protect ?? []), ...(evict?.excludeTools ?? [])],
  };
}

/** For whatever checks or repairs: of the options, only those that say how to read and judge a conversation. */
export function checkingPolicy(options: CheckedOptions, budget?: number): Policy {
  const { rules, terminalTools, tokenizer, provider, model, messagesAt, groupBy, textCalls, dataset } = options;
  const reasoning = options.reasoning === "keep" ? "keep" : "auto";
  return resolvePolicy({
    preset: "none",
    rules,
    terminalTools,
    tokenizer,
    provider,
    model,
    messagesAt,
    groupBy,
    textCalls,
    dataset,
    budget,
    reasoning,
  });
}
