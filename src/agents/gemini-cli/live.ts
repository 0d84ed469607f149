import { pushTo } from "../../collections.js";
import type { Message } from "../../transcript/outline.js";
import type { CallPart, Part, ResultPart } from "../../transcript/parts.js";
import type { Entry } from "./records.js";

// Works out which messages the client sends. Its log may hold up to five copies of each call or result.

const contentOf = (entry: Entry | undefined): Entry["versions"][number] | undefined =>
  entry?.versions.findLast(({ content }) => content);
const partsIn = ({ versions }: Entry): Part[] =>
  versions.flatMap(({ content, listed = [], results }) => [...(content?.parts ?? []), ...listed, ...results]);

function linkCopies(live: readonly Part[], entries: readonly Entry[]): void {
  const stored = new Map<string, (CallPart | ResultPart)[]>();
  for (const part of entries.flatMap(partsIn)) if ("id" in part) pushTo(stored, `${part.kind} ${part.id}`, part);
  for (const part of live) {
    if (!("id" in part) || part.id === undefined) continue;
    const versions = part.kind === "result" ? (entries[0]?.versions ?? []) : [];
    const displays = versions.flatMap((version) => version.displays.get(part.id) ?? []);
    part.copies = [...(stored.get(`${part.kind} ${part.id}`) ?? []).filter((copy) => copy !== part), ...displays];
  }
}

/** A reply, followed by those of its results that are not also in the user messages after it. */
function replyOf(entry: Entry, following: readonly Entry[]): Message[] {
  const { content, isComplete } = contentOf(entry) ?? {};
  const listed = isComplete ? [] : (entry.versions.findLast((version) => version.listed)?.listed ?? []);
  const parts = [...(content?.parts ?? []), ...listed];
  const calls = parts.filter((part) => part.kind === "call");
  const sent = following
    .flatMap((next) => contentOf(next)?.content?.parts ?? [])
    .filter((part) => part.kind === "result");
  const newest = new Map(
    entry.versions.flatMap(({ results }) => results.map((result) => [result.id, result] as const)),
  );
  const answered = new Set(sent.map(({ id }) => id));
  // A response without an id is matched by name. The client then adds no results of its own.
  const results = answered.has(undefined)
    ? []
    : calls.flatMap(({ id }) => (answered.has(id) ? [] : (newest.get(id) ?? [])));
  linkCopies([...calls, ...sent, ...results], [entry, ...following]);
  // The client supplies a result for an interrupted call, so the call is not reported as unanswered.
  for (const { id } of results) answered.add(id);
  for (const call of calls) if (!answered.has(call.id)) call.server = true;
  return [
    { ...content, role: "assistant", parts },
    { role: "tool", parts: results },
  ];
}

/** Each entry's messages, in the client's order. */
export function liveMessages(all: Iterable<Entry>): Map<Entry, Message[]> {
  const entries = [...all].filter(({ type }) => type === "user" || type === "gemini");
  return new Map(
    entries.map((entry, index) => {
      let end = index + 1;
      while (entry.type === "gemini" && entries[end]?.type === "user") end++;
      const messages =
        entry.type === "gemini"
          ? replyOf(entry, entries.slice(index + 1, end))
          : [contentOf(entry)?.content ?? []].flat();
      return [entry, messages.filter(({ parts }) => parts.length > 0)];
    }),
  );
}
