import { type Change, set } from "../../json/change.js";
import { asNumber, type JsonObject, type Path } from "../../json/value.js";

export interface UsageKeys {
  /** The counters of input tokens. The last one takes the new figure, and the others become 0. */
  inputs: readonly string[];
  output: string;
  total?: string;
}

export function usageTotal(usage: JsonObject, keys: UsageKeys): number {
  const sum = keys.inputs.reduce((total, key) => total + asNumber(usage[key]), asNumber(usage[keys.output]));
  return Math.max(sum, keys.total ? asNumber(usage[keys.total]) : 0);
}

/** Sets a reply's usage counters to add up to `tokens`. The output count is still true, so it is kept if it fits. */
export function setUsage(path: Path, usage: JsonObject, keys: UsageKeys, tokens: number): Change[] {
  if (usageTotal(usage, keys) === tokens) return [];
  const output = asNumber(usage[keys.output]) < tokens ? asNumber(usage[keys.output]) : 0;
  const figures = new Map(keys.inputs.map((key) => [key, key === keys.inputs.at(-1) ? tokens - output : 0]));
  figures.set(keys.output, output);
  if (keys.total) figures.set(keys.total, tokens);
  return [...figures].flatMap(([key, figure]) =>
    asNumber(usage[key]) === figure ? [] : [set([...path, key], figure)],
  );
}
