import { type Compactor, createCompactor } from "../loop/compactor.js";
import type { CompactorOptions } from "../loop/options.js";

/** Each compactor remembers conversations, so only those of the models that were used last are kept. */
const MAX_MODELS = 8;

/** Gives the compactor for a model's name, for callers that learn it with each request. `options.model` is the default. */
export function compactorsByModel(options: CompactorOptions): (model: string | undefined) => Compactor {
  // Made at once, so that bad options are refused before the first request.
  const byDefault = createCompactor(options);
  const recent = new Map<string, Compactor>();
  return (model) => {
    if (!model) return byDefault;
    const compactor = recent.get(model) ?? createCompactor({ ...options, model });
    recent.delete(model);
    recent.set(model, compactor);
    for (const old of [...recent.keys()].slice(0, -MAX_MODELS)) recent.delete(old);
    return compactor;
  };
}
