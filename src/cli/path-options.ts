import { dirname } from "node:path";
import { ensure } from "../collections.js";
import { fileMatcher } from "../io/file-patterns.js";
import { STDIN } from "../io/input.js";
import type { CheckedOptions, Config } from "../policy/options.js";
import { mergeOptions } from "../policy/policy.js";

/** What a config and the flags say about each file. */
export interface PathOptions {
  /** For the run as a whole, and for a file that no override matches. */
  common: CheckedOptions;
  /** Files that match the same overrides get the same object. */
  optionsFor(path: string): CheckedOptions;
  isIgnored(path: string): boolean;
}

/** Later overrides win over earlier ones, and the flags over them all. Patterns start at the config's folder. */
export function pathOptions(configPath: string, config: Config, typed: CheckedOptions): PathOptions {
  const { ignore = [], overrides = [], ...base } = config;
  const matcherOf = (patterns: readonly string[]): ((path: string) => boolean) => {
    const matches = fileMatcher(dirname(configPath), patterns);
    return (path) => path !== STDIN && matches(path);
  };
  const layers = overrides.map(({ files, excludedFiles = [], ...options }) => ({
    isIncluded: matcherOf(files),
    isExcluded: matcherOf(excludedFiles),
    options,
  }));
  const common = mergeOptions(base, typed);
  const merged = new Map([["", common]]);
  return {
    common,
    isIgnored: matcherOf(ignore),
    optionsFor(path) {
      const matching = layers.filter(({ isIncluded, isExcluded }) => isIncluded(path) && !isExcluded(path));
      const key = matching.map((layer) => layers.indexOf(layer)).join();
      return ensure(merged, key, () => [...matching.map(({ options }) => options), typed].reduce(mergeOptions, base));
    },
  };
}
