import { blocksPayload } from "../formats/shared/media.js";
import type { RecordView } from "../json/change.js";
import { exactPayload, proseAt, roundsText } from "../transcript/contents.js";
import type { Spill } from "../transcript/edits.js";
import { inputJson, movedText } from "../transcript/inputs.js";
import { type CallPart, contentPath, type ResultPart, type ViewOf } from "../transcript/outline.js";
import { spillContents, spillName } from "../transcript/spill-names.js";

/** Stores a spill, and gives its name, which may be longer than the one asked for. */
export type Spiller = (name: string, content: string | Uint8Array) => string;

/** `name` is given where the content is not quite what was planned. */
type Content = { content: string | Uint8Array; name?: string };

function resultContents(part: ResultPart, view: RecordView): Content[] {
  const bytes = !part.locator.frame && view.utf8?.(contentPath(part));
  if (bytes) return [{ content: bytes }];
  const payload = exactPayload(part, view);
  return spillContents(payload).map((content) =>
    payload.structured && content === payload.text ? { content, name: spillName(content, "txt") } : { content },
  );
}

function imagesOf({ result }: CallPart, viewOf: ViewOf): Content[] {
  return result?.images ? resultContents(result, viewOf(result.row)).slice(-result.images) : [];
}

function contentsOf(spill: Spill, viewOf: ViewOf): Content[] {
  if (spill.kind === "rounds")
    return [{ content: roundsText(spill.calls, viewOf) }, ...spill.calls.flatMap((call) => imagesOf(call, viewOf))];
  if (spill.kind === "turns") return [];
  const view = viewOf(spill.part.row);
  if (spill.kind === "medium")
    return spillContents(blocksPayload([view.get(spill.path)])).map((content) => ({ content }));
  if (spill.kind === "prose") return [{ content: proseAt(spill.part, view)?.text ?? "" }];
  if (spill.kind === "result") return resultContents(spill.part, view);
  return [{ content: movedText(inputJson(view, spill.part), spill.paths) }];
}

/** Stores an edit's spill, and gives the edit's text with its true pointers. */
export function spilled(text: string, spill: Spill | undefined, viewOf: ViewOf, store: Spiller): string {
  return (spill ? contentsOf(spill, viewOf) : []).reduce((pointing, { content, name }, index) => {
    const planned = spill?.files[index] as string;
    return pointing.replace(planned, store(name ?? planned, content));
  }, text);
}
