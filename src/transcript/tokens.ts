import { leastThat } from "../collections.js";
import type { ImageLimits } from "../tables/models.js";

export type CountTokens = (text: string) => number;

export const CHARS_PER_TOKEN = 4;
/** Providers scale images down to about this cost, whatever the file's size. */
export const IMAGE_TOKENS = 1600;

/** Chinese, Japanese and Korean script, with their punctuation and full-width forms. */
const CJK_RUN = /[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+/g;
/** Such a character takes about 0.75 tokens, as much as three ASCII characters. */
const CJK_WEIGHT = 3;

/** The length of an ASCII text that costs about as many tokens. */
export function weightedLength(text: string): number {
  let length = text.length;
  for (let run = CJK_RUN.exec(text); run; run = CJK_RUN.exec(text)) length += (CJK_WEIGHT - 1) * run[0].length;
  return length;
}

export const estimateTokens: CountTokens = (text) => Math.ceil(weightedLength(text) / CHARS_PER_TOKEN);

const PATCH_PIXELS = 28;
// For a model without limits of its own. Providers that count in tiles come to about the same.
const LONGEST_SIDE = 1568;
const PIXELS_PER_TOKEN = 750;

export function imageTokens(width: number, height: number, limits?: ImageLimits): number {
  const longest = Math.max(width, height);
  if (!limits) {
    const scale = Math.min(1, LONGEST_SIDE / longest);
    return Math.min(IMAGE_TOKENS, Math.ceil((width * height * scale ** 2) / PIXELS_PER_TOKEN));
  }
  const patchesAlong = (pixels: number): number => Math.max(1, Math.ceil(Math.round(pixels) / PATCH_PIXELS));
  const patchesAt = (side: number): number =>
    patchesAlong((width * side) / longest) * patchesAlong((height * side) / longest);
  const tooLarge = leastThat((side) => patchesAt(side) > limits.tokens, Math.min(longest, limits.side) + 1);
  return patchesAt(tooLarge - 1);
}

const REMEMBERED_CHARS = 2 ** 20;
/** What an entry costs beside its text. */
const ENTRY_CHARS = 64;

/**
 * Caches a real tokenizer's recent counts. A dataset's rows repeat their prompt and tools, and a budget recounts stubs.
 */
export function rememberingRecent(count: CountTokens): CountTokens {
  let [newer, older, chars] = [new Map<string, number>(), new Map<string, number>(), 0];
  return (text) => {
    const known = newer.get(text);
    if (known !== undefined) return known;
    const tokens = older.get(text) ?? count(text);
    if (text.length > REMEMBERED_CHARS) return tokens;
    chars += text.length + ENTRY_CHARS;
    if (chars > REMEMBERED_CHARS) [newer, older, chars] = [new Map(), newer, text.length];
    newer.set(text, tokens);
    return tokens;
  };
}
