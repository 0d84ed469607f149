import { isUtf8 } from "node:buffer";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { type Line, linesOf } from "../io/lines.js";
import type { Source } from "../io/source.js";
import { asObject, isObject, type Path, ROOT, tryParse, valueAt } from "../json/value.js";
import { Detector, fits, formatOfRecord, type InputHints, isMessage, refuseWrongFormat } from "../reading/detect.js";
import { FORMATS } from "../reading/formats.js";
import { refuseUnsupported } from "../reading/unsupported.js";
import { label } from "../text.js";
import { arrayMembers, BrokenArray } from "./array-members.js";
import { nothingAt, parsePath, pathText } from "./container.js";
import { conversationsIn, envelopedIn } from "./find-messages.js";
import { mendJson, notUtf8, parseRecord } from "./parse-record.js";

/** Where the conversations lie in a file. Outside `messages`, `format` is set only for an agent's session. */
export type Layout =
  /** A message on each line, at `inner` in it. */
  | { name: "messages"; format: Format; inner: Path }
  /** A conversation on each line, or in each member of one JSON array. */
  | { name: "conversations" | "array"; format?: Format }
  /** One JSON value, from `start` to the end of the file. Text with no JSON line at all is read as a broken one. */
  | { name: "document"; format?: Format; start: number; line: number };

const SAMPLE_BYTES = 4096;
const SAMPLED_MEMBERS = 20;
/** Other data is not read to its end just to say that it is no transcript. */
const MAX_UNRECOGNISED_LINES = 2000;

// A list, or an object that goes on over indented lines or closes on a line of its own.
const DOCUMENT_HEAD = /^\s*(?:\[\s*[{\]]|\{\s*\n\s*"|\{[^\n]*[[,]\s*\n[ \t]+)/;
const DOCUMENT_TAIL = /\n\s*[\]}][\]}\s]*$/;
const LIST_ON_EACH_LINE = /^\[\s*\{[^\n]*\n\[/;

const sampleOf = (source: Source, start: number): string =>
  source
    .cursor()(start, Math.min(source.size, start + SAMPLE_BYTES))
    .toString();

function looksLikeDocument(source: Source, first: Line): boolean {
  const head = sampleOf(source, first.start);
  if (LIST_ON_EACH_LINE.test(head)) return false;
  return (
    DOCUMENT_HEAD.test(head) ||
    (/^\s*[[{]/.test(head) && DOCUMENT_TAIL.test(sampleOf(source, Math.max(0, source.size - SAMPLE_BYTES))))
  );
}

/** A line's value, or the value that it would have once `repair` has corrected its JSON. */
function valueIn({ bytes, number }: Line): unknown {
  const parsed = parseRecord(bytes, number);
  return parsed.ok ? parsed.value : tryParse(mendJson(bytes.toString()) ?? "");
}

function isArrayOfConversations(source: Source, { messagesAt }: InputHints): boolean {
  if (!/^\uFEFF?\s*\[/.test(sampleOf(source, 0)) || typeof parsePath(messagesAt ?? "")[0] === "number") return false;
  try {
    let members = 0;
    for (const member of arrayMembers(source)) {
      const value = valueIn(member);
      if (messagesAt === undefined) refuseUnsupported(value);
      if (isMessage(value) || members++ === SAMPLED_MEMBERS) return false;
      if (conversationsIn(value, messagesAt).length > 0) return true;
    }
  } catch (error) {
    if (!(error instanceof BrokenArray)) throw error;
  }
  return false;
}

/** Where a line that is no message holds one. */
function envelopeOf(record: unknown, { messagesAt }: InputHints): Path | undefined {
  if (messagesAt !== undefined)
    return isObject(valueAt(record, parsePath(messagesAt))) ? parsePath(messagesAt) : undefined;
  if (isMessage(record)) return ROOT;
  const [inner, other] = envelopedIn(record);
  const link = inner && Object.keys(asObject(record)).find((key) => /^parent_?(?:uu)?id$/i.test(key));
  if (!other && !link) return inner;
  const doubt = other
    ? `and another at ${label(pathText(other))}`
    : `chained by "${link}", which ctxwin would not keep whole`;
  throw new CtxwinError(
    `this seems to be a log with a message at ${label(pathText(inner ?? ROOT))}, ${doubt}. --messages-at PATH reads it all the same.`,
  );
}

export function detectLayout(source: Source, hints: InputHints): Layout {
  if (isArrayOfConversations(source, hints)) return { name: "array" };
  const { format: forced, messagesAt } = hints;
  const session = FORMATS.find(({ documentHead }) => documentHead?.test(sampleOf(source, 0)));
  const detector = new Detector(hints);
  let document: Layout | undefined;
  let [lines, records] = [0, [] as unknown[]];
  let [inner, other, binary]: [Path?, Format?, CtxwinError?] = [];

  for (const line of linesOf(source)) {
    const value = valueIn(line);
    if (lines++ === 0) {
      document = { name: "document", format: session, start: line.start, line: line.number };
      if (value === undefined && looksLikeDocument(source, line)) return document;
    }
    if (hints.dataset) break;
    if (lines > MAX_UNRECOGNISED_LINES && !inner) break;
    if (value === undefined) {
      if (line.bytes.includes(0) || !isUtf8(line.bytes)) binary ??= notUtf8(line.number, line.bytes);
      continue;
    }
    if (records.length === 0) records = [value];
    if (!inner && messagesAt === undefined) refuseUnsupported(value);
    if (!inner && conversationsIn(value, messagesAt, forced !== undefined).length > 0)
      return { name: "conversations", format: session };
    // A session's records are never envelopes, even if its first lines hold something that looks like a message.
    if (messagesAt === undefined && formatOfRecord(value)?.isSession) inner = ROOT;
    inner ??= envelopeOf(value, hints);
    const message = valueAt(value, inner ?? ROOT);
    const format = detector.observe(message);
    if (forced && fits(forced, message) && !detector.isUnsure)
      return { name: "messages", format: forced, inner: inner ?? ROOT };
    if (format && !forced) return { name: "messages", format, inner: inner ?? ROOT };
    other ??= format;
  }

  if (hints.dataset) return { name: "conversations" };
  if (!document)
    throw new NotATranscriptError("the input is empty. Name a file that holds a transcript, or pipe one in.");
  if (binary !== undefined && !inner) throw binary;
  if (records.length === 0) return document;
  if (messagesAt !== undefined && !inner) throw nothingAt(messagesAt, records[0]);
  if (forced && !detector.isUnsure) refuseWrongFormat(forced, other);
  return { name: "messages", format: detector.verdict(), inner: inner ?? ROOT };
}
