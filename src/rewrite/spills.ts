import { blocksPayload } from "../formats/shared/media.js";
import type { RecordView } from "../json/change.js";
import type { Path } from "../json/value.js";
import { exactPayload, proseAt, roundsText, turnsText } from "../transcript/contents.js";
import type { Spill } from "../transcript/edits.js";
import { inputJson, movedText } from "../transcript/inputs.js";
import { pageable } from "../transcript/pageable.js";
import { contentPath, type Part, pathOf, type ResultPart } from "../transcript/parts.js";
import type { ViewOf } from "../transcript/rows.js";
import { spillContents, spillName } from "../transcript/spill-names.js";

/** Stores a spill, and gives its name, which may be longer than the one asked for. */
export type Spiller = (name: string, content: string | Uint8Array) => string;

/** `name` overrides the planned name, which is wrong if it was hashed from JSON with rounded integers. */
type Content = { content: string | Uint8Array; name?: string };

function resultContents(part: ResultPart, view: RecordView): Content[] {
  const bytes = !part.locator.frame && !part.isLaidOut && view.utf8?.(contentPath(part));
  if (bytes) return [{ content: bytes }];
  const exact = exactPayload(part, view);
  const payload = { ...exact, text: pageable(exact.text) };
  return spillContents(payload).map((content) =>
    payload.structured && content === payload.text ? { content, name: spillName(content, "txt") } : { content },
  );
}

const mediumAt = (path: Path, view: RecordView): Content[] =>
  spillContents(blocksPayload([view.get(path)])).map((content) => ({ content }));

function mediaOf(part: Part, viewOf: ViewOf): Content[] {
  if (part.kind === "result") return part.images > 0 ? resultContents(part, viewOf(part.row)).slice(-part.images) : [];
  return part.media?.[0]?.file ? mediumAt(pathOf(part), viewOf(part.row)) : [];
}

function contentsOf(spill: Spill, viewOf: ViewOf): Content[] {
  if (spill.kind === "rounds")
    return [
      { content: roundsText(spill.calls, viewOf) },
      ...spill.calls.flatMap((call) => (call.result ? mediaOf(call.result, viewOf) : [])),
    ];
  if (spill.kind === "turns") {
    const media = spill.messages.flatMap(({ parts }) => parts.flatMap((part) => mediaOf(part, viewOf)));
    return [{ content: turnsText(spill.messages) }, ...media];
  }
  const view = viewOf(spill.part.row);
  if (spill.kind === "medium") return mediumAt(spill.path, view);
  if (spill.kind === "prose") return [{ content: proseAt(spill.part, view)?.text ?? "" }];
  if (spill.kind === "result") return resultContents(spill.part, view);
  return [{ content: movedText(inputJson(view, spill.part), spill.paths) }];
}

/** Stores an edit's spill, and gives the edit's text with the names that the store chose. */
export function spilled(text: string, spill: Spill | undefined, viewOf: ViewOf, store: Spiller): string {
  return (spill ? contentsOf(spill, viewOf) : []).reduce((pointing, { content, name }, index) => {
    const planned = spill?.files[index] as string;
    return pointing.replace(planned, store(name ?? planned, content));
  }, text);
}
