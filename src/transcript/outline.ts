import { memoised, sumOf } from "../collections.js";
import type { Path } from "../json/value.js";
import type { Endpoint } from "../tables/providers.js";
import type { Defect } from "./defects.js";
import type { Replacement } from "./edits.js";
import type { Medium, Part, PointingPart } from "./parts.js";
import type { Row } from "./rows.js";

/** A small field that some provider has a rule about. `row` is undefined if the field lies outside the messages. */
export interface Mark {
  kind: "cache" | "empty-calls" | "item-id";
  row: Row | undefined;
  path: Path;
  value?: string;
  /** It belongs to the message as a whole, and not to one of its parts. */
  isOnMessage?: boolean;
}

/** `context` is what a client injects. `tool` is any message on the user's side that carries results. */
export type Role = "system" | "context" | "user" | "assistant" | "tool";

export interface Message {
  role: Role;
  /** Never empty: a message without content has one blank text part. */
  parts: readonly Part[];
  /** The text of a note that ctxwin wrote. */
  note?: string;
  /** No pass may remove it: it summarises earlier history, or is stored where it cannot be taken out. */
  pinned?: boolean;
  /** It begins an unfinished turn with the thinking that the provider demands there. It is pinned too. */
  opensTurn?: boolean;
}

export interface Traits {
  /**
   * What may stand between a call and its result. `strict`: only other results. `merged`: also more of the
   * assistant's turn, but a result comes before any text. `reordered`: anything but another reply.
   */
  adjacency: "strict" | "merged" | "reordered" | "none";
  uniqueIds?: boolean;
  /** Faults that the client mends when it loads the file. */
  fixesOnLoad?: readonly ("unanswered-call" | "lone-surrogate" | "whitespace-reply")[];
  /** The provider rules, by name, whose faults the client fixes before it sends a request. */
  fixesOnSend?: readonly string[];
  isResponses?: boolean;
  /** The format is made for trainers, which skip a row unless its sides alternate and the assistant ends it. */
  isTrainingData?: boolean;
  /** Sides that may not speak twice in a row. */
  alternates?: readonly ("user" | "assistant")[];
}

/** A list beside a training row's messages, such as a loss mask or its images. */
export interface Column {
  name: string;
  /** The rows that its entries belong to. Without this, it has an entry for each message. */
  placeholders?: ReadonlySet<Row>;
}

/** The messages that the model would be sent, and a row for each record. It holds no payloads. */
export interface Outline {
  traits: Traits;
  endpoint: Endpoint;
  marks: readonly Mark[];
  /** Parts that a repair has changed in place. */
  touched?: ReadonlySet<Part>;
  /** Media that a repair has replaced with a note. */
  movedMedia?: ReadonlySet<Medium>;
  messages: readonly Message[];
  rows: readonly Row[];
  /** The messages before the provider's summary, which it drops from a request. */
  summarised?: readonly Message[];
  defects: readonly Defect[];
  columns?: readonly Column[];
  /** System prompt and tool definitions that are stored outside the messages. */
  fixedTokens: number;
  /** The newest context size that the client recorded, which it trusts on resume. */
  recordedUsage: number;
  /** Parts that earlier passes have given new content. */
  replaced: ReadonlyMap<Part, Replacement>;
}

export const isPrompt = (message: Message): boolean => message.role === "user" && message.note === undefined;

export const isReply = (message: Message): boolean => message.role === "assistant" && message.note === undefined;

export const isSystemOrContext = (message: Message): boolean => message.role === "system" || message.role === "context";

export const firstPart = (message: Message): Part => message.parts[0] as Part;

export const lastPart = (message: Message): Part => message.parts.at(-1) as Part;

// Cached, because rules and passes ask for the same parts many times and a long session is slow to walk.
const partsByKind = memoised((messages: readonly Message[]) => {
  const kinds: Record<Part["kind"], Part[]> = { text: [], media: [], reasoning: [], call: [], result: [] };
  for (const message of messages) for (const part of message.parts) kinds[part.kind].push(part);
  return kinds;
});

export function partsOf<Kind extends Part["kind"]>(
  messages: readonly Message[],
  kind: Kind,
): readonly (Part & { kind: Kind })[] {
  return partsByKind(messages)[kind] as (Part & { kind: Kind })[];
}

export function tokensOf(outline: Outline, part: Part): number {
  const replacement = outline.replaced.get(part);
  return replacement ? replacement.tokens + (part.framing ?? 0) : part.tokens;
}

export const totalTokens: (outline: Outline) => number = memoised((outline) => {
  const tokensIn = (parts: readonly Part[]): number => sumOf(parts, (part) => tokensOf(outline, part));
  return outline.fixedTokens + sumOf(Object.values(partsByKind(outline.messages)), tokensIn);
});

/** The parts in which earlier runs left pointers. */
export function partsWithPointers(messages: readonly Message[]): PointingPart[] {
  const kinds = ["call", "result", "text"] as const;
  return kinds.flatMap((kind) => partsOf(messages, kind).filter(({ stub }) => stub));
}
