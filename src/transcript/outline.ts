import { memoised, sumOf } from "../collections.js";
import type { Span } from "../json/scan.js";
import { type Path, ROOT } from "../json/value.js";
import type { Addressee } from "../tables/providers.js";
import type { Echo } from "../tables/tools.js";
import type { Citation, Source } from "./citations.js";
import type { Replacement } from "./edits.js";
import type { CallLocator, CopyLocator, Locator, ResultLocator } from "./locators.js";
import type { Outcome, Pointing, Stub } from "./stubs.js";

/**
 * Why a row is in the file: it is `sent` to the model; it is `state` that the client reads; it is `unneeded`
 * (progress, logs, display copies); or it is `history`, real conversation that is no longer sent.
 * An `unread` row is not JSON.
 */
export type RowUse = "sent" | "state" | "unneeded" | "history" | "unread";

/**
 * A record of the file, or one stored message inside a record. The span is the whole record's. Formats and
 * their paths start from the row, and so do not know the layout around it.
 */
export interface Row extends Span {
  line: number;
  /** Its position among the conversation's rows. */
  order: number;
  /** The list in the record that holds it, and its position there. Absent where the row is the record. */
  item?: { list: Path; index: number };
  /** From the record or item to the message, where an envelope is around it. */
  inner?: Path;
  /** The row that new neighbours go beside, where this one only amends that. */
  amends?: Row;
  /** Set where it lies inside a session's record, which can neither lose it nor gain a neighbour for it. */
  nested?: boolean;
  use: RowUse;
  /** On a reply: the size of the context with it, as the client recorded that. */
  usage?: number;
  /** Written by a plugin inside the agent, which may keep its spills anywhere. */
  byPlugin?: boolean;
  /** Second copies of a result, which only the client's display reads. */
  copies?: readonly CopyLocator[];
  /** The client also reads state from the copy when it resumes, so it goes only with its result. */
  copyHoldsState?: boolean;
}

/** Where some JSON is: the `locator` of the message at `base` in the row, and `index` in it if the locator is a list. */
export interface Place<Kind extends Locator = Locator> {
  row: Row;
  base: Path;
  locator: Kind;
  index: number;
}

/** An image or document that a part holds inline. */
export interface Medium {
  kind: "image" | "document" | "other";
  /** As base64. */
  chars: number;
  /** The format that it is said to have, and the one that its bytes show. */
  declared: string;
  actual?: string;
  width?: number;
  height?: number;
  pages?: number;
  /** Its data is empty, or is no base64. */
  damaged?: boolean;
  /** From the row to its block, where text can take that block's place. */
  path?: Path;
  /** From the row to the value that gives its type. */
  label?: Path;
  /** The name of its spill file, where spills are planned. */
  file?: string;
}

/** Without a row it lies outside the messages. */
export interface Mark {
  kind: "cache" | "empty-calls" | "item-id";
  row: Row | undefined;
  path: Path;
  value?: string;
}

interface PartFacts {
  tokens: number;
  media?: readonly Medium[];
  /** The blocks in it that a reply can cite. */
  sources?: readonly Source[];
  /** How many of those are markup around its content, which stays when that is replaced. */
  framing?: number;
  /** The other places where its content lies. They change and go with it. */
  copies?: Place<CallLocator | ResultLocator | CopyLocator>[];
}

export interface TextPart extends Place, PartFacts {
  kind: "text" | "media";
  blank: boolean;
  citations?: readonly Citation[];
  /** A block that only marks the one before it as the end of the cached prefix. */
  isCachePoint?: boolean;
  /** The provider's summary. The provider drops everything before it. */
  replacesHistory?: boolean;
  /** Set where an earlier run left it for folded calls, a medium or a paste. */
  stub?: Pointing;
  /** Set where it only echoes a command that the user ran. */
  echo?: Echo;
  /** Reads a row again, for a budget that moves the text to the store. */
  reread?: ViewOf;
}

export interface ReasoningPart extends Place, PartFacts {
  kind: "reasoning";
  /**
   * `signed`: some models reject it after an edit before it. `bound`: what follows it needs it. `replayed`: some
   * providers want it back with its calls.
   */
  binding: "free" | "signed" | "bound" | "replayed";
  /** The model that wrote it, where its reply names one. */
  model?: string;
  /** Anthropic's thinking block, without its signature. */
  unsigned?: boolean;
  /** Written by another provider than the one that the session now goes to. */
  foreign?: boolean;
}

/** What a call does to a to-do list that is built one task at a time. */
export type TaskChange = { kind: "add" } | { kind: "clear" } | { kind: "update"; id: string; closes?: boolean };

export interface CallPart extends Place<CallLocator>, PartFacts {
  kind: "call";
  id: string | undefined;
  tool: string;
  result: ResultPart | undefined;
  /** Not run by the client, so it may go unanswered and is never edited. */
  server?: boolean;
  /** `always`: other parts refer to it. `with-siblings`: it carries the signature of its parallel calls. */
  stays?: "always" | "with-siblings";
  invalidArguments?: boolean;
  /** Its input is sound, but no object. */
  looseInput?: boolean;
  /** Run by a provider that still wants its result back, in the same turn. */
  needsResult?: boolean;
  /** Paths in its input that end like a spill file's. */
  mentions?: string[];
  /** Set where an earlier run has moved its inputs. */
  stub?: Pointing;
  /** Its large values, the name of their spill file, and the input as JSON without them. */
  movable?: { paths: Path[]; file: string; rest: string; chars: number };
  /** The start of the file name, command or query that it acts on. */
  target?: string;
  /** The arguments that tell it from other calls on that target. */
  scope?: string;
  taskChange?: TaskChange;
  /** Reads a row again. A fold's spill is named by its content, which no fact about a single part can tell. */
  reread?: ViewOf;
}

export interface ResultPart extends Place<ResultLocator>, PartFacts {
  kind: "result";
  id: string | undefined;
  tool: string;
  call: CallPart | undefined;
  chars: number;
  /** `chars`, with Chinese, Japanese and Korean characters weighted by their cost. A limit on size applies to this. */
  weightedChars: number;
  lines: number;
  images: number;
  /** Names of the spill files that its content would get, the text's first. */
  files: readonly string[];
  /** How it begins and ends, where it is long enough to be evicted. */
  ends?: [head: string, tail: string];
  /** How many of its tokens are for its images. */
  mediaTokens?: number;
  /** It is one line of JSON, which its spill file has on many `lines`. */
  isLaidOut?: boolean;
  outcome?: Outcome;
  /** The to-do task that it names. */
  task?: { id: string; closes?: boolean };
  /** It only refers the model to an earlier read of the same file. */
  saysUnchanged?: boolean;
  /** A block inside its content has a cache mark. */
  holdsCacheMark?: boolean;
  /** Set where an earlier run has replaced the content. */
  stub?: Stub;
  /** Has no text form, so it is never edited: tool definitions, approvals, server results. */
  uneditable?: boolean;
  /** It must keep its shape, which has no place for a stub. It can still go with its call. */
  cannotBeStubbed?: boolean;
  /** By its wording, the user refused the call or said something in reply. `holdsUserWords` is the whole test. */
  refusal?: boolean;
  /** The client rebuilds state from its record when it resumes, so it may be stubbed but not removed. */
  holdsState?: boolean;
  /** An error without content, which the provider rejects. */
  blankError?: boolean;
  /** More results for the same call may follow. */
  partial?: boolean;
  /** It only says that the real result is missing, or is still to come. */
  provisional?: "stand-in" | "pending";
  /** Reads its row again, for a repair that quotes it. */
  reread?: ViewOf;
  /** Valid without a call in this transcript. */
  standalone?: boolean;
}

/** Gives a `RecordView`. It is spelt out because that type names `Buffer`, and the published types must not. */
export type ViewOf = (row: Row) => { get(path: Path): unknown; raw(path: Path): string | undefined };

export type PointingPart = CallPart | ResultPart | TextPart;
export type Part = TextPart | ReasoningPart | CallPart | ResultPart;

/** `context` is what a client injects. `tool` is any message on the user's side that carries results. */
export type Role = "system" | "context" | "user" | "assistant" | "tool";

export interface Message {
  role: Role;
  /** Never empty: a message without content has one blank text part. */
  parts: readonly Part[];
  /** The text of a note that ctxwin wrote. */
  note?: string;
  /** Stands for earlier history, or is stored where it cannot be taken out. */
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
  heals?: readonly ("unanswered-call" | "lone-surrogate" | "whitespace-reply")[];
  /** Providers' rules that the client sees to before it sends anything. */
  mends?: readonly string[];
  isResponses?: boolean;
  /** The format is made for trainers, which skip a row unless its sides alternate and the assistant ends it. */
  isTrainingData?: boolean;
  /** Sides that may not speak twice in a row. */
  alternates?: readonly ("user" | "assistant")[];
}

/** A fault that shows while a row is read, rather than in the order of messages. */
export interface Defect {
  kind:
    | "invalid-json"
    | "malformed-message"
    | "unknown-message"
    | "missing-header"
    | "chat-template"
    | "lone-surrogate"
    | "broken-chain"
    | "duplicate-entry-id"
    | "repeated-ordinal";
  row: Row;
  message: string;
  /** The records that mend it: those found in a line that does not parse, or a new header. */
  salvage?: string[];
  /** The row that `salvage` replaces, where a header is not in first place. */
  replaces?: Row;
  /** The values that mend it. */
  settings?: { row: Row; path: Path; value: unknown }[];
  /** The record as valid JSON, where little was wrong with it. */
  mended?: string;
  /** Set where dropping the row would drop a whole conversation that may be sound. */
  beyondRepair?: boolean;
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
  addressee: Addressee;
  /** Small fields of sent rows that some provider has a rule about. */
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

/** For messages to people. The messages of a dataset's conversation all share one line. */
export function placeOf({ item, line }: Row): string {
  return item ? `message ${item.index + 1}` : `line ${line}`;
}

/** From the record to the row. */
export const pathTo = ({ item, inner = ROOT }: Row): Path => (item ? [...item.list, item.index, ...inner] : inner);

export const copyIn = (row: Row, locator: CopyLocator): Place<CopyLocator> => ({ row, base: ROOT, locator, index: -1 });

/** The place itself, and each copy of it that is sent too. */
export function placesOf<Kind extends Locator>(part: Place<Kind> & Pick<PartFacts, "copies">): Place<Kind>[] {
  return [part, ...((part.copies?.filter(({ locator }) => !("display" in locator)) ?? []) as Place[] as Place<Kind>[])];
}

export function pathOf({ base, locator, index }: Place): Path {
  return index < 0 ? [...base, ...locator.path] : [...base, ...locator.path, index];
}

export const contentPath = (result: Place<ResultLocator>): Path => [...pathOf(result), ...result.locator.content];

export const isPrompt = (message: Message): boolean => message.role === "user" && message.note === undefined;
export const isReply = (message: Message): boolean => message.role === "assistant" && message.note === undefined;
export const isStanding = (message: Message): boolean => message.role === "system" || message.role === "context";

export const firstPart = (message: Message): Part => message.parts[0] as Part;
export const lastPart = (message: Message): Part => message.parts.at(-1) as Part;

// Rules and passes ask the same questions of the same messages, and each walk over a long session costs.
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

export const pointersOf = ({ stub }: PointingPart): readonly string[] => stub?.pointers ?? [];
