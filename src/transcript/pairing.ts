import { pushTo } from "../collections.js";
import type { CallPart, Message, ResultPart } from "./outline.js";

/** Without ids, the first open call of that name in the nearest message that has one. */
function matchByName(byName: Map<string, CallPart[]>, result: ResultPart): CallPart | undefined {
  const open = byName.get(result.tool)?.filter((call) => !call.result) ?? [];
  byName.set(result.tool, open);
  const candidates = open.filter((call) => call.id === undefined || result.id === undefined);
  return candidates.find((call) => call.row === candidates.at(-1)?.row);
}

/** The first open call with the id in the nearest message that has one, since real files reuse ids. */
function matchById(callsById: CallPart[]): CallPart | undefined {
  if (callsById.length === 1 && !callsById[0]?.result) return callsById[0];
  const open = callsById.filter((call) => !call.result || call.result.partial);
  return open.find((call) => call.row === open.at(-1)?.row);
}

/**
 * Links calls and results. A further result for an answered call points at that call, while the call
 * keeps pointing at its first answer; a result with no earlier call stays unlinked.
 */
export function pairUp(messages: readonly Message[]): void {
  const byId = new Map<string, CallPart[]>();
  const byName = new Map<string, CallPart[]>();
  for (const message of messages) {
    for (const part of message.parts) {
      if (part.kind !== "call") continue;
      pushTo(byName, part.tool, part);
      if (part.id === undefined) continue;
      const earlier = byId.get(part.id);
      byId.set(part.id, earlier ? [...earlier.filter((call) => !call.result), part] : [part]);
    }
    for (const part of message.parts) {
      if (part.kind !== "result") continue;
      const sameId = part.id === undefined ? undefined : byId.get(part.id);
      const open = sameId ? matchById(sameId) : matchByName(byName, part);
      if (open?.result) open.stays = "always";
      if (open) open.result = part;
      part.call = open ?? sameId?.at(-1);
      part.tool = part.call?.tool ?? part.tool;
    }
  }
}
