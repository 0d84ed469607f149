import type { Change, RecordView } from "../../json/change.js";
import { type JsonObject, ROOT } from "../../json/value.js";
import type { ProviderName } from "../../tables/providers.js";
import type { Message, Role, Traits } from "../../transcript/outline.js";
import type { CallPart, Part } from "../../transcript/parts.js";
import type { Row } from "../../transcript/rows.js";
import type { PartReader } from "./part-reader.js";

/** Thrown by a format for a record that it cannot read. The message completes "malformed message: …". */
export class Malformed extends Error {
  constructor(
    message: string,
    /** Set where a call or a result is what cannot be read. */
    readonly part?: "call" | "result",
  ) {
    super(message);
  }
}

/** Thrown for content that may be valid, but in a shape that this format cannot read. The message names the shape. */
export class Unread extends Error {}

/** How one API's messages are read and written. Session formats reuse the dialect of their API. */
export interface Dialect {
  /** Hands each part of the message to `parts`, and gives the message's role. */
  read(message: JsonObject, parts: PartReader): Role;
  /** A message that holds only `text`, in the same wrapping as the stored message `like`. */
  note(text: string, role: "user" | "assistant", like: unknown): unknown;
  /** An error result for `call`, given the call's own JSON. */
  failure(call: CallPart, text: string, stored: JsonObject): unknown;
  /** Where a call's own JSON holds its result, the changes that give it an error. */
  failInPlace?(call: CallPart, text: string): Change[];
  /** The messages that carry these results. */
  carry(results: unknown[], like: unknown): unknown[];
}

/** What the edits ask of a session file as a whole. */
export interface SessionPlan {
  dropped: Set<Row>;
  removed: readonly Part[];
  /** Rows with a result that was stubbed or removed. */
  emptied: ReadonlySet<Row>;
  relinked: ReadonlySet<Row>;
  /** How many messages are inserted before and after each row. */
  before: ReadonlyMap<Row, number>;
  after: ReadonlyMap<Row, number>;
  usage: number | undefined;
  newId: string | undefined;
}

/**
 * Keeps a session's ids, links and counters consistent. It is called for each row in file order, so it may keep state.
 */
export interface SessionWriter {
  /** The changes that keep a surviving record consistent. `view` is read only where needed. */
  changes(row: Row, view: RecordView): Change[];
  /** The record for the `index`th message inserted beside `row`. */
  envelope(message: unknown, row: Row, side: "before" | "after", index: number, view: RecordView): unknown;
}

/** What is known of an agent's session beyond its messages. */
export interface Session {
  id: string | undefined;
  cwd: string | undefined;
  /** False for files that the client does not resume: subagent files, stream output. */
  resumable: boolean;
  /** Set where the client keeps byte offsets into the file. */
  indexed?: boolean;
  /** Set where the file holds only the tail of its conversation. */
  partial?: boolean;
  /** May add rows to `plan.dropped` that mean nothing without the dropped ones. */
  writer(plan: SessionPlan): SessionWriter;
}

export interface Reading {
  messages: Message[];
  fixedTokens?: number;
  recordedUsage?: number;
  session?: Session;
  /** Set where a client only stores its history in this format, and converts it for any provider. */
  clientTraits?: Traits;
}

/** What can be learnt of a lost header from a torn first line and the file's name. */
export interface HeaderClues {
  id: string;
  cwd: string | undefined;
  timestamp: string | undefined;
}

export interface Reader {
  add(row: Row, record: JsonObject): void;
  /** Called before `add` if the messages lie inside one record. `holder` is the object that has the list. */
  open?(record: Row, holder: JsonObject): void;
  /** The header that a session lacks, made from whatever is known of it. */
  lostHeader?(clues: HeaderClues): unknown;
  finish(): Reading;
}

export interface Format {
  name: string;
  traits: Traits;
  /** Set where only one provider takes the format. */
  provider?: ProviderName;
  dialect: Dialect;
  /** Session files hold records of many kinds, so one that looks like another format is no conflict. */
  isSession?: boolean;
  /** How a session's file begins, where it is one JSON document. */
  documentHead?: RegExp;
  /** The format can be recognised without any tool call, so a conversation in it may still write its calls as text. */
  mayHoldTextCalls?: boolean;
  /** Set where calls are being read from the text, in this style. */
  textCalls?: string;
  /** Set where user messages may be unwrapped results of calls written as text, but are treated as a person's words. */
  bareResults?: boolean;
  /** Formats whose messages this one also reads. */
  absorbs?: readonly string[];
  /** Set where one message holds a whole tool loop, in its list `key`. */
  growingMessage?: {
    key: string;
    /** The fields that a message needs beside the list. */
    fields: readonly string[];
    /** Where in the list each reply starts. Empty for a message that cannot be split. */
    replyStarts(message: JsonObject): number[];
  };
  /** Set where a program may hold the messages as instances of classes. */
  instances?: {
    /** A new message like those in `among`. */
    create(fields: unknown, among: readonly unknown[]): unknown;
    /** Finishes the edited copy of one. */
    edited(copy: unknown): unknown;
  };
  /** Whether the record has a feature that only this format has. */
  claims(record: JsonObject): boolean;
  reader(parts: PartReader): Reader;
}

/** A format in which each row is one stored message. */
export function messageFormat(format: Omit<Format, "reader">): Format {
  const reader = (parts: PartReader): Reader => {
    const messages: Message[] = [];
    return {
      add(row, record) {
        for (const step of parts.steps(parts.message(row, ROOT, format.dialect, record))) messages.push(step);
      },
      finish: () => ({ messages }),
    };
  };
  return { ...format, reader };
}
