import { asArray, asObject, isObject, type JsonObject, type Path, ROOT, textOf, valueAt } from "../../json/value.js";
import { echoIn } from "../../tables/tools.js";
import { headOf, label } from "../../text.js";
import type { Defect, SimpleDefectKind } from "../../transcript/defects.js";
import {
  type CallLocator,
  CONTENT,
  type Locator,
  type ResultLocator,
  WHOLE_MESSAGE,
} from "../../transcript/locators.js";
import type { Mark, Message, Role } from "../../transcript/outline.js";
import type { CallPart, Part, Place, ReasoningPart, ResultPart, TextPart } from "../../transcript/parts.js";
import type { Row } from "../../transcript/rows.js";
import { isNote } from "../../transcript/stubs.js";
import { cacheMarkOf } from "./cache-marks.js";
import { attachmentsPart, describeBlock, mediaPart, sizedPart, textPart } from "./content-parts.js";
import { type Dialect, Malformed, Unread } from "./format.js";
import { isMedia, plainText } from "./media.js";
import { type MeasureOptions, TokenCounter } from "./token-counter.js";
import { callPart, idAt, resultPart } from "./tool-parts.js";
import { bodyKey, toolUseIn, toolUseSign } from "./tool-use.js";

const UNSENT: Locator = { path: [] };
const PROMPT_EXCERPT_CHARS = 200;

/** Collects the parts that a dialect finds in a message. It keeps their sizes and places, but not their content. */
export class PartReader {
  readonly defects: Defect[] = [];
  readonly marks: Mark[] = [];
  /** The model of the newest reply that names one. */
  model: string | undefined;
  /** The start of the first thing that the user typed. */
  firstPrompt: string | undefined;
  /** The client cuts longer results before it sends them. */
  sentResultChars = Number.POSITIVE_INFINITY;
  /** The conversation goes on from state that the provider holds, so a result's call may be there. */
  continued = false;
  readonly counter: TokenCounter;
  /** Gets each text first, and returns true if it has read that as a call or result written as text. */
  interpret: ((text: string, locator: Locator, index: number) => boolean) | undefined;
  /** The newest call has no id, so its result need not have one either. */
  pairsByPlace = false;
  /** The calls and results that have been read, whether or not they are sent. */
  readonly seen = { call: 0, result: 0 };

  #row!: Row;
  #base: Path = ROOT;
  #parts: Part[] = [];
  #lastText = "";
  #pinned = false;
  #stepEnds: number[] = [];

  constructor(readonly measuring: MeasureOptions) {
    this.counter = new TokenCounter(measuring);
  }

  /** Reads one message, which lies at `base` in its record. `role` overrides the dialect's. */
  message(row: Row, base: Path, dialect: Pick<Dialect, "read">, value: JsonObject, role?: Role): Message {
    this.#row = row;
    this.#base = base;
    this.#parts = [];
    this.#lastText = "";
    this.counter.sawLoneSurrogate = this.#pinned = false;
    if (this.#stepEnds.length > 0) this.#stepEnds = [];
    const seenBefore = this.seen.call + this.seen.result;
    const spoken = dialect.read(value, this);
    if (spoken === "assistant") this.writtenBy(value.model);
    this.markCache(value, ROOT);
    const passedOver = this.seen.call + this.seen.result === seenBefore && toolUseIn(value);
    if (passedOver) throw new Unread(`"${label(passedOver)}"`);
    if (this.#parts.length === 0) this.#addEmpty(value);
    if (this.counter.sawLoneSurrogate) this.defect("lone-surrogate", row, "text holds half of a surrogate pair");
    row.use = "sent";

    // A copy is allocated at its exact length, which saves memory over a million messages.
    const parts = this.#parts.slice();
    const carriesResults = spoken !== "assistant" && parts.some((part) => part.kind === "result");
    const message: Message = { role: carriesResults ? "tool" : (role ?? spoken), parts };
    if (this.#pinned) message.pinned = true;
    const text = this.#lastText;
    if (parts.length === 1 && (spoken === "user" || spoken === "assistant") && isNote(text))
      return { role: spoken, parts, note: text };
    if (this.firstPrompt === undefined && message.role === "user" && /^\s*[^\s<[]/.test(text)) {
      this.firstPrompt = headOf(text, PROMPT_EXCERPT_CHARS);
    }
    return message;
  }

  #addEmpty(message: JsonObject): void {
    const body = bodyKey(message);
    if (body) throw new Unread(`a message with "${body}"`);
    const attachments = attachmentsPart(this.#place(WHOLE_MESSAGE, -1), message);
    if (attachments) this.#add(attachments);
    else this.text("", WHOLE_MESSAGE);
  }

  /** Marks a message without parts as having nothing to send, so that it is not reported as empty. */
  allowEmpty(): void {
    if (this.#parts.length === 0) this.#add(sizedPart("text", this.#place(UNSENT, -1), 0));
  }

  /** Ends one call of the model, where a stored reply holds its own results. */
  endStep(): void {
    this.#stepEnds.push(this.#parts.length);
  }

  /** Splits the message that was last read into what the model is sent: each step's reply, and then its results. */
  steps(message: Message): Message[] {
    if (message.parts[0]?.locator === UNSENT) return [];
    if (this.#stepEnds.length === 0 || message.role !== "assistant") return [message];
    return [...this.#stepEnds, message.parts.length].flatMap((end, step) => {
      const parts = message.parts.slice(this.#stepEnds[step - 1] ?? 0, end);
      const reply = { ...message, parts: parts.filter(({ kind }) => kind !== "result") };
      const results: Message = { role: "tool", parts: parts.filter(({ kind }) => kind === "result") };
      return [reply, results].filter((each) => each.parts.length > 0);
    });
  }

  /** Reads a part, and adds the tokens of the `markup` around it. */
  written<Read extends Part>(markup: string, read: () => Read): Read {
    const [part, framing] = [read(), this.counter.count(markup)];
    return Object.assign(part, { framing, tokens: part.tokens + framing });
  }

  /**
   * Records the model of the reply just read. Names such as `<synthetic>` mark a client's own replies, and are ignored.
   */
  writtenBy(model: unknown): void {
    if (typeof model !== "string" || model.startsWith("<") || this.measuring.model !== undefined) return;
    this.model = model;
    for (const part of this.#parts) if (part.kind === "reasoning") part.model = model;
  }

  /** The provider's summary of all that came before. An empty one has failed, and replaces nothing. */
  summary(text: string, locator: Locator, index: number): void {
    this.plain(text, locator, index);
    Object.assign(this.#parts.at(-1) as TextPart, { blank: false, replacesHistory: text !== "" });
    this.pin();
  }

  /** The message stands for earlier history, so no pass may take it out. */
  pin(): void {
    this.#pinned = true;
  }

  mark(kind: Mark["kind"], path: Path, value?: string): void {
    this.marks.push({ kind, row: this.#row, path: [...this.#base, ...path], value });
  }

  /** Records the cache mark of the message itself, or of the block at `index` in one of its lists. */
  markCache(holder: unknown, list: Path, index = -1): void {
    const mark = cacheMarkOf(holder);
    if (!mark) return;
    const path = [...this.#base, ...list, ...(index < 0 ? [] : [index]), ...mark];
    this.marks.push({ kind: "cache", row: this.#row, path, isOnMessage: index < 0 });
  }

  unknown(what: string): void {
    this.defect("unknown-message", this.#row, what);
  }

  /** Text that a client injects, which is counted but never edited. */
  context(row: Row, text: string): Message {
    const read = (): Role => {
      this.text(text, WHOLE_MESSAGE);
      return "context";
    };
    return this.message(row, ROOT, { read }, {});
  }

  defect(kind: SimpleDefectKind, row: Row, message: string): void {
    this.defects.push({ kind, row, message });
  }

  /** The rest of the message lies under `key`. */
  descend(key: string): void {
    this.#base = [...this.#base, key];
  }

  text(text: string, locator: Locator, index = -1): void {
    if (!this.interpret?.(text, locator, index)) this.plain(text, locator, index);
  }

  plain(text: string, locator: Locator, index = -1, echo = echoIn(text)): void {
    this.#lastText = text;
    this.#add(textPart(this.#place(locator, index), text, echo, this.counter));
  }

  /** A block with no meaning to the passes: text, an image, or something unknown that is sent as it is. */
  block(block: unknown, locator: Locator, index = -1): void {
    const position = this.#parts.length;
    this.#readBlock(block, locator, index);
    const part = this.#parts[position];
    if (isObject(block) && (part?.kind === "text" || part?.kind === "media")) describeBlock(part, block);
  }

  #readBlock(block: unknown, locator: Locator, index: number): void {
    const text = plainText(block);
    const mark = text === undefined && isObject(block) && toolUseSign(block);
    if (mark) throw new Unread(`"${label(mark)}"`);
    if (text !== undefined || !isMedia(block)) this.text(text ?? textOf(block), locator, index);
    else this.#add(mediaPart(this.#place(locator, index), block, this.measuring.planning !== undefined));
  }

  /** A `content` that is a string or a list. `readBlock` returns false to leave a block to `block`. */
  content(
    content: unknown,
    readBlock?: (block: JsonObject, index: number) => boolean,
    locator: Locator = CONTENT,
  ): void {
    if (Array.isArray(content)) {
      content.forEach((block, index) => {
        for (const [at, inner] of asArray(asObject(block).content).entries())
          this.markCache(inner, [...locator.path, index, "content"], at);
        this.markCache(block, locator.path, index);
        if (block === null || typeof block !== "object" || !readBlock?.(block, index))
          this.block(block, locator, index);
      });
    } else if (typeof content === "string") {
      if (content !== "") this.text(content, locator);
    } else if (isObject(content)) {
      this.block(content, locator);
    } else if (content !== undefined && content !== null) {
      throw new Malformed(`"${locator.path.join(".")}" is neither a string nor a list`);
    }
  }

  reasoning(text: unknown, binding: ReasoningPart["binding"], locator: Locator, index = -1): ReasoningPart {
    const tokens = this.counter.count(textOf(text ?? ""));
    return this.#add({ kind: "reasoning", row: this.#row, base: this.#base, locator, index, tokens, binding });
  }

  /** Calls need an id unless `idless`, in which case they are paired by name. */
  call(
    locator: CallLocator,
    index: number,
    block: JsonObject,
    tool: unknown,
    idless = false,
    value = valueAt(block, locator.input),
  ): CallPart {
    const place = this.#place(locator, index);
    const id = idAt(place, block, "call", idless, this.counter.viewOf);
    if (typeof tool !== "string") throw new Malformed("a tool call has no name", "call");
    this.seen.call++;
    this.pairsByPlace = id === undefined;
    return this.#add(callPart(place, id, tool, value, this.counter));
  }

  /** Results need an id unless they give the `tool` that they are paired by. */
  result(
    locator: ResultLocator,
    index: number,
    block: JsonObject,
    tool?: string,
    content = valueAt(block, locator.content),
  ): ResultPart {
    const id = idAt(this.#place(locator, index), block, "result", tool !== undefined, this.counter.viewOf);
    this.seen.result++;
    const found = { row: this.#row, base: this.#base, locator, index, id, tool: tool ?? "", block, content };
    const result = resultPart(found, this.sentResultChars, this.counter);
    if (this.continued) result.standalone = true;
    return this.#add(result);
  }

  #place<Kind extends Locator>(locator: Kind, index: number): Place<Kind> {
    return { row: this.#row, base: this.#base, locator, index };
  }

  #add<Added extends Part>(part: Added): Added {
    this.#parts.push(part);
    return part;
  }
}
