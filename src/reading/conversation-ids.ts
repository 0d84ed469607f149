import { asObject, isObject, type JsonObject, type Path, textOf, valueAt } from "../json/value.js";
import type { Row } from "../transcript/rows.js";

// Notices messages that name different conversations.

const CONVERSATION_KEY = /^(?:conv(?:ersation)?|session|thread|chat|dialog(?:ue)?)[-_]?id$/i;
/** Only these are searched below the top, since a call's arguments or a result may name any session. */
const METADATA_KEY = /meta|context|extra|info|attributes|labels|tags|kwargs/i;
const PARENT_KEYS = ["parentUuid", "parentId"];

/** An id as text. Parsing rounds integers above 2^53, so `raw` gives those as they were written. */
export function exactId(value: unknown, raw: () => string | undefined): string | undefined {
  if (value === undefined || value === null || value === "") return undefined;
  const mayBeRounded = typeof value === "object" || (typeof value === "number" && !Number.isSafeInteger(value));
  return (mayBeRounded ? raw() : undefined) ?? (typeof value === "object" ? textOf(value) : String(value));
}

function idPathsIn(record: JsonObject, base: Path, found: Path[], depth = 2): void {
  for (const key in record) {
    if (key.length < 4 || key === "role" || key === "content") continue;
    const member = record[key];
    if (CONVERSATION_KEY.test(key)) found.push([...base, key]);
    else if (depth > 1 && isObject(member) && METADATA_KEY.test(key)) idPathsIn(member, [...base, key], found, 1);
  }
}

/** The values that one key takes, from message to message. */
class Key {
  readonly values = new Set<string>();
  last: string | undefined;
  messages = 0;
  /** An earlier value came back after another. */
  isInterleaved = false;

  constructor(
    readonly path: Path,
    /** Some message lacks the key. */
    public hasGaps: boolean,
  ) {}

  see(value: string): void {
    this.isInterleaved ||= value !== this.last && this.values.has(value);
    this.values.add(value);
    this.last = value;
    this.messages++;
  }
}

export class ConversationIds {
  /** Gives the JSON at a path from a row's envelope, where the input is text. */
  rawAt: ((row: Row, path: Path) => string | undefined) | undefined;
  readonly #keys: Key[] = [];
  #sawTurn = false;

  see(row: Row, message: JsonObject, envelope: unknown): void {
    const speaker = message.role ?? message.from ?? message.type;
    // Learn keys only from the first messages and the user's, since a tool may report a session id of its own.
    if (!this.#sawTurn || speaker === "user" || speaker === "human") this.#learn(row, message, asObject(envelope));
    const isTurn = speaker !== "system" && speaker !== "developer";
    this.#sawTurn ||= isTurn;
    for (const key of this.#keys) {
      const value = exactId(valueAt(envelope, key.path), () => this.rawAt?.(row, key.path));
      if (value !== undefined) key.see(value);
      else key.hasGaps ||= isTurn;
    }
  }

  #learn({ inner }: Row, message: JsonObject, envelope: JsonObject): void {
    // Where records name their parents, those links say what belongs together.
    if (PARENT_KEYS.some((key) => key in message)) return;
    const paths: Path[] = [];
    idPathsIn(envelope, [], paths);
    if (inner) idPathsIn(message, inner, paths);
    for (const path of paths) {
      if (!this.#keys.some((key) => key.path.join() === path.join())) this.#keys.push(new Key(path, this.#sawTurn));
    }
  }

  get interleavedBy(): Path | undefined {
    return this.#keys.find((key) => key.isInterleaved)?.path;
  }

  /** The key by which the messages can be split into several conversations without ambiguity, if there is one. */
  get separableBy(): Path | undefined {
    // A key whose values never repeat holds the ids of messages.
    const separates = ({ values, messages, isInterleaved, hasGaps }: Key): boolean =>
      values.size > 1 && values.size < messages && !(isInterleaved && hasGaps);
    return this.#keys.filter(separates).sort((a, b) => b.values.size - a.values.size)[0]?.path;
  }
}
