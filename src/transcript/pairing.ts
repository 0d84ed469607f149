import { ensure, pushTo } from "../collections.js";
import type { Message } from "./outline.js";
import type { CallPart, Part, ResultPart } from "./parts.js";

/** A result that names no tool answers the nearest call without an id. */
const ANY_TOOL = "";

const isResultWithoutId = (part: Part): boolean => part.kind === "result" && part.id === undefined;

/** Calls that wait for a result. Those of the latest row are answered first, and within a row the earliest. */
class Waiting {
  readonly #rows: { calls: CallPart[]; next: number }[] = [];
  newest: CallPart | undefined;

  add(call: CallPart): void {
    const last = this.#rows.at(-1);
    if (last && last.calls[0]?.row === call.row) last.calls.push(call);
    else this.#rows.push({ calls: [call], next: 0 });
    this.newest = call;
  }

  first(): CallPart | undefined {
    for (let row = this.#rows.at(-1); row; row = this.#rows.at(-1)) {
      const call = row.calls[row.next];
      if (!call) this.#rows.pop();
      else if (!call.result || call.result.partial) return call;
      else row.next++;
    }
    return undefined;
  }
}

/**
 * Pairing takes the latest row first. So where a reply has a row for each call, and those calls share an id (or have
 * none and share a tool), they get their results in reverse. This puts the results back in order.
 */
function putInOrder(reply: readonly CallPart[], position: ReadonlyMap<ResultPart, number>): void {
  const alike = new Map<string, CallPart[]>();
  for (const call of reply)
    if (call.result && call.stays !== "always") pushTo(alike, call.id ?? `\0${call.tool}`, call);
  for (const calls of alike.values()) {
    const results = calls.map(({ result }) => result as ResultPart);
    results.sort((a, b) => (position.get(a) ?? 0) - (position.get(b) ?? 0));
    calls.forEach((call, index) => {
      call.result = Object.assign(results[index] as ResultPart, { call, tool: call.tool });
    });
  }
}

/**
 * Links calls and results: by id, which real files reuse, or else by the tool's name. A further result for an
 * answered call points at that call, while the call keeps pointing at its first answer; a result with no earlier
 * call stays unlinked.
 */
export function pairUp(messages: readonly Message[]): void {
  const [byId, byName, idlessByName] = [
    new Map<string, Waiting>(),
    new Map<string, Waiting>(),
    new Map<string, Waiting>(),
  ];
  const wait = (calls: Map<string, Waiting>, key: string, call: CallPart): void =>
    ensure(calls, key, () => new Waiting()).add(call);
  /** The calls of each reply that spans several rows. */
  const replies: CallPart[][] = [];
  const position = new Map<ResultPart, number>();
  let reply: CallPart[] = [];
  const pairsByName = messages.some(({ parts }) => parts.some(isResultWithoutId));
  for (const message of messages) {
    if (reply.length > 0 && (message.role === "user" || message.role === "tool")) reply = [];
    for (const part of message.parts) {
      if (part.kind !== "call") continue;
      if (reply.length > 0 && reply[0]?.row !== part.row && replies.at(-1) !== reply) replies.push(reply);
      reply.push(part);
      if (pairsByName) wait(byName, part.tool, part);
      if (part.id === undefined) {
        wait(idlessByName, part.tool, part);
        wait(byName, ANY_TOOL, part);
      } else wait(byId, part.id, part);
    }
    for (const part of message.parts) {
      if (part.kind !== "result") continue;
      const sameId = part.id === undefined ? undefined : byId.get(part.id);
      const open = (sameId ?? (part.id === undefined ? byName : idlessByName).get(part.tool))?.first();
      if (open?.result) open.stays = "always";
      if (open) open.result = part;
      if (replies.length > 0) position.set(part, position.size);
      part.call = open ?? sameId?.newest;
      part.tool = part.call?.tool ?? part.tool;
    }
  }
  for (const calls of replies) putInOrder(calls, position);
}
