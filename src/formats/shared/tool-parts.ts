import { sumOf } from "../../collections.js";
import { containerEnd, skipSpace } from "../../json/scan.js";
import { type JsonObject, textOf, tryParse, valueAt } from "../../json/value.js";
import { MAX_NESTING } from "../../limits.js";
import { WORDINGS } from "../../tables/tools.js";
import { countLines, detached, headOf, label } from "../../text.js";
import { inputJson, MIN_VALUE_CHARS, movableIn } from "../../transcript/inputs.js";
import type { CallLocator, ResultLocator } from "../../transcript/locators.js";
import { type CallPart, contentPath, copyIn, type Place, type ResultPart } from "../../transcript/outline.js";
import { spillMentions, spillNames } from "../../transcript/spill-names.js";
import { PREVIEW_CHARS, parseInputStub, parseStub } from "../../transcript/stubs.js";
import { remarkOf, targetOf } from "./descriptions.js";
import { Malformed, Unread } from "./format.js";
import { mediaTokens } from "./measure-media.js";
import { mediaOfResult } from "./media-facts.js";
import type { TokenCounter } from "./token-counter.js";
import { callIdKey } from "./traffic.js";

// The facts about a call or a result that outlast its content.

/** How far into a result a client's own wording may lie. */
const OPENING_CHARS = 600;
const NO_FILES: readonly string[] = [];
/** Stubbing a result that holds one would take that tool out of the request. */
const TOOL_REFERENCE = /"type":"tool[-_]reference"/;

/** An id under another name shows another format, and no fault. */
export function idIn(
  block: JsonObject,
  locator: CallLocator | ResultLocator,
  part: "call" | "result",
  mayLack: boolean,
): string | undefined {
  const value = valueAt(block, locator.id) ?? undefined;
  if (typeof value === "string" || typeof value === "number") return String(value);
  if (value !== undefined)
    throw new Malformed(`a tool ${part === "call" ? "call's" : "result's call"} id is not a string`);
  if (mayLack) return undefined;
  const other = callIdKey(block);
  throw other
    ? new Unread(`a tool ${part} with "${label(other)}"`)
    : new Malformed(`a tool ${part} has no "${locator.id.join(".")}"`, part);
}

function parsed(json: string): unknown {
  const isTooDeep = json.length > 2 * MAX_NESTING && containerEnd(json, skipSpace(json, 0), MAX_NESTING) < 0;
  return isTooDeep ? undefined : tryParse(json);
}

export function callPart(
  { row, base, locator, index }: Place<CallLocator>,
  id: string | undefined,
  tool: string,
  value: unknown,
  counter: TokenCounter,
): CallPart {
  const input = textOf(value);
  if (typeof value !== "string") counter.checkJson(input);
  const tokens = counter.count(input, tool);
  const call: CallPart = { kind: "call", row, base, locator, index, tokens, id, tool, result: undefined };
  const opening = typeof value === "string" && locator.encoding === "value" ? '"' : input;
  const isEncoded = locator.encoding === "json" && typeof value === "string";
  const decoded = locator.encoding === "json" && input !== "" ? parsed(input) : null;
  if (decoded === undefined) call.invalidArguments = true;
  else if (locator.encoding !== "text" && /^\s*[^\s{]/.test(opening)) call.looseInput = true;
  const mentions = spillMentions(input);
  if (mentions) call.mentions = mentions;
  const stub = parseInputStub(tool + input);
  const { planning, reread } = counter;
  if (planning && !call.invalidArguments) call.target = targetOf(isEncoded ? decoded : value);
  if (reread) call.reread = reread;
  if (stub) call.stub = stub;
  else if (reread && planning?.movesInputs && input.length >= MIN_VALUE_CHARS && !call.invalidArguments)
    call.movable = isEncoded ? movableIn(input, decoded) : movableIn(inputJson(reread(row), call));
  return call;
}

export interface FoundResult extends Place<ResultLocator> {
  id: string | undefined;
  tool: string;
  block: JsonObject;
  content: unknown;
}

/** Only the first `sentChars` of its text count. */
export function resultPart(found: FoundResult, sentChars: number, counter: TokenCounter): ResultPart {
  const { row, base, locator, index, id, tool, block, content } = found;
  const payload = locator.payload(content);
  const { text, media } = payload;
  const { planning } = counter;
  if (payload.structured) counter.checkJson(text);
  const result: ResultPart = {
    kind: "result",
    row,
    base,
    locator,
    index,
    tokens: counter.count(text.length > sentChars ? headOf(text, sentChars) : text) + sumOf(media, mediaTokens),
    id,
    tool,
    call: undefined,
    chars: text.length,
    lines: planning ? countLines(text) : 0,
    images: media.length,
    files: planning ? spillNames(payload) : NO_FILES,
  };
  if (planning && text.length > planning.evictOver)
    result.ends = [detached(text.slice(0, PREVIEW_CHARS)), detached(text.slice(-PREVIEW_CHARS))];
  if (media.length > 0) result.media = mediaOfResult(media, content, contentPath(result), result.files);
  if (row.copies) result.copies = row.copies.map((copy) => copyIn(row, copy));
  const stub = media.length === 0 && parseStub(text);
  if (stub) result.stub = stub;
  if (WORDINGS.userWords.test(text.slice(0, OPENING_CHARS))) result.refusal = true;
  const remark = planning && !stub && remarkOf(text, block, locator);
  if (remark) result.remark = remark;
  if (payload.structured && TOOL_REFERENCE.test(text)) result.uneditable = true;
  return result;
}
