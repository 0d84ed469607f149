import { sumOf } from "../collections.js";
import { factsOf, type ImageLimits } from "../tables/models.js";
import type { Outline } from "./outline.js";
import type { Medium, Part } from "./parts.js";
import { imageTokens } from "./tokens.js";

// Corrects an outline to what the provider really counts. This waits for the end of reading, because the model may
// first be named there.

function recountImages(part: Part, limits: ImageLimits): void {
  const difference = ({ width, height }: Medium): number =>
    width && height ? imageTokens(width, height, limits) - imageTokens(width, height) : 0;
  const more = sumOf(part.media ?? [], difference);
  part.tokens += more;
  if (part.kind === "result") part.mediaTokens = (part.mediaTokens ?? 0) + more;
}

const replacesHistory = (part: Part): boolean => part.kind === "text" && part.replacesHistory === true;

/** The provider drops all that comes before its newest summary, apart from the system prompt. */
function fromSummary(outline: Outline): Outline {
  const { messages } = outline;
  const summary = messages.findLast(({ parts }) => parts.some(replacesHistory))?.parts.findLast(replacesHistory);
  if (!summary) return outline;
  const start = messages.findIndex(({ parts }) => parts.some(({ row }) => row === summary.row));
  const prompts = Math.min(
    start,
    messages.findIndex(({ role }) => role !== "system"),
  );
  const summarised = messages.slice(prompts, start);
  for (const { parts } of summarised) for (const { row } of parts) row.use = "history";
  const sent = messages.slice(start);
  const parts = sent.flatMap((message) => message.parts);
  // The provider ignores the parts that precede the summary in its own row. They count as nothing and are never edited.
  for (const part of parts.slice(0, parts.indexOf(summary))) {
    part.tokens = 0;
    if (part.kind === "result") part.uneditable = true;
  }
  return { ...outline, messages: [...messages.slice(0, prompts), ...sent], summarised };
}

/** The outline as the provider counts it. It amends the parts and rows of the one that it is given. */
export function asSent(outline: Outline): Outline {
  const { images } = factsOf(outline.endpoint.model);
  for (const { parts } of images ? outline.messages : [])
    for (const part of parts) if (part.media) recountImages(part, images as ImageLimits);
  return fromSummary(outline);
}
