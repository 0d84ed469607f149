import { DEFAULT_KEEP_LAST } from "../policy/policy.js";
import type { Edit } from "../transcript/edits.js";
import { countedText, inputJson, largeValues, movedText, withPointer } from "../transcript/inputs.js";
import type { CallPart } from "../transcript/outline.js";
import { spillName } from "../transcript/spill-names.js";
import { inputPointer } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";
import { type Stale, staleResults } from "./stale.js";

/** Shorter values are commands, patterns and names, which say what the call did. */
const MIN_VALUE_CHARS = 120;
/** No tokenizer fits that many characters of real arguments into fewer tokens. */
const MIN_CALL_TOKENS = 12;

function moveInputs(part: CallPart, { prefix, view, count }: PassContext, reason: string): Edit[] {
  if (part.pointers || part.server || part.invalidArguments || part.stays === "always" || part.tokens < MIN_CALL_TOKENS)
    return [];
  const json = inputJson(view(part.row), part);
  const paths = largeValues(JSON.parse(json), MIN_VALUE_CHARS);
  if (paths.length === 0) return [];
  const name = spillName(movedText(json, paths), "txt");
  const text = inputPointer(name, prefix);
  const shortened = withPointer(json, paths, text);
  const tokens = count(countedText(part, shortened));
  if (tokens >= part.tokens || shortened.length >= json.length) return [];
  return [
    { op: "inputs", part, paths, text, tokens, file: prefix === null ? undefined : name, pass: "inputs", reason },
  ];
}

export function moveInputsOf(stale: readonly Stale[], context: PassContext, reason: string): Edit[] {
  return stale.flatMap(({ result, spared }) =>
    result.call?.result === result && !spared ? moveInputs(result.call, context, reason) : [],
  );
}

export const inputs: Pass = (outline, context) => {
  const { policy } = context;
  if (!policy.inputs) return [];
  const stale = staleResults(outline, policy, policy.prune.keepLast ?? DEFAULT_KEEP_LAST);
  return moveInputsOf(stale, context, "large arguments of an old call");
};
