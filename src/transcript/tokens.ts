import { createRequire } from "node:module";

export const TOKENIZERS = ["estimate", "o200k"] as const;
export type TokenizerName = (typeof TOKENIZERS)[number];
export type CountTokens = (text: string) => number;

export const CHARS_PER_TOKEN = 4;
/** Providers scale images down to about this cost, whatever the file's size. */
export const IMAGE_TOKENS = 1600;

interface Encoding {
  countTokens(text: string, options: { disallowedSpecial: Set<string> }): number;
}

export function tokenCounter(name: TokenizerName): CountTokens {
  if (name === "estimate") return (text) => Math.ceil(text.length / CHARS_PER_TOKEN);
  // Loaded on use, because its tables take 200 ms; by require, because counting is synchronous.
  const encoding: Encoding = createRequire(import.meta.url)("gpt-tokenizer/encoding/o200k_base");
  const specialsAreText = { disallowedSpecial: new Set<string>() };
  return (text) => encoding.countTokens(text, specialsAreText);
}
