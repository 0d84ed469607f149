// What depends on the model, rather than on its provider's API.

/** What a cached token costs, as a multiple of the price of an ordinary input token. */
export interface CachePrices {
  /** Reading it from the prompt cache. */
  read: number;
  /** Sending it for the first time, which writes it to the cache. */
  write: number;
}

export interface ModelFacts {
  cachePrices: CachePrices;
}

const UNKNOWN_MODEL: ModelFacts = {
  // Anthropic's, for a cache that lasts five minutes.
  cachePrices: { read: 0.1, write: 1.25 },
};

/** Every row that matches applies, and a later one wins. Prices are from each provider's price list. */
const MODELS: readonly (readonly [names: RegExp, Partial<ModelFacts>])[] = [
  [/gpt-|gemini|deepseek/i, { cachePrices: { read: 0.1, write: 1 } }],
  [/gpt-4\.1|\bo[34]\b/i, { cachePrices: { read: 0.25, write: 1 } }],
  [/gpt-4o|\bo1\b|\bo3-mini/i, { cachePrices: { read: 0.5, write: 1 } }],
];

export function factsOf(model: string | undefined): ModelFacts {
  const rows = MODELS.filter(([names]) => names.test(model ?? ""));
  return Object.assign({}, UNKNOWN_MODEL, ...rows.map(([, facts]) => facts));
}
