import { readFileSync } from "node:fs";
import { ensure } from "../collections.js";
import { CtxwinError, causeOf, explained } from "../errors.js";
import { label } from "../text.js";
import { type CountTokens, estimateTokens } from "../transcript/tokens.js";
import { huggingFace, o200k } from "./lazy-tokenizers.cjs";

export const TOKENIZER_NAMES = ["estimate", "o200k"] as const;
type TokenizerName = (typeof TOKENIZER_NAMES)[number];
/** A name, the path of a Hugging Face `tokenizer.json`, or a function from text to its count. */
export type Tokenizer = TokenizerName | `${string}.json` | CountTokens;

export const isTokenizerFile = (value: unknown): value is `${string}.json` =>
  typeof value === "string" && value.endsWith(".json");

export const tokenizerName = (tokenizer: Tokenizer): string => (typeof tokenizer === "string" ? tokenizer : "function");

function o200kCounter(): CountTokens {
  const [encoding, specialsAreText] = [o200k(), { disallowedSpecial: new Set<string>() }];
  return (text) => encoding.countTokens(text, specialsAreText);
}

function modelCounter(path: string): CountTokens {
  const bytes = explained(`cannot read the tokenizer ${path}`, "Check the path.", () => readFileSync(path));
  const { Tokenizer } = huggingFace();
  try {
    const model = new Tokenizer(JSON.parse(new TextDecoder().decode(bytes)), {});
    return (text) => model.tokenize(text).length;
  } catch (error) {
    throw new CtxwinError(
      `${path} is no Hugging Face tokenizer: ${label(causeOf(error), 120)}. Give the model's tokenizer.json.`,
    );
  }
}

/** Checks a user's counting function, since one NaN would make every comparison with a budget false. */
function checked(count: CountTokens): CountTokens {
  return (text) => {
    const tokens = count(text);
    if (Number.isFinite(tokens) && tokens >= 0) return tokens;
    throw new CtxwinError(
      `the tokenizer function gave ${label(String(tokens))}. It must return a count, and not be async.`,
    );
  };
}

/** Loading takes from 200 ms to seconds, so it happens once. */
const loaded = new Map<string, CountTokens>();

export function tokenCounter(tokenizer: Tokenizer): CountTokens {
  if (typeof tokenizer === "function") return checked(tokenizer);
  if (tokenizer === "estimate") return estimateTokens;
  return ensure(loaded, tokenizer, () => (tokenizer === "o200k" ? o200kCounter() : modelCounter(tokenizer)));
}
