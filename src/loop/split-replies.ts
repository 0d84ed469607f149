import type { Format } from "../formats/shared/format.js";
import { RawJson, set } from "../json/change.js";
import { changedSource, newSource, sourceTextOf, sourceView } from "../json/source-text.js";
import { asArray, asObject, type JsonObject } from "../json/value.js";

// In some formats one message holds a whole tool loop, and grows with each request. The loop needs a history that grows
// by messages. So it works on one piece for each reply, and the pieces are joined again before they are sent.

/** On a piece: the position of its message in the caller's history. */
const ORIGIN = "ctxwinOrigin";

export interface SplitHistory {
  pieces: readonly unknown[];
  /** Gives the caller's own message where none of its pieces was edited. */
  join(request: readonly unknown[]): unknown[];
}

/** The items of a message's list, as text if the message came as text. */
function itemsOf(message: unknown, key: string): readonly unknown[] {
  const [items, text] = [asArray(asObject(message)[key]), sourceTextOf(message)];
  const view = text && sourceView(text);
  return view ? items.map((_, at) => new RawJson(view.raw([key, at]) as string)) : items;
}

export function splitReplies(history: readonly unknown[], { growingMessage }: Format): SplitHistory {
  if (!growingMessage) return { pieces: history, join: (request) => [...request] };
  const { key, replyStarts, fields } = growingMessage;

  const piecesByMessage = history.map((message, origin): unknown[] => {
    const starts = replyStarts(asObject(message));
    if (starts.length === 0) return [message];
    const items = itemsOf(message, key);
    const shared = Object.fromEntries(fields.map((field) => [field, asObject(message)[field]]));
    return starts.map((start, at) => {
      const piece = { ...shared, [key]: items.slice(start, starts[at + 1]), [ORIGIN]: origin };
      return sourceTextOf(message) ? newSource(piece) : piece;
    });
  });

  function joined(run: readonly unknown[]): unknown {
    const origin = asObject(run[0])[ORIGIN];
    if (typeof origin !== "number") return run[0];
    const message = history[origin] as JsonObject;
    if (piecesByMessage[origin]?.every((piece, at) => piece === run[at])) return message;
    const [items, text] = [run.flatMap((piece) => itemsOf(piece, key)), sourceTextOf(message)];
    return text ? changedSource(text, [set([key], items)]) : { ...message, [key]: items };
  }

  function join(request: readonly unknown[]): unknown[] {
    const runs: unknown[][] = [];
    for (const piece of request) {
      const [run, origin] = [runs.at(-1), asObject(piece)[ORIGIN]];
      if (run && origin !== undefined && asObject(run[0])[ORIGIN] === origin) run.push(piece);
      else runs.push([piece]);
    }
    return runs.map(joined);
  }

  return { pieces: piecesByMessage.flat(), join };
}
