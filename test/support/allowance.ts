import type { Json } from "./dialects.js";
import { ancestorsOf, descendantsOf, type Node, type Selector, selector } from "./json-tree.js";
import { objectOf, parseRecords, usesIn } from "./oracle.js";
import { PLACES, type Places } from "./places.js";

// What a run's edits allow to change. Nothing here comes from src.

export interface NamedEdit {
  line?: number;
  pass: string;
  subject: string;
}

const MARK = "[ctxwin: ";

/** What an edit does, by its pass and subject. The first row that matches applies. */
const EFFECTS = [
  ["add note", /^[\w-]+: \[ctxwin: /],
  ["lower usage", /^usage: /],
  ["remove message", /^window: /],
  ["slim record", /: record$/],
  // Also a fold, which is such pairs and a note.
  ["remove pair", / result, .* call$/],
  ["replace result", / result$/],
  ["replace input", / call$/],
  ["remove reasoning", /: reasoning$/],
  ["remove text", /: text$/],
] as const;
type Effect = (typeof EFFECTS)[number][0];

function effectOf({ pass, subject }: NamedEdit): Effect {
  const effect = EFFECTS.find(([, pattern]) => pattern.test(`${pass}: ${subject}`))?.[0];
  if (!effect) throw new Error(`EFFECTS has no row for the "${pass}" edit of "${subject}"`);
  return effect;
}

function placesOf(format: string): Places {
  const places = PLACES[format];
  if (!places) throw new Error(`PLACES has no row for "${format}"`);
  return places;
}

type Place = Exclude<keyof Places, "messageId" | "repeatKeys" | "goesAlong">;
type Part = "result" | "call" | "reasoning" | "text" | "blank";

const isContent = selector([
  "content|parts.*",
  "[role:].contents.*",
  "content",
  "[system|human|gpt].value",
  "[step_id:].message",
  "[action:].args.content",
]);
const EMPTY = /^(?:null|\[\s*\]|"(?:\s|\\[nrt])*")$/;
const isBlank = (node: Node): boolean => EMPTY.test((node.children.find(({ key }) => key === "text") ?? node).text);
const isNumber = (node: Node | undefined): boolean => /^\d/.test(node?.text ?? "");
const stringsIn = (node: Node | undefined): string[] =>
  (node ? descendantsOf(node) : []).flatMap(({ text }) => (text.startsWith('"') ? [JSON.parse(text)] : []));

function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}

export class Allowance {
  readonly #rows: Places[];
  readonly #selectors = new Map<Place, Selector>();
  readonly #lines = new Map<Effect, Set<number | undefined>>();
  readonly #notes: string[];
  readonly #records: () => Json[];
  readonly #ids: () => Record<"before" | "after", Set<unknown>>;

  /** `lines` holds the input's text by line, and a document counts as one line. */
  constructor(lines: readonly string[], output: string, formats: readonly string[], edits: readonly NamedEdit[]) {
    this.#rows = formats.map(placesOf);
    for (const edit of edits) {
      const effect = effectOf(edit);
      this.#lines.set(effect, (this.#lines.get(effect) ?? new Set()).add(lines.length === 1 ? 1 : edit.line));
    }
    this.#notes = edits.flatMap((edit) => (effectOf(edit) === "add note" ? [JSON.stringify(edit.subject)] : []));
    this.#records = lazily(() => lines.map((line) => objectOf(parseRecords(line)[0])));
    const idsOf = (records: Json[]) => new Set(records.map(({ uuid, id }) => uuid ?? id));
    this.#ids = lazily(() => ({ before: idsOf(this.#records()), after: idsOf(parseRecords(output).map(objectOf)) }));
  }

  is(place: Place, node: Node): boolean {
    const selects = this.#selectors.get(place) ?? selector(this.#rows.flatMap((row) => row[place] ?? []));
    this.#selectors.set(place, selects);
    return selects(node);
  }

  #names(line: number, ...effects: Effect[]): boolean {
    const keysAt = (at = 0) => this.#rows.flatMap((row) => row.repeatKeys?.(this.#records()[at - 1] ?? {}) ?? []);
    const named = effects.flatMap((effect) => [...(this.#lines.get(effect) ?? [])]);
    const keys = keysAt(line);
    return named.includes(line) || keys.some((key) => named.some((other) => keysAt(other).includes(key)));
  }

  #partsIn(node: Node): Part[] {
    if (this.is("results", node)) return ["result"];
    if (this.is("inputs", node)) return ["call"];
    if (this.is("copies", node) || this.is("markers", node)) return [];
    const parts = node.children.flatMap((child) => this.#partsIn(child));
    // Gemini signs calls as it signs thoughts.
    if (this.is("reasoning", node) && !parts.includes("call")) return EMPTY.test(node.text) ? [] : ["reasoning"];
    return parts.length === 0 && isContent(node) ? [isBlank(node) ? "blank" : "text"] : parts;
  }

  #losesAllParts(node: Node, line: number): boolean {
    const goes: Record<Part, () => boolean> = {
      result: () => this.#names(line, "remove pair"),
      // The edit names the result's line. That the right call went with it is for `faultsIn` to say.
      call: () =>
        this.#names(line, "remove pair") ||
        [...(this.#lines.get("remove pair") ?? [])].some((named = 0) => named >= line),
      reasoning: () => this.#names(line, "remove reasoning"),
      text: () => this.#names(line, "remove text"),
      blank: () => this.#names(line, "remove text"),
    };
    const parts = this.#partsIn(node);
    const telling = parts.filter((part) => part !== "blank");
    return parts.length > 0 && (telling.length > 0 ? telling : parts).every((part) => goes[part]());
  }

  /** A link changes only where its target has gone, or a new record has come between. */
  #relinks(before: Node, after?: Node): boolean {
    if (!this.is("links", before)) return false;
    const ids = this.#ids();
    return stringsIn(before).some((id) => !ids.after.has(id)) || stringsIn(after).some((id) => !ids.before.has(id));
  }

  /** An echo whose id no result has belongs to the next result. */
  #echoesEditedResult(echo: Node, line: number): boolean {
    const record = ancestorsOf(echo).at(-1) as Node;
    const ids = descendantsOf(record).flatMap((node) => (this.is("echoedIds", node) ? stringsIn(node) : []));
    const own = this.#results().filter(({ id }) => ids.includes(id));
    const owners =
      own.length > 0
        ? own
        : this.#results()
            .filter(({ record }) => record >= line)
            .slice(0, 1);
    return owners.some(({ record }) => this.#names(record + 1, "replace result"));
  }

  readonly #results = lazily(() => usesIn(this.#records()).filter(({ kind }) => kind === "result"));

  mayReplace(before: Node, after: Node, line: number): boolean {
    if (this.is("results", before)) return this.#names(line, "replace result") && after.text.includes(MARK);
    if (this.is("resultTypes", before)) return this.#names(line, "replace result");
    if (this.is("ordinals", before)) return this.#lines.size > 0 && isNumber(after);
    if (this.is("usage", before)) return this.#lines.has("lower usage") && isNumber(after);
    if (this.is("echoes", before)) return isBlank(after) && this.#echoesEditedResult(before, line);
    if (before.text.startsWith("{")) return false;
    if (ancestorsOf(before).some((node) => this.is("inputs", node)))
      return this.#names(line, "replace input") && stringsIn(after)[0]?.startsWith(MARK) === true;
    return this.#relinks(before, after);
  }

  mayRemove(node: Node, line: number): boolean {
    if (!node.parent) return this.#mayRemoveRecord(node, line);
    if (this.is("copies", node)) return this.#names(line, "replace result", "remove pair", "slim record");
    if (this.is("usage", node)) return this.#lines.has("lower usage") && !isNumber(node);
    if (this.#relinks(node)) return true;
    if (this.is("amendments", node) && !this.#ids().after.has(JSON.parse(node.text).id)) return true;
    if (ancestorsOf(node.parent).some((outer) => this.is("inputs", outer) || this.is("results", outer))) return false;
    if (node.key !== "*")
      return (this.is("holders", node) || this.is("reasoning", node)) && this.#losesAllParts(node, line);
    // Between markers, parts are messages.
    const isAmongMessages = () =>
      node.parent?.children.some((item) =>
        isContent(node) ? this.is("markers", item) : this.#partsIn(item).length > 0,
      );
    return this.#losesAllParts(node, line) || (this.#names(line, "remove message") && isAmongMessages() === true);
  }

  /** An edit names only the first line of its message. */
  #continuesRemovedMessage(line: number): boolean {
    const removed = [...(this.#lines.get("remove message") ?? [])];
    return this.#rows.some(({ messageId }) => {
      const idAt = (at = 0) => messageId?.(this.#records()[at - 1] ?? {});
      return idAt(line) !== undefined && removed.some((first) => idAt(first) === idAt(line));
    });
  }

  #mayRemoveRecord(record: Node, line: number): boolean {
    if (this.#names(line, "remove message", "slim record") || this.#losesAllParts(record, line)) return true;
    if (this.#continuesRemovedMessage(line)) return true;
    const causes: Effect[] = ["remove message", "remove pair", "replace result"];
    if (!causes.some((effect) => this.#lines.has(effect))) return false;
    return this.#rows.some((row) => row.goesAlong?.(this.#records()[line - 1] ?? {}, line - 1, this.#records()));
  }

  mayAdd(node: Node): boolean {
    if (this.is("usage", node)) return this.#lines.has("lower usage") && isNumber(node);
    const isNote = () => this.#notes.some((note) => node.text.includes(note)) && this.#partsIn(node).join() === "text";
    return node.label === "" && isNote();
  }
}
