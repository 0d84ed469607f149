import { toolMatcher } from "../policy/tools.js";
import type { Edit } from "../transcript/edits.js";
import { type Outline, partsOf, pathOf, type ResultPart } from "../transcript/outline.js";
import { pointerText } from "../transcript/stubs.js";
import { CHARS_PER_TOKEN } from "../transcript/tokens.js";
import type { Pass, PassContext } from "./pass.js";

export function evictOversized(outline: Outline, { policy, prefix, view, count }: PassContext): Edit[] {
  const { tokenLimit, exclude } = policy.evict;
  if (tokenLimit === null) return [];
  const maxChars = tokenLimit * CHARS_PER_TOKEN;
  const isExcluded = toolMatcher(exclude);
  const isOversized = (result: ResultPart): boolean =>
    result.chars > maxChars &&
    !(
      result.stub ||
      result.fixed ||
      outline.replaced.has(result) ||
      result.call?.readsSpill ||
      isExcluded(result.tool)
    );

  return partsOf(outline.messages, "result")
    .filter(isOversized)
    .flatMap((part): Edit[] => {
      const { lines, images, files } = part;
      const content = part.slot.payload(view(part.row).get([...pathOf(part), ...part.slot.content])).text;
      const text = pointerText(content, { lines, images, files, prefix }, part, maxChars);
      if (text === undefined) return [];
      const reason = `longer than ${maxChars} characters`;
      return [{ op: "stub", part, text, tokens: count(text), spills: prefix !== null, pass: "evict", reason }];
    });
}

export const evict: Pass = (outline, context) =>
  context.policy.evict.asNeeded ? [] : evictOversized(outline, context);
