import { MIB } from "../limits.js";

// What depends on the model, rather than on its provider's API. Quoted titles are pages of the provider's
// documentation, and `owner/repo#N` is a report on GitHub.

/** What a cached token costs, as a multiple of the price of an ordinary input token. */
export interface CachePrices {
  /** Reading it from the prompt cache. */
  read: number;
  /** Sending it for the first time, which writes it to the cache. */
  write: number;
}

/** The provider scales an image down until it is within both limits. */
export interface ImageLimits {
  side: number;
  tokens: number;
}

/** The limits of a provider that are stricter, or absent, for some of its models. Sizes count base64. */
export interface ModelLimits {
  imageChars?: number;
  /** Images and PDF pages together. */
  mediaPerRequest?: number;
  /**
   * Set where the first call of each step in the current turn must be signed. The value is the accepted placeholder.
   */
  callSignature?: string;
}

interface ModelFacts {
  cachePrices: CachePrices;
  /** Whether it rejects signed thinking once anything before that has changed. Absent where that is not known. */
  bindsThinking?: boolean;
  /** In a request with tools, every reply must come back with its reasoning. */
  replaysReasoning?: boolean;
  /** Its chat template raises an error unless the user and the assistant take turns. */
  takesTurns?: boolean;
  /** Set where it counts an image in patches, as Claude does. */
  images?: ImageLimits;
  /** By the name of the provider whose limits these replace. */
  limits?: Record<string, ModelLimits>;
}

const UNKNOWN_MODEL: ModelFacts = {
  // Anthropic's, for a cache that lasts five minutes.
  cachePrices: { read: 0.1, write: 1.25 },
};

/** Finds the 4.5 in claude-sonnet-4-5-20250929, anthropic/claude-4.5-sonnet and claude-sonnet-4.5, but not in a date. */
const CLAUDE_VERSION = /(?:claude|opus|sonnet|haiku|fable|mythos)[-_ ]?(\d{1,2})(?:[-._](\d{1,2}))?(?![\da-z])/i;

/** Matches the Claude models from version `first` up to, but without, `end`. */
function claude(first: string, end = "99"): Pick<RegExp, "test"> {
  const rank = ([major, minor = "0"]: readonly (string | undefined)[]): number => 100 * Number(major) + Number(minor);
  const [least, limit] = [rank(first.split(".")), rank(end.split("."))];
  return {
    test(name) {
      const version = rank(CLAUDE_VERSION.exec(name)?.slice(1) ?? []);
      return version >= least && version < limit;
    },
  };
}

/** Mistral's open models. Names that end in `latest` or a date are on Mistral's own API, which has no chat template. */
const OPEN_MISTRAL = /mistralai|(?:mi[sx]|mini|magi|dev|code)s?tral(?![a-z-]*-(?:latest|\d{4})$)/i;

/** Every row that matches applies, and a later one wins. */
const MODELS: readonly (readonly [names: Pick<RegExp, "test">, Partial<ModelFacts>])[] = [
  // Each provider's price list.
  [/gpt-|gemini|deepseek/i, { cachePrices: { read: 0.1, write: 1 } }],
  [/gpt-4\.1|\bo[34]\b/i, { cachePrices: { read: 0.25, write: 1 } }],
  [/gpt-4o|\bo1\b|\bo3-mini/i, { cachePrices: { read: 0.5, write: 1 } }],

  // "Preserved thinking"; decolua/9router#2397. Neither OpenAI nor Google documents such a check.
  [claude("3", "5.1"), { bindsThinking: false }],
  [claude("5.1"), { bindsThinking: true }],
  [/gpt-|\bo[134]\b|gemini|deepseek/i, { bindsThinking: false }],
  // "Thinking mode". With a slash or a colon in its name, another host serves the model.
  [/^(?:deepseek[/:])?deepseek-[^:]*$/i, { replaysReasoning: true }],

  // "Vision"
  [claude("3", "4.7"), { images: { side: 1568, tokens: 1568 } }],
  [claude("4.7"), { images: { side: 2576, tokens: 4784 } }],
  // "Vision", "Context windows": the window is 200k tokens before 4.6, and 1M from then on.
  [claude("3", "4.6"), { limits: { anthropic: { mediaPerRequest: 100 } } }],
  // "Vision": these are the names on Bedrock and Vertex.
  [/anthropic\.claude|@\d{8}/, { limits: { anthropic: { imageChars: 5 * MIB } } }],

  // "Thought signatures"
  [/gemini-[12]/, { limits: { gemini: { callSignature: undefined } } }],
  // NousResearch/hermes-agent#74087, google/adk-python#1373
  [OPEN_MISTRAL, { takesTurns: true }],
  [/gemma/i, { takesTurns: true }],
];

const rowsFor = (model = ""): Partial<ModelFacts>[] =>
  MODELS.flatMap(([names, facts]) => (names.test(model) ? facts : []));

export function factsOf(model: string | undefined): Omit<ModelFacts, "limits"> {
  return model === undefined ? UNKNOWN_MODEL : Object.assign({}, UNKNOWN_MODEL, ...rowsFor(model));
}

/** What differs from the provider's limits for this model. */
export const limitsOf = (model: string | undefined, provider: string): ModelLimits =>
  model === undefined ? {} : Object.assign({}, ...rowsFor(model).map(({ limits }) => limits?.[provider]));

export const dependsOnModel = (limit: string, provider: string): boolean =>
  MODELS.some(([, { limits }]) => limit in (limits?.[provider] ?? {}));
