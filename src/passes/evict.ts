import type { Policy } from "../policy/policy.js";
import { toolMatcher } from "../policy/tools.js";
import type { Edit } from "../transcript/edits.js";
import { contentPath, type Outline, partsOf, type ResultPart } from "../transcript/outline.js";
import { pointerText } from "../transcript/stubs.js";
import { CHARS_PER_TOKEN } from "../transcript/tokens.js";
import type { Pass, PassContext } from "./pass.js";

const maxCharsOf = ({ evict }: Policy): number => (evict.tokenLimit ?? Number.POSITIVE_INFINITY) * CHARS_PER_TOKEN;

/** A test for the results that eviction takes. */
export function oversizedUnder(policy: Policy): (result: ResultPart) => boolean {
  const maxChars = maxCharsOf(policy);
  const isExcluded = toolMatcher(policy.evict.exclude);
  return (result) =>
    result.chars > maxChars &&
    !(result.stub || result.uneditable || result.call?.readsSpill || isExcluded(result.tool));
}

export function evictOversized(outline: Outline, { policy, prefix, view, count }: PassContext): Edit[] {
  const maxChars = maxCharsOf(policy);
  const isOversized = oversizedUnder(policy);
  return partsOf(outline.messages, "result")
    .filter((result) => isOversized(result) && !outline.replaced.has(result))
    .flatMap((part): Edit[] => {
      const { lines, images, files } = part;
      const content = part.slot.payload(view(part.row).get(contentPath(part))).text;
      const text = pointerText(content, { lines, images, files, prefix }, part, maxChars);
      if (text === undefined) return [];
      const reason = `longer than ${maxChars} characters`;
      return [{ op: "stub", part, text, tokens: count(text), spills: prefix !== null, pass: "evict", reason }];
    });
}

export const evict: Pass = (outline, context) =>
  context.policy.evict.asNeeded ? [] : evictOversized(outline, context);
