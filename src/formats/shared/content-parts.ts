// Builds the outline's parts for text and media. `tool-parts.ts` does the same for calls and results.
import { sumOf } from "../../collections.js";
import { asArray, isObject, type JsonObject } from "../../json/value.js";
import { type Echo, WORDINGS } from "../../tables/tools.js";
import { detached } from "../../text.js";
import { type Place, pathOf, type TextPart } from "../../transcript/parts.js";
import { parseProseStub } from "../../transcript/stubs.js";
import { citationsIn, sourcesIn } from "./citations.js";
import { mediaTokens } from "./measure-media.js";
import { mediaOf } from "./media.js";
import { mediumAt } from "./media-facts.js";
import type { TokenCounter } from "./token-counter.js";

/** Gateways put these beside an empty `content`. */
const ATTACHMENT_KEYS = ["images", "attachments", "files"];

export function textPart(
  { row, base, locator, index }: Place,
  text: string,
  echo: Echo | undefined,
  counter: TokenCounter,
): TextPart {
  const part: TextPart = {
    kind: "text",
    row,
    base,
    locator,
    index,
    tokens: counter.count(text),
    blank: !/\S/.test(text),
  };
  const stub = parseProseStub(text);
  if (stub) part.stub = stub;
  if (counter.reread) part.reread = counter.reread;
  if (echo) part.echo = echo;
  const skill = WORDINGS.injectedSkill.exec(text)?.[0];
  if (skill) part.skill = detached(skill);
  return part;
}

/** A part of which only the size is known. */
export function sizedPart(kind: TextPart["kind"], { row, base, locator, index }: Place, tokens: number): TextPart {
  return { kind, row, base, locator, index, tokens, blank: false };
}

/** With `named`, an inline image or document also gets its spill file's name. */
export function mediaPart(place: Place, block: unknown, named: boolean): TextPart {
  const inline = mediaOf(block);
  const part = sizedPart("media", place, mediaTokens(inline));
  if (inline) part.media = [mediumAt(inline, pathOf(part), named)];
  return part;
}

/** One part for all the files that are attached to a message outside its content, if there are any. */
export function attachmentsPart(place: Place, message: JsonObject): TextPart | undefined {
  const attached = ATTACHMENT_KEYS.flatMap((key) => asArray(message[key]));
  const tokens = sumOf(attached, (item) => mediaTokens(mediaOf(item)));
  return attached.length > 0 ? sizedPart("media", place, tokens) : undefined;
}

/** Adds what a block says beside its content: its citations, whether it can be cited, and whether it is a cache point. */
export function describeBlock(part: TextPart, block: JsonObject): void {
  const [citations, sources] = [citationsIn(block, () => pathOf(part)), sourcesIn(block, () => pathOf(part))];
  if (citations) part.citations = citations;
  if (sources) part.sources = sources;
  if (isObject(block.cachePoint)) Object.assign(part, { isCachePoint: true, tokens: 0 });
}
