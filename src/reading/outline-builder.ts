import { hash } from "node:crypto";
import { CtxwinError } from "../errors.js";
import {
  type Format,
  type HeaderClues,
  Malformed,
  type Reader,
  type Reading,
  type Session,
  Unread,
} from "../formats/shared/format.js";
import { PartReader } from "../formats/shared/part-reader.js";
import type { MeasureOptions } from "../formats/shared/token-counter.js";
import { asString, isObject, type JsonObject, type Path, tryParse } from "../json/value.js";
import { MAX_RECORDS } from "../limits.js";
import type { ProviderName } from "../tables/providers.js";
import { impliedProvider } from "../tables/providers.js";
import { asUuid, label, UUID } from "../text.js";
import { asSent } from "../transcript/as-sent.js";
import { type Defect, recoveredRecords } from "../transcript/defects.js";
import type { Mark, Message, Outline } from "../transcript/outline.js";
import { pairUp } from "../transcript/pairing.js";
import { placeOf, type Row } from "../transcript/rows.js";
import { ConversationIds } from "./conversation-ids.js";
import { type InputHints, refuseConflict } from "./detect.js";
import { UnreadToolUse } from "./unread-tool-use.js";
import { unsupportedError } from "./unsupported.js";

const UNREAD_KINDS: readonly Defect["kind"][] = ["invalid-json", "malformed-message", "unknown-message"];

export interface ReadOptions extends InputHints {
  measuring: MeasureOptions;
  groupBy?: string;
  /** Set where a file is read. A session's name holds its id. */
  fileName?: string;
}

/** What a request sends along with the messages, and what it says of them. */
export interface RequestFacts {
  fixedText: string;
  continued: boolean;
  provider?: ProviderName;
  model?: string;
  hasTools: boolean;
  hasManualThinking: boolean;
  cacheMarks: number;
}

/** One conversation as it was read. */
export interface Transcript {
  format: Format;
  outline: Outline;
  session: Session | undefined;
  firstPrompt: string | undefined;
  /** Where its messages were found, unless that is a usual place. */
  messagesAt?: string;
  /** Set where other conversations' lines lie between its own, told apart by the value at this path. */
  groupKey?: Path;
  /** The key by which the file was split, where the user named none. */
  mixedBy?: string;
}

/** Feeds rows to a format, and turns what it cannot read into defects. */
export class OutlineBuilder {
  readonly parts: PartReader;
  readonly ids = new ConversationIds();
  readonly #reader: Reader;
  readonly #unread: UnreadToolUse;
  readonly #rows: Row[] = [];
  readonly #malformed = { call: 0, result: 0 };
  /** The first line, where it does not parse. */
  #torn = "";
  /** The error that names a malformed record's real format. It is thrown if most records turn out to be malformed. */
  #unsupported: CtxwinError | undefined;

  constructor(
    readonly format: Format,
    readonly options: ReadOptions,
  ) {
    this.parts = new PartReader(options.measuring);
    this.#reader = format.reader(this.parts);
    this.#unread = new UnreadToolUse(format, options, this.parts.seen);
  }

  /** For a conversation inside one record. With `continued`, its earlier messages are held by the provider. */
  open(record: Row, holder: JsonObject, continued: boolean): void {
    this.parts.continued = continued;
    this.#reader.open?.(record, holder);
  }

  /** `envelope` is the line or member that holds the record at `row.inner`. */
  add(row: Row, record: unknown, envelope: unknown = record): void {
    this.#addRow(row);
    const { seen } = this.parts;
    const seenBefore = seen.call + seen.result;
    try {
      if (!isObject(record)) throw new Malformed("it is not a JSON object");
      if (!this.options.format) refuseConflict(this.format, record, () => placeOf(row));
      this.#reader.add(row, record);
      if (row.use === "sent" && this.options.groupBy === undefined) this.ids.see(row, record, envelope);
      if (seen.call + seen.result === seenBefore) this.#unread.searchBesideMessage(row, record, envelope);
    } catch (error) {
      if (error instanceof Unread)
        throw (
          unsupportedError([envelope, record]) ?? this.#refusal(`its messages hold ${error.message} (${placeOf(row)})`)
        );
      if (!(error instanceof Malformed)) throw error;
      if (error.part) this.#malformed[error.part]++;
      this.#unsupported ??= unsupportedError([envelope, record]);
      this.#unread.searchMalformed(row, record);
      const message = `not a valid ${this.format.name} message: ${error.message}`;
      this.parts.defects.push({ kind: "malformed-message", row, message, mayDrop: true });
    }
  }

  /** For a line or member among the messages that holds none. */
  skip(row: Row, record: unknown): void {
    this.#unread.searchRecord(row, record, this.#rows.length);
  }

  /** For the value in which the conversation's `lists` lie. Call it after their messages have been added. */
  skipRest(row: Row, value: unknown, lists: readonly unknown[]): void {
    this.#unread.searchBesideLists(row, value, lists);
  }

  #refusal(what: string, remedy = "Convert it first."): CtxwinError {
    const next = this.options.format ? "Leave out --from, or the library's format option." : remedy;
    return new CtxwinError(`this resembles ${this.format.name}, but ${what}. ${next}`);
  }

  #refuseUnread(messages: readonly Message[]): void {
    const unread = this.#unread.first(messages, this.#rows);
    if (!unread) return;
    const what = `${placeOf(unread.row)} holds ${unread.what} in a shape that ctxwin cannot read`;
    const canBeNamed = !this.format.isSession && this.options.fileName !== undefined && unread.isOutside;
    throw (
      unread.unsupported ??
      this.#refusal(
        what,
        canBeNamed ? "Convert it first, or read the messages alone with --messages-at PATH." : undefined,
      )
    );
  }

  /** Refuses interleaved conversations. Read as one, a call of one could be paired with a result of another. */
  #refuseInterleaved(): void {
    const key = this.ids.interleavedBy?.join(".");
    if (key === undefined) return;
    throw new CtxwinError(
      `the messages of several conversations are interleaved, told apart by "${label(key)}". Separate them first, or put a message on each line of a file and use --group-by ${label(key)}.`,
    );
  }

  /** Refuses a file that is mostly faults. That means that the format is wrong, and repair would destroy the file. */
  #refuseMisreading(): void {
    const unread = this.parts.defects.filter(
      (defect) => UNREAD_KINDS.includes(defect.kind) && recoveredRecords(defect).length === 0,
    );
    const failing = (["call", "result"] as const).find(
      (part) => this.#malformed[part] > Math.max(1, this.parts.seen[part]),
    );
    const isMost = unread.length > Math.max(1, this.#rows.length / 2);
    const example = unread.find(({ kind }) => isMost || kind === "malformed-message");
    if (example && (isMost || failing)) {
      const which = isMost ? "records" : `tool ${failing}s`;
      throw (
        this.#unsupported ?? this.#refusal(`most ${which} cannot be read (${placeOf(example.row)}: ${example.message})`)
      );
    }
  }

  #checkHeader(): void {
    const [row] = this.#rows;
    const [first] = this.parts.defects;
    // A header that shares its line with the next record is not lost. Repair brings it back by splitting the line.
    if (!row || (first?.row === row && /"session(?:_meta|Id)?"/.test(recoveredRecords(first)[0] ?? ""))) return;
    const seed = `${this.options.fileName} ${this.#rows.at(-1)?.end}`;
    const header = this.#reader.lostHeader?.(headerClues(this.#torn, this.options.fileName ?? "", seed));
    if (header === undefined) return;
    const message = "the session's header is missing, so its client refuses or overwrites the file";
    this.parts.defects.push({ kind: "missing-header", row, message, header: JSON.stringify(header) });
  }

  /** `text` is the line, where it does not parse. */
  addDefect(defect: Defect, text = ""): void {
    if (this.#rows.length === 0) this.#torn = text;
    this.#addRow(defect.row);
    this.parts.defects.push(defect);
  }

  #addRow(row: Row): void {
    row.order = this.#rows.length;
    if (this.#rows.push(row) <= MAX_RECORDS) return;
    throw new CtxwinError(`more than ${MAX_RECORDS} records in one conversation, which is the limit. Split the file.`);
  }

  #reading(): Reading {
    try {
      return this.#reader.finish();
    } catch (error) {
      throw error instanceof Unread ? this.#refusal(`its messages hold ${error.message}`) : error;
    }
  }

  finish(container?: RequestFacts): Transcript {
    this.#refuseMisreading();
    this.#refuseInterleaved();
    if (this.options.fileName !== undefined) this.#checkHeader();
    const { messages, fixedTokens = 0, recordedUsage = 0, session, clientTraits } = this.#reading();
    this.#refuseUnread(messages);
    pairUp(messages);
    const model = this.options.measuring.model ?? container?.model ?? this.parts.model;
    const outside = Array.from(
      { length: container?.cacheMarks ?? 0 },
      (): Mark => ({ kind: "cache", row: undefined, path: [] }),
    );
    const outline: Outline = {
      traits: clientTraits ?? this.format.traits,
      endpoint: {
        provider: clientTraits ? undefined : impliedProvider(this.format.provider ?? container?.provider, model),
        model,
        isResponses: this.format.traits.isResponses,
        hasTools: container?.hasTools,
        hasManualThinking: container?.hasManualThinking,
      },
      marks: [...outside, ...this.parts.marks.filter(({ row }) => row?.use === "sent")],
      messages,
      rows: this.#rows,
      // Text that is not sent cannot make a request fail.
      defects: this.parts.defects.filter(({ kind, row }) => kind !== "lone-surrogate" || row.use === "sent"),
      fixedTokens: fixedTokens + this.options.measuring.count(container?.fixedText ?? ""),
      recordedUsage,
      replaced: new Map(),
    };
    return { format: this.format, outline: asSent(outline), session, firstPrompt: this.parts.firstPrompt };
  }
}

/** `torn` is the first line where that does not parse. Without a known id, `seed` makes a stable one. */
function headerClues(torn: string, fileName: string, seed: string): HeaderClues {
  const field = (key: string): string | undefined =>
    asString(tryParse(new RegExp(`"${key}"\\s*:\\s*("(?:[^"\\\\]|\\\\.){1,4096}")`).exec(torn)?.[1] ?? ""));
  const id = field("id") ?? UUID.exec(fileName)?.[0] ?? asUuid(hash("sha256", seed));
  return { id, cwd: field("cwd"), timestamp: field("timestamp") };
}
