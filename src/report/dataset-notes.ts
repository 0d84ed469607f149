import { chatTemplateOf } from "../policy/chat-template.js";
import type { Policy } from "../policy/policy.js";
import { isTokenizerFile } from "../policy/tokenizer.js";
import { formatNamed } from "../reading/formats.js";
import { label, plural } from "../text.js";
import { hasBudget } from "../transcript/size-limits.js";
import type { Tally } from "./tally.js";

const COUNTED = "Tokens are counted with the chat template";
const UNCOUNTED = "The framing around messages is not counted";

export const isFramingNote = (note: string): boolean => note.startsWith(COUNTED) || note.startsWith(UNCOUNTED);

/** Whether the counts include what a chat template puts around the messages. */
function framingNote({ formats, conversations }: Tally, policy: Policy): string | undefined {
  const { tokenizer, dataset } = policy;
  if (!isTokenizerFile(tokenizer))
    return hasBudget(policy) && (dataset ?? conversations > 1)
      ? `${UNCOUNTED}: a trainer adds role markers from the model's chat template, so it will find the rows longer. To count them, give --tokenizer the tokenizer.json in the model's folder.`
      : undefined;
  const template = chatTemplateOf(tokenizer);
  if (!template) return `${UNCOUNTED}, since the tokenizer's folder has no chat template to take role markers from.`;
  if ([...formats].some((name) => formatNamed(name)?.isSession))
    return `${UNCOUNTED}, since the chat template cannot be applied to an agent's session.`;
  return `${COUNTED} in ${label(template.path, 400)}.`;
}

/** What someone who trains on the output has to know of the figures. */
export function datasetNotes(tally: Tally, policy: Policy): string[] {
  const kept = [...tally.keptWhole].map(
    ([column, rows]) =>
      `Left ${plural(rows, "row")} whole, since the "${label(column)}" list would no longer line up with the messages after a cut.`,
  );
  return [...kept, framingNote(tally, policy) ?? []].flat();
}
