import { ensure } from "../collections.js";
import { targetOf } from "../formats/shared/call-targets.js";
import type { Dialect, Format, Reader } from "../formats/shared/format.js";
import { messageFormat } from "../formats/shared/format.js";
import { plainText, textPayload } from "../formats/shared/media.js";
import { asIs } from "../formats/shared/messages.js";
import type { PartReader } from "../formats/shared/part-reader.js";
import { toolUseIn, toolUseSign } from "../formats/shared/tool-use.js";
import { asArray, asObject, asString, isObject, type JsonObject, valueAt } from "../json/value.js";
import type { CallLocator, Framed, Locator, ResultLocator } from "../transcript/locators.js";
import type { CallPart, ResultPart } from "../transcript/parts.js";
import { isOwnText } from "../transcript/stubs.js";
import {
  argumentsIn,
  BETWEEN_CALLS,
  findCall,
  frameResult,
  isMarked,
  type Style,
  type WrittenCall,
} from "./text-call-styles.js";

// Reads calls that are written as text, and the messages that answer them, as pairs. When in doubt, a message is a person's.

/** Tools that end the turn or ask a question. The message after such a call is a person's. */
const TURN_ENDING_TOOLS = /^(?:finish|submit|attempt_completion|ask_|message_user|plan_mode)/;
const PERSON_INSIDE = /<(?:feedback|answer|user_message)>/;
const PERSON_AFTER = /<\/tool_response>\s*(?!<tool_response>)\S/;
/** Messages that only look like results are read as such if there are this many for each user message that does not. */
const LIKELY_PER_OTHER = 4;

type Speaker = "system" | "assistant" | "user" | "tool";

function speakerOf({ role, from }: JsonObject): Speaker {
  const name = asString(role ?? from) ?? "";
  if (name === "assistant" || name === "gpt") return "assistant";
  if (name === "user" || name === "human") return "user";
  return /^(?:tool|observation|function_response|ipython)$/.test(name) ? "tool" : "system";
}

function textsOf({ content, value }: JsonObject): string[] {
  const body = content ?? value;
  return typeof body === "string" ? [body] : asArray(body).flatMap((block) => plainText(block) ?? []);
}

const hasNativeCalls = (message: JsonObject): boolean =>
  message.from === "function_call" ||
  (message.tool_call_id ?? toolUseIn(message)) != null ||
  asArray(message.content).some((block) => isObject(block) && toolUseSign(block));

/** How surely a message is the result of the call in the reply before it. */
function certainty({ style, tool }: WrittenCall, reply: JsonObject, next: JsonObject): "sure" | "likely" | undefined {
  const [speaker, [text]] = [speakerOf(next), textsOf(next)];
  if (text === undefined || speaker === "assistant" || speaker === "system") return undefined;
  if (speaker === "tool" || style.sure.test(text) || isMarked(reply, next)) return "sure";
  return style.likely?.test(text) && !TURN_ENDING_TOOLS.test(tool) ? "likely" : undefined;
}

/** Gathers evidence of calls written as text, before the conversation is read. */
export class TextCallEvidence {
  #isNative = false;
  #open: { call: WrittenCall; reply: JsonObject } | undefined;
  #style: Style | undefined;
  /** Searched only once a call asks for it, since most conversations turn out to have native calls. */
  readonly #systemTexts: string[] = [];
  readonly #taught = new Map<Style, boolean>();
  readonly #counts = { sure: 0, likely: 0, other: 0, replies: 0 };

  /** With `takesBare`, the user has said that a message without a wrapper may be a result. */
  constructor(readonly takesBare: boolean) {}

  #isTaught(style: Style): boolean {
    return ensure(this.#taught, style, () => this.#systemTexts.some((text) => style.teaches?.test(text)));
  }

  /** False once the conversation has shown calls of the format's own. */
  observe(record: unknown): boolean {
    const message = asObject(record);
    this.#isNative ||= hasNativeCalls(message);
    if (this.#isNative) return false;
    const [speaker, counts, open] = [speakerOf(message), this.#counts, this.#open];
    if (speaker === "assistant") {
      const call = textsOf(message).map(findCall).find(Boolean);
      this.#open = call && { call, reply: message };
      counts.replies++;
    } else if (counts.replies === 0) {
      for (const text of speaker === "system" ? textsOf(message) : []) this.#systemTexts.push(text);
    } else if (speaker !== "system") {
      const verdict = open && certainty(open.call, open.reply, message);
      const counted = verdict === "likely" && !this.#isTaught(open?.call.style as Style) ? undefined : verdict;
      // A stub from an earlier run does not show how results are wrapped, but must not count as a person's message
      // either.
      if (!isOwnText(textsOf(message)[0] ?? "")) counts[counted ?? "other"]++;
      else if (counted) counts.likely++;
      if (counted) this.#style ??= open?.call.style;
      this.#open = undefined;
    }
    return true;
  }

  /** The format with its text read as calls, where the evidence is there. */
  reading(format: Format): Format | undefined {
    const { sure, likely, other } = this.#counts;
    // Where results come wrapped, a message without the wrapper is a person's.
    const acceptsLikely = sure === 0 && likely > 0 && other <= Math.max(1, likely / LIKELY_PER_OTHER);
    if (this.#isNative || !this.#style || (sure === 0 && !acceptsLikely)) return undefined;
    const trusts = (style: Style): boolean => acceptsLikely && (this.takesBare || !style.mayBeBare);
    if (sure === 0 && !trusts(this.#style)) return { ...format, bareResults: true };
    const reader = (parts: PartReader): Reader =>
      messageFormat({ ...format, dialect: textDialect(format.dialect, trusts) }).reader(parts);
    return { ...format, textCalls: this.#style.name, reader };
  }
}

function frameInput(text: string): Framed {
  const [start, end] = findCall(text)?.input ?? [0, 0];
  return [text.slice(0, start), text.slice(start, end), text.slice(end)];
}

function withoutCall(text: string): string {
  const { start = 0, end = 0 } = findCall(text) ?? {};
  return text.slice(0, start) + (text.slice(start, end).match(BETWEEN_CALLS)?.join("") ?? "") + text.slice(end);
}

function textDialect(base: Dialect, acceptsLikely: (style: Style) => boolean): Dialect {
  let open: { written: WrittenCall; reply: JsonObject; call: CallPart; result?: ResultPart } | undefined;

  const readCall = (reply: JsonObject, parts: PartReader, text: string, locator: Locator, index: number): boolean => {
    const written = open ? undefined : findCall(text);
    if (!written) return false;
    const [prose, frame] = [withoutCall(text), frameInput(text)];
    const hasProse = /\S/.test(prose);
    if (hasProse) parts.plain(prose, locator, index);
    const { encoding } = written.style;
    const own: CallLocator = {
      ...locator,
      id: ["id"],
      input: index < 0 ? [] : ["text"],
      encoding,
      frame: frameInput,
      leaves: hasProse ? withoutCall : undefined,
    };
    const markup = text.slice(written.start, written.input[0]) + text.slice(written.input[1], written.end);
    const call = parts.written(markup.replace(BETWEEN_CALLS, ""), () =>
      parts.call(own, index, {}, written.tool, true, frame[1]),
    );
    if (written.style.hasTags && parts.measuring.planning)
      call.target = targetOf(argumentsIn(text.slice(written.start, written.end))) ?? call.target;
    // It may not be a call at all, so it needs no result and has no faults until a result is found.
    Object.assign(call, { server: true, invalidArguments: undefined, looseInput: undefined });
    open = { written, reply, call };
    return true;
  };

  const readResult = (
    parts: PartReader,
    text: string,
    locator: Locator,
    index: number,
    next: string | undefined,
  ): boolean => {
    if (!open) return false;
    const { written, call, result: earlier } = open;
    const frame = (whole: string): Framed => frameResult(whole, written.style);
    const [head, body, tail] = frame(text);
    // Cline puts a result's heading in a block of its own, and the content in the next.
    if (body === "" && head !== "" && next !== undefined) {
      call.stays = "always";
      return false;
    }
    const own: ResultLocator = {
      ...locator,
      id: ["id"],
      content: index < 0 ? [] : ["text"],
      payload: textPayload,
      wrap: asIs,
      frame,
    };
    const result = parts.written(head + tail, () => parts.result(own, index, {}, written.tool, body));
    if (PERSON_INSIDE.test(body)) result.refusal = true;
    if (PERSON_AFTER.test(tail)) call.stays = "always";
    if (earlier) earlier.partial = true;
    call.server = false;
    open.result = result;
    return true;
  };

  const read: Dialect["read"] = (message, parts) => {
    const speaker = speakerOf(message);
    const verdict = open && (!open.result || speaker === "tool") && certainty(open.written, open.reply, message);
    let wanted =
      verdict === "sure" || (verdict === "likely" && open !== undefined && acceptsLikely(open.written.style));
    if (!wanted) open = undefined;
    const texts = textsOf(message);
    // Declared first, since V8 keeps a function literal that is assigned to a property, and its message, for long.
    const interpret: PartReader["interpret"] = (text, locator, index) => {
      if (index >= 0 && valueAt(message, [...locator.path, index, "text"]) !== text) return false;
      if (speaker === "assistant") return readCall(message, parts, text, locator, index);
      const taken = wanted && readResult(parts, text, locator, index, index < 0 ? undefined : texts[index + 1]);
      wanted &&= !taken;
      return taken;
    };
    parts.interpret = interpret;
    return base.read(wanted ? { ...message, role: "user", from: "human" } : message, parts);
  };
  return { ...base, read };
}
