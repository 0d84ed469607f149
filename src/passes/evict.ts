import { memoised } from "../collections.js";
import type { Policy } from "../policy/policy.js";
import { toolMatcher } from "../tables/tools.js";
import type { Proposal, Spill } from "../transcript/edits.js";
import { isReply, type Outline, partsOf, partsWithPointers } from "../transcript/outline.js";
import { pointersOf, type ResultPart } from "../transcript/parts.js";
import { nameIn, READER_NAME, STORE_NAME } from "../transcript/spill-names.js";
import { pointerText } from "../transcript/stubs.js";
import { CHARS_PER_TOKEN } from "../transcript/tokens.js";
import { essentialsOf } from "./essentials.js";
import type { Pass, PassContext } from "./pass.js";

export const maxCharsOf = ({ evict }: Policy): number =>
  (evict.tokenLimit ?? Number.POSITIVE_INFINITY) * CHARS_PER_TOKEN;

const spillsOf = memoised(({ messages }: Outline): Set<string> => {
  const pointers = partsWithPointers(messages).flatMap(pointersOf).map(nameIn);
  return new Set([...pointers, ...partsOf(messages, "result").flatMap(({ files }) => files)]);
});

/**
 * Whether a call reads a spill file back, which must not be evicted again. Other files have hashes as names too, so the
 * path must be in a store, be one of this conversation's spills, or go to the read-back tool.
 */
function readsSpill({ call }: ResultPart, { source, prefix }: PassContext): boolean {
  return (call?.mentions ?? []).some((path) => {
    const name = nameIn(path);
    return (
      path.startsWith(STORE_NAME) ||
      (path !== name && (prefix + name).endsWith(path)) ||
      spillsOf(source).has(name) ||
      call?.tool === READER_NAME
    );
  });
}

export const spillOf = (part: ResultPart, { prefix }: PassContext): Spill | undefined =>
  prefix === null ? undefined : { kind: "result", part, files: part.files };

/** A test for the results that eviction takes. */
export function oversizedUnder(
  context: PassContext,
  maxChars: number = maxCharsOf(context.policy),
): (result: ResultPart) => boolean {
  const isExcluded = toolMatcher(context.policy.evict.exclude);
  return (result) =>
    result.weightedChars > maxChars &&
    !result.cannotBeStubbed &&
    !(result.stub || result.uneditable || readsSpill(result, context) || isExcluded(result.tool));
}

/** The results that the model has yet to see. */
export const unseenResults = ({ messages }: Outline): readonly ResultPart[] =>
  partsOf(messages.slice(messages.findLastIndex(isReply) + 1), "result");

/** Gives a pointer and a preview for each of `results` that has over `chars` characters. */
export function evictOver(
  chars: number,
  results: readonly ResultPart[],
  outline: Outline,
  context: PassContext,
): Proposal[] {
  const reason = { kind: "oversized", chars } as const;
  const oversized = results.filter(oversizedUnder(context, chars));
  if (oversized.length === 0) return [];
  const essentials = essentialsOf(outline.messages, context.policy);
  const unseen = new Set(unseenResults(outline));
  return oversized.flatMap((part): Proposal[] => {
    if (outline.replaced.has(part) || essentials.has(part)) return [];
    const keepsMedia = part.images > 0 && unseen.has(part);
    const text = pointerText(part, context, chars, keepsMedia);
    if (text === undefined) return [];
    const tokens = context.count(text) + (keepsMedia ? (part.mediaTokens ?? 0) : 0);
    return [{ op: "stub", part, text, tokens, keepsMedia, spill: spillOf(part, context), reason }];
  });
}

export const evict: Pass = {
  name: "evict",
  isOn: ({ evict }) => evict.tokenLimit !== null && !evict.asNeeded,
  describe: ({ evict }) => `evict over ${evict.tokenLimit} tokens`,
  run: (outline, context) =>
    evictOver(maxCharsOf(context.policy), partsOf(outline.messages, "result"), outline, context),
};
