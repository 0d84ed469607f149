import { CtxwinError } from "../errors.js";
import { asObject, isObject, type JsonObject, type Path, ROOT, textOf, valueAt } from "../json/value.js";
import { formatOfRecord, isMessage, isPlainMessage } from "../reading/detect.js";
import { label } from "../text.js";
import { holdsOwnText } from "../transcript/stubs.js";
import { type Container, containersAt, type MessageList, messagesIn, placeText, requestFacts } from "./container.js";

// Finds conversations by their shape, wherever a tool has put them.

const REQUEST_PATHS: readonly Path[] = [ROOT, ["body"], ["params"], ["request"]];
const REQUEST_KEYS = ["messages", "input", "contents"];
/** Where lists compete, these names say which is the conversation. */
const USUAL_NAME = /^(?:messages|history|traj(?:ectory)?|conversations?)$/;
/** The names of two lists that together make one conversation: its start, and its continuation. */
const OPENING_NAME = /^(?:input|originalInput|prompt)$/;
const SEQUEL_NAME = /^(?:output|generatedItems|completion)$/;
const MAX_DEPTH = 8;
const SAMPLED_MEMBERS = 20;

/** A bare list, a request body, or a line of a batch file. */
function requestIn(value: unknown, at: Path): Container | undefined {
  if (Array.isArray(value)) return { lists: [{ path: at, inner: ROOT, members: value }], holder: {} };
  for (const path of isObject(value) ? REQUEST_PATHS : []) {
    const holder = asObject(valueAt(value, path));
    const key = REQUEST_KEYS.find((name) => Array.isArray(holder[name]));
    if (key)
      return {
        lists: [{ path: [...at, ...path, key], inner: ROOT, members: holder[key] as unknown[] }],
        holder,
        found: at.length > 0,
      };
    if ("model" in holder && typeof holder.input === "string" && at.length === 0) return { lists: [], holder };
  }
  return undefined;
}

/** The paths at which a record that is no message holds one. */
export function envelopedIn(record: unknown, depth = 2): Path[] {
  if (depth === 0 || !isObject(record)) return [];
  return Object.entries(record).flatMap(([key, member]) =>
    isMessage(member) ? [[key]] : envelopedIn(member, depth - 1).map((path) => [key, ...path]),
  );
}

const sizeOf = (container: Container): number => messagesIn(container).length;
const nameOf = ({ lists }: Container): string => String(lists[0]?.path.at(-1));
const longest = (containers: readonly Container[]): number =>
  containers.reduce((most, each) => Math.max(most, sizeOf(each)), 0);

const hasCuts = (container: Container): boolean => holdsOwnText(textOf(messagesIn(container)));

/** Whether the lists are one history, written out again at each step. The last may have been compacted since. */
function areSnapshots(group: readonly Container[]): boolean {
  const repeats = (later: Container, index: number): boolean => {
    const earlier = group[index] as Container;
    const [before, after] = [messagesIn(earlier), messagesIn(later)];
    const isSameAt = (at: number): boolean => textOf(before[at]) === textOf(after[at]);
    if (after.length > before.length && isSameAt(0) && isSameAt(before.length - 1)) return true;
    return index > 0 && later === group.at(-1) && hasCuts(later) && !hasCuts(earlier);
  };
  return group.length > 1 && group.slice(1).every(repeats);
}

function longestText(value: unknown): string {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value : "";
  return Object.values(value).reduce<string>(
    (best, member) => [best, longestText(member)].sort((a, b) => b.length - a.length)[0] ?? "",
    "",
  );
}

/**
 * Whether `other` only repeats `best`. If `best` was compacted, its copies no longer match it, so they are assumed to.
 */
function isCopyOf(other: Container, best: Container): boolean {
  const texts = messagesIn(best).map(longestText);
  const known = new Set(texts);
  return texts.some(holdsOwnText) || messagesIn(other).every((message) => known.has(longestText(message)));
}

/** The one conversation among the lists of an object. */
function choose(lists: readonly Container[]): Container | undefined {
  const bySize = lists.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const [opening, sequel] = [OPENING_NAME, SEQUEL_NAME].map((name) => bySize.find((list) => name.test(nameOf(list))));
  const joined = opening && sequel && { ...opening, lists: [...opening.lists, ...sequel.lists] };
  const all = joined ? [joined, ...lists.filter((list) => list !== opening && list !== sequel)] : lists;
  const usual = all.filter((list) => USUAL_NAME.test(nameOf(list)));
  const [best, ...others] = (usual.length > 0 ? usual : all).toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const rival = best && others.find((other) => sizeOf(other) > 1 && !isCopyOf(other, best));
  if (!best || !rival) return best;
  throw new CtxwinError(
    `both ${label(placeText(best))} and ${label(placeText(rival))} hold messages. Name the conversation with --messages-at PATH.`,
  );
}

class Search {
  /** Lists of messages that are reached without crossing another list. */
  readonly lists: Container[] = [];
  /** The conversations of each list whose members have their own. */
  readonly groups: Container[][] = [];

  visit(value: unknown, path: Path, holder: JsonObject): void {
    // What lies inside a message is its content, however much it looks like more messages.
    if (path.length > MAX_DEPTH || isMessage(value)) return;
    if (isObject(value)) for (const [key, member] of Object.entries(value)) this.visit(member, [...path, key], value);
    else if (Array.isArray(value) && value.length > 0) this.#visitList(value, path, holder);
  }

  #visitList(members: readonly unknown[], path: Path, holder: JsonObject): void {
    const add = (list: MessageList): void => void this.lists.push({ lists: [list], holder, found: true });
    const sample = members.slice(0, SAMPLED_MEMBERS);
    if (2 * sample.filter(isMessage).length >= sample.length) {
      add({ path, inner: ROOT, members });
      return;
    }
    const group = members.flatMap((member, index) =>
      typeof member === "object" ? search(member, [...path, index]) : [],
    );
    const inner = longest(group) < 2 && sample.flatMap((member) => envelopedIn(member))[0];
    if (inner) add({ path, inner, members });
    else if (group.length > 0) this.groups.push(group);
  }
}

function isResult(message: unknown): boolean {
  const { role, type } = asObject(message);
  return role === "tool" || /_call_(?:output|result)$/.test(textOf(type ?? ""));
}

function search(value: unknown, path: Path): Container[] {
  const given = requestIn(value, path);
  const request = given && messagesIn(given).some(isMessage) ? given : undefined;
  if (request && nameOf(request) !== "input") return [request];
  const found = new Search();
  found.visit(value, path, {});
  // Beside an `input`, a list without results is just the logged reply. One with results is part of the conversation.
  if (request && !found.lists.some((list) => nameOf(list) !== "input" && messagesIn(list).some(isResult)))
    return [request];
  const own = choose(found.lists);
  const [group] = found.groups.toSorted((a, b) => longest(b) - longest(a));
  if (!group) return own ? [own] : [];
  if (areSnapshots(group)) return [own ?? (group.at(-1) as Container)];
  return own && (USUAL_NAME.test(nameOf(own)) || sizeOf(own) >= longest(group)) ? [own] : group;
}

/**
 * The conversations in a value, in order. None if it is a single message or other data. With `lenient`, a request's
 * list counts even if nothing in it is recognised as a message.
 */
export function conversationsIn(value: unknown, at: string | undefined, lenient = false): Container[] {
  if (at !== undefined) return containersAt(value, at);
  if (isPlainMessage(value) || formatOfRecord(value)) return [];
  const found = search(value, ROOT);
  const request = found.length === 0 && requestIn(value, ROOT);
  if (!request) return found;
  return lenient || (sizeOf(request) === 0 && requestFacts(request).fixedText !== "") ? [request] : [];
}
