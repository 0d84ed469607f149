import { pushTo } from "../collections.js";
import type { Path } from "../json/value.js";
import type { Citation, Source } from "../transcript/citations.js";
import type { Proposal } from "../transcript/edits.js";
import { type Outline, partsOf } from "../transcript/outline.js";
import type { Part, TextPart } from "../transcript/parts.js";
import type { Pass } from "./pass.js";

// The API refuses a citation whose source is not in the request, and a source that goes shifts the numbers of the rest.

const REASON = { kind: "citation" } as const;

const partsIn = ({ messages }: Outline): Part[] => messages.flatMap(({ parts }) => parts);

/** What a citation looks its source up under. */
const keyOf = (item: Source | Citation): string => (item.kind === "page" ? `page ${item.url}` : item.kind);

/** Finds each citation's source among the blocks before it. If several searches found a page, the newest counts. */
function sourcesOfCitations(outline: Outline): Map<Citation, Source> {
  const [earlier, cited] = [new Map<string, Source[]>(), new Map<Citation, Source>()];
  for (const part of partsIn(outline)) {
    for (const source of part.sources ?? []) pushTo(earlier, keyOf(source), source);
    for (const citation of (part.kind === "text" && part.citations) || []) {
      const source = earlier.get(keyOf(citation))?.at("number" in citation ? citation.number : -1);
      if (source) cited.set(citation, source);
    }
  }
  return cited;
}

function sourcesLeftIn(part: Part, { replaced, movedMedia }: Outline): Source[] {
  const edit = replaced.get(part);
  return (part.sources ?? []).filter(({ path }) => {
    const medium = part.media?.find((each) => each.path?.join() === path.join());
    if (medium && movedMedia?.has(medium)) return false;
    return edit?.op !== "stub" || (edit.keepsMedia && medium);
  });
}

/** The number that each source now has among those of its kind. */
function numbersOfSources(outline: Outline): Map<Source, number> {
  const [numbers, counts] = [new Map<Source, number>(), new Map<string, number>()];
  for (const source of partsIn(outline).flatMap((part) => sourcesLeftIn(part, outline))) {
    const number = counts.get(source.kind) ?? 0;
    numbers.set(source, number);
    counts.set(source.kind, number + 1);
  }
  return numbers;
}

function mendCitations(part: TextPart, cited: Map<Citation, Source>, numbers: Map<Source, number>): Proposal[] {
  const { row, citations = [] } = part;
  const deletion = (path: Path): Proposal => ({ op: "set", row, path, reason: REASON });
  // A citation that had no source in the input either is left as it is.
  const isLost = (citation: Citation): boolean => cited.has(citation) && !numbers.has(cited.get(citation) as Source);
  if (citations[0] && citations.every(isLost)) return [deletion(citations[0].path.slice(0, -1))];
  return citations.flatMap((citation): Proposal[] => {
    if (isLost(citation)) return [deletion(citation.path)];
    const value = numbers.get(cited.get(citation) as Source);
    if (!("number" in citation) || value === undefined || value === citation.number) return [];
    return [{ op: "set", row, path: [...citation.path, ...citation.numberAt], value, reason: REASON }];
  });
}

/** Renumbers the citations whose source stays, and takes out the others. The text that they back stays. */
export const citations: Pass = {
  name: "citations",
  run(outline, { source }) {
    const citing = outline === source ? [] : partsOf(outline.messages, "text").filter((part) => part.citations);
    if (citing.length === 0) return [];
    const [cited, numbers] = [sourcesOfCitations(source), numbersOfSources(outline)];
    return citing.flatMap((part) => mendCitations(part, cited, numbers));
  },
};
