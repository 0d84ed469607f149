import { memoised } from "../collections.js";
import type { Policy } from "../policy/policy.js";
import { toolMatcher } from "../tables/tools.js";
import type { Proposal, Spill } from "../transcript/edits.js";
import { type Outline, partsOf, partsWithPointers, pointersOf, type ResultPart } from "../transcript/outline.js";
import { nameIn, READER_NAME, STORE_NAME } from "../transcript/spill-names.js";
import { pointerText } from "../transcript/stubs.js";
import { CHARS_PER_TOKEN } from "../transcript/tokens.js";
import type { Pass, PassContext } from "./pass.js";

export const maxCharsOf = ({ evict }: Policy): number =>
  (evict.tokenLimit ?? Number.POSITIVE_INFINITY) * CHARS_PER_TOKEN;

const spillsOf = memoised(({ messages }: Outline): Set<string> => {
  const pointers = partsWithPointers(messages).flatMap(pointersOf).map(nameIn);
  return new Set([...pointers, ...partsOf(messages, "result").flatMap(({ files }) => files)]);
});

/** Other files have such names too, so it must lie in a store, be one of this conversation's, or go to the reader. */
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
    result.chars > maxChars &&
    !(result.stub || result.uneditable || readsSpill(result, context) || isExcluded(result.tool));
}

export function evictOver(chars: number, outline: Outline, context: PassContext): Proposal[] {
  const reason = { kind: "oversized", chars } as const;
  const isOversized = oversizedUnder(context, chars);
  return partsOf(outline.messages, "result")
    .filter((result) => isOversized(result) && !outline.replaced.has(result))
    .flatMap((part): Proposal[] => {
      const text = pointerText(part, context, chars);
      return text === undefined
        ? []
        : [{ op: "stub", part, text, tokens: context.count(text), spill: spillOf(part, context), reason }];
    });
}

export const evict: Pass = {
  name: "evict",
  isOn: ({ evict }) => evict.tokenLimit !== null && !evict.asNeeded,
  describe: ({ evict }) => `evict over ${evict.tokenLimit} tokens`,
  run: (outline, context) => evictOver(maxCharsOf(context.policy), outline, context),
};
