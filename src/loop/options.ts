import type { EngineContext } from "../engine/context.js";
import type { Format } from "../formats/shared/format.js";
import { isObject } from "../json/value.js";
import type { Backend } from "../library/backends.js";
import { type CompactOptions, contextOf, settingsFrom } from "../library/options.js";
import { resolvePolicy } from "../policy/policy.js";
import { InvalidOptionsError } from "../policy/schema.js";
import type { CachePrices } from "../tables/models.js";
import { rememberingRecent } from "../transcript/tokens.js";
import { writingOnce } from "./writing-once.js";

export interface CompactorOptions extends Omit<CompactOptions, "tools"> {
  /** In place of the model's own, as multiples of the price of an ordinary input token. */
  cachePrices?: Partial<CachePrices>;
}

interface LoopSettings {
  context: EngineContext;
  format: Format | undefined;
  backend: Backend | null;
  prices: Partial<CachePrices>;
}

function checkPrices(prices: unknown = {}): Partial<CachePrices> {
  const isPrice = ([key, value]: [string, unknown]): boolean =>
    (key === "read" || key === "write") && Number.isFinite(value) && Number(value) >= 0;
  if (isObject(prices) && Object.entries(prices).every(isPrice)) return prices;
  throw new InvalidOptionsError(
    "cachePrices takes read and write, each a number from 0, such as { read: 0.1, write: 2 }.",
  );
}

export function loopSettings(given: CompactorOptions): LoopSettings {
  const { cachePrices, ...rest } = { ...given };
  const { options, format, backend, tools, prefix } = settingsFrom(isObject(given as unknown) ? rest : given);
  if (tools) throw new InvalidOptionsError("tools is not for a loop. Take their size off the budget.");
  if (typeof options.budget === "string")
    throw new InvalidOptionsError(
      `budget cannot be ${options.budget} in a loop, where the history keeps growing. Give a number of tokens.`,
    );
  const context = contextOf(resolvePolicy(options), prefix);
  // Each cut counts the whole request again.
  const count = context.policy.tokenizer === "estimate" ? context.count : rememberingRecent(context.count);
  return {
    context: { ...context, count },
    format,
    backend: backend && writingOnce(backend),
    prices: checkPrices(cachePrices),
  };
}
