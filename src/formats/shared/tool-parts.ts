import { sumOf } from "../../collections.js";
import { containerEnd, skipSpace } from "../../json/scan.js";
import { asString, type JsonObject, textOf, tryParse, valueAt } from "../../json/value.js";
import { MAX_NESTING } from "../../limits.js";
import { MAX_PROVISIONAL_CHARS, provisionalKind } from "../../tables/provisional-results.js";
import { WORDINGS } from "../../tables/tools.js";
import { countLines, detached, headOf, label, tailOf } from "../../text.js";
import { inputJson, MIN_VALUE_CHARS, movableIn } from "../../transcript/inputs.js";
import type { CallLocator, Payload, ResultLocator } from "../../transcript/locators.js";
import { pageable } from "../../transcript/pageable.js";
import { type CallPart, contentPath, copyIn, type Place, pathOf, type ResultPart } from "../../transcript/parts.js";
import { MAX_PASSWORD_CHARS, withoutPasswords } from "../../transcript/passwords.js";
import type { ViewOf } from "../../transcript/rows.js";
import { spillMentions, spillNames } from "../../transcript/spill-names.js";
import { PREVIEW_CHARS, parseInputStub, parseStub } from "../../transcript/stubs.js";
import { weightedLength } from "../../transcript/tokens.js";
import { holdsCacheMark } from "./cache-marks.js";
import { scopeIn, targetOf } from "./call-targets.js";
import { sourcesIn } from "./citations.js";
import { Malformed, Unread } from "./format.js";
import { mediaTokens } from "./measure-media.js";
import { mediaOfResult } from "./media-facts.js";
import { outcomeOf } from "./outcomes.js";
import { taskChangeOf, taskIn } from "./tasks.js";
import type { TokenCounter } from "./token-counter.js";
import { callIdKey } from "./tool-use.js";

// Builds the outline's parts for calls and results: the facts that are kept once the content has been let go.

/** How far into a result a client's own wording may lie. */
const OPENING_CHARS = 600;
/** A longer result that matches a client's wording is taken for ordinary output that quotes it. */
const USER_WORDS_CHARS = 32_000;
const NO_FILES: readonly string[] = [];
/** Stubbing a result that holds one would take that tool out of the request. */
const TOOL_REFERENCE = /"type":"tool[-_]reference"/;

/**
 * The id of a call or result. If it is under an unexpected key, the file is in another format, so this throws `Unread`.
 */
export function idAt(
  place: Place<CallLocator | ResultLocator>,
  block: JsonObject,
  part: "call" | "result",
  mayLack: boolean,
  viewOf: ViewOf | undefined,
): string | undefined {
  const { row, locator } = place;
  const value = valueAt(block, locator.id) ?? undefined;
  // Parsing rounds numbers above 2^53, which could make two ids equal.
  if (typeof value === "number" && !Number.isSafeInteger(value))
    return viewOf?.(row).raw([...pathOf(place), ...locator.id]) ?? String(value);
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

function describeCall(call: CallPart, input: unknown): void {
  call.target = targetOf(input);
  const [scope, taskChange] = [scopeIn(input), taskChangeOf(call.tool, input)];
  if (scope) call.scope = scope;
  if (taskChange) call.taskChange = taskChange;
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
  if (planning && !call.invalidArguments) describeCall(call, isEncoded ? decoded : value);
  if (reread) call.reread = reread;
  if (stub) call.stub = stub;
  else if (reread && planning?.movesInputs && input.length >= MIN_VALUE_CHARS && !call.invalidArguments)
    call.movable = isEncoded ? movableIn(locator, input, decoded) : movableIn(locator, inputJson(reread(row), call));
  return call;
}

interface FoundResult extends Place<ResultLocator> {
  id: string | undefined;
  tool: string;
  block: JsonObject;
  content: unknown;
}

function endsOf(text: string): ResultPart["ends"] {
  const reach = PREVIEW_CHARS + MAX_PASSWORD_CHARS;
  const [head, tail] = [withoutPasswords(text.slice(0, reach)), withoutPasswords(text.slice(-reach))];
  return [detached(headOf(head, PREVIEW_CHARS)), detached(tailOf(tail, PREVIEW_CHARS))];
}

/** Adds the facts that only passes need. */
function describeResult(result: ResultPart, { block, locator, content }: FoundResult, payload: Payload): void {
  const { text } = payload;
  const stored = pageable(text);
  result.weightedChars = weightedLength(text);
  result.lines = countLines(stored);
  // A stub is never moved again, and a long loop reads thousands of them at each cut.
  if (!result.stub || result.images > 0) result.files = spillNames({ ...payload, text: stored });
  if (stored !== text) result.isLaidOut = true;
  const outcome = result.stub ? result.stub.outcome : outcomeOf(text, block, locator);
  if (outcome) result.outcome = outcome;
  const task = taskIn(text);
  if (task) result.task = task;
  if (!result.stub && text.length < USER_WORDS_CHARS && WORDINGS.userWords.test(text.slice(0, OPENING_CHARS)))
    result.refusal = true;
  if (text.length < OPENING_CHARS && WORDINGS.unchanged.test(text)) result.saysUnchanged = true;
  if (holdsCacheMark(content)) result.holdsCacheMark = true;
}

/** Only the first `sentChars` of its text count. */
export function resultPart(found: FoundResult, sentChars: number, counter: TokenCounter): ResultPart {
  const { row, base, locator, index, id, block, content } = found;
  // If its call is missing, only the result's own label shows that it holds the user's answer.
  const tool = found.tool || (id && asString(block.toolName ?? block.name)) || "";
  const payload = locator.payload(content);
  const { text, media } = payload;
  const { planning } = counter;
  if (payload.structured) counter.checkJson(text);
  const tokensOfMedia = sumOf(media, mediaTokens);
  const result: ResultPart = {
    kind: "result",
    row,
    base,
    locator,
    index,
    tokens: counter.count(text.length > sentChars ? headOf(text, sentChars) : text) + tokensOfMedia,
    id,
    tool,
    call: undefined,
    chars: text.length,
    weightedChars: 0,
    lines: 0,
    images: media.length,
    files: NO_FILES,
  };
  const stub = parseStub(text, media.length > 0);
  if (stub) result.stub = stub;
  if (planning) describeResult(result, found, payload);
  if (planning && result.weightedChars > planning.evictOver) result.ends = endsOf(text);
  if (media.length > 0) {
    result.media = mediaOfResult(media, content, contentPath(result), result.files);
    result.mediaTokens = tokensOfMedia;
  }
  if (row.copies) result.copies = row.copies.map((copy) => copyIn(row, copy));
  if (payload.structured && TOOL_REFERENCE.test(text)) result.uneditable = true;
  const sources = sourcesIn(content, () => contentPath(result));
  if (sources) result.sources = sources;
  if (counter.reread) result.reread = counter.reread;
  const provisional = text.length <= MAX_PROVISIONAL_CHARS && provisionalKind(text);
  if (provisional) result.provisional = provisional;
  return result;
}
