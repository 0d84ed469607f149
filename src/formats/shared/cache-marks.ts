import { asArray, asObject, isObject, type Path } from "../../json/value.js";

// A cache mark tells the provider where the cached start of a request ends.

const MARK_KEYS = ["cache_control", "cacheControl", "cachePoint"];

/** The path to the cache mark of a message or block. Frameworks keep it among a provider's or their own options. */
export function cacheMarkOf(holder: unknown): Path | undefined {
  if (!isObject(holder)) return undefined;
  if (holder.cache_control) return ["cache_control"];
  if (asObject(holder.additional_kwargs).cache_control) return ["additional_kwargs", "cache_control"];
  if (!holder.providerOptions) return undefined;
  for (const [provider, options] of Object.entries(asObject(holder.providerOptions))) {
    const key = MARK_KEYS.find((each) => asObject(options)[each]);
    if (key) return ["providerOptions", provider, key];
  }
  return undefined;
}

/** Whether a result's content has a cache mark: on itself, on one of its blocks, or on a block in its `value`. */
export const holdsCacheMark = (content: unknown): boolean =>
  Array.isArray(content)
    ? content.some(cacheMarkOf)
    : isObject(content) && (cacheMarkOf(content) !== undefined || asArray(content.value).some(cacheMarkOf));
