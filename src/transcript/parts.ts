import { type Path, ROOT } from "../json/value.js";
import type { Echo } from "../tables/tools.js";
import type { Citation, Source } from "./citations.js";
import type { CallLocator, CopyLocator, Locator, ResultLocator } from "./locators.js";
import type { Row, ViewOf } from "./rows.js";
import type { Outcome, Stub, TextWithPointers } from "./stubs.js";

/**
 * Where a part's JSON is. `base` leads from the row to the message, and `locator` from there to the part or its list.
 * `index` is its position in that list, or -1.
 */
export interface Place<Kind extends Locator = Locator> {
  row: Row;
  base: Path;
  locator: Kind;
  index: number;
}

/** An image or document that a part holds inline. */
export interface Medium {
  kind: "image" | "document" | "other";
  /** Its length as base64. */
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

interface PartFacts {
  tokens: number;
  media?: readonly Medium[];
  /** The blocks in it that a reply can cite. */
  sources?: readonly Source[];
  /** How many of its tokens are markup around the content. They stay when the content is replaced. */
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
  /** Set where this is text that an earlier run left in place of folded calls, an image or a long prompt. */
  stub?: TextWithPointers;
  /** Set where the client wrote it, such as the echo of a command that the user ran. */
  echo?: Echo;
  /** The skill that it loads, where a client sends that as text. */
  skill?: string;
  /** Reads a row again, for a budget that moves the text to the store. */
  reread?: ViewOf;
}

export interface ReasoningPart extends Place, PartFacts {
  kind: "reasoning";
  /**
   * `signed`: some models reject it once anything before it is edited. `bound`: the item after it is rejected without
   * it. `replayed`: some providers require it whenever its calls are sent.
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
  /**
   * Why it cannot be removed. `always`: other parts refer to it. `with-siblings`: it holds something that its parallel
   * calls need, such as their signature, so it can go only with them.
   */
  stays?: "always" | "with-siblings";
  /** It holds the user's reason for allowing or refusing it, and has no result that could. */
  holdsUserWords?: boolean;
  invalidArguments?: boolean;
  /** Its input is valid JSON, but not an object. */
  looseInput?: boolean;
  /** The provider runs it, and requires its result in the same turn. */
  needsResult?: boolean;
  /** Paths in its input that end like a spill file's. */
  mentions?: string[];
  /** Set where an earlier run has moved its inputs. */
  stub?: TextWithPointers;
  /** Its large values, the name of their spill file, and the input as JSON without them. */
  movable?: { paths: Path[]; file: string; rest: string; chars: number };
  /** The start of the file name, command or query that it acts on. */
  target?: string;
  /** The arguments that tell it from other calls on that target. */
  scope?: string;
  taskChange?: TaskChange;
  /** Reads a row again. A fold needs this to name its spill file, whose name is a hash of the content. */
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
  /** It is one long line of JSON, which its spill file has indented. `lines` counts the file's lines. */
  isLaidOut?: boolean;
  outcome?: Outcome;
  /** The to-do task that it names. */
  task?: { id: string; closes?: boolean };
  /** It only refers the model to an earlier read of the same file. */
  saysUnchanged?: boolean;
  /** Its content, or a block in it, has a cache mark. */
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

export type PointingPart = CallPart | ResultPart | TextPart;

export type Part = TextPart | ReasoningPart | CallPart | ResultPart;

export const copyIn = (row: Row, locator: CopyLocator): Place<CopyLocator> => ({ row, base: ROOT, locator, index: -1 });

/** The place itself, and each copy of it that is sent too. */
export function placesOf<Kind extends Locator>(part: Place<Kind> & Pick<PartFacts, "copies">): Place<Kind>[] {
  return [part, ...((part.copies?.filter(({ locator }) => !("display" in locator)) ?? []) as Place[] as Place<Kind>[])];
}

export function pathOf({ base, locator, index }: Place): Path {
  return index < 0 ? [...base, ...locator.path] : [...base, ...locator.path, index];
}

export const contentPath = (result: Place<ResultLocator>): Path => [...pathOf(result), ...result.locator.content];

export const pointersOf = ({ stub }: PointingPart): readonly string[] => stub?.pointers ?? [];
