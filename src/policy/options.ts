import type { Severity } from "../rules/rule.js";
import type { ProviderName } from "../tables/providers.js";
import type { Tokenizer } from "./tokenizer.js";

export const PRESET_NAMES = ["none", "balanced", "aggressive"] as const;
export const PRUNE_MODES = ["stub", "remove"] as const;
export const REASONING_MODES = ["auto", "keep", "trim", "drop"] as const;

export type PresetName = (typeof PRESET_NAMES)[number];
export type PruneMode = (typeof PRUNE_MODES)[number];
export type ReasoningMode = (typeof REASONING_MODES)[number];

/** A number of tokens, or its short form such as "50k". */
type TokenAmount = number | string;

export interface ToolRuleOptions {
  keepLast: number;
  mode?: PruneMode;
  /** Left once in place of removed results. `{count}` and `{tool}` are filled in. */
  summary?: string;
}

/** What a user may ask for, in a config file, by flags or in code. */
export interface PolicyOptions<Amount = TokenAmount> {
  preset?: PresetName;
  prune?: {
    keepLast?: number;
    tools?: Record<string, number | ToolRuleOptions>;
    mode?: PruneMode;
    minChars?: number;
    protect?: string[];
    /** Globs. The newest result whose call names a matching path stays. */
    protectPaths?: string[];
    /** The newest subagent reports stay, up to this many characters in all. */
    reportChars?: number;
  };
  evict?: {
    tokenLimit?: Amount | null;
    /** With false and no `tokenLimit`, results are evicted only to meet a budget. */
    byDefault?: boolean;
    excludeTools?: string[];
    excludeFilesystemTools?: boolean;
  } | null;
  window?: { maxMessages?: number; max_messages?: number; keepFirst?: number };
  /** With "long-first", short inputs stay for longer than their results. */
  pruneInputs?: boolean | "long-first";
  fold?: boolean;
  reasoning?: ReasoningMode;
  provider?: ProviderName;
  /** The model that the messages are sent to, in place of any that they name. */
  model?: string;
  slim?: boolean;
  slimHistory?: boolean;
  /** Tokens, or a share of the conversation's present tokens. */
  budget?: Amount | `${number}%`;
  trigger?: Amount;
  step?: number;
  tokenizer?: Tokenizer;
  rules?: Record<string, Severity>;
  /** Tools such as `finish`, on whose call a conversation may end. `pending-call` allows them. */
  terminalTools?: string[];
  maxWarnings?: number;
  /** With false, no spill files are written and stubs point nowhere. */
  spills?: boolean;
  spillDir?: string;
  pointerPrefix?: string;
  /** The input is training data, even if it has one row. With false it is not, even if it has many. */
  dataset?: boolean;
  messagesAt?: string;
  groupBy?: string;
  textCalls?: "auto" | "bare" | "off";
}

/** Options that have been through the schema. */
export type CheckedOptions = PolicyOptions<number>;

/** Options for the files that match. */
interface Override extends CheckedOptions {
  files: string[];
  excludedFiles?: string[];
}

/** A config file, which unlike the flags and the library can tell files apart. */
export interface Config extends CheckedOptions {
  ignore?: string[];
  overrides?: Override[];
}
