import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { signOfConversation } from "../formats/shared/tool-use.js";
import { asObject, isObject, type JsonObject } from "../json/value.js";
import { label } from "../text.js";
import { FORMAT_NAMES, FORMATS, PLAIN_FORMAT } from "./formats.js";
import { TextCallEvidence } from "./text-calls.js";
import { refuseUnsupported } from "./unsupported.js";

const COMMON_ROLES = new Set<unknown>(["system", "user", "assistant"]);

/** Whether a message has no other fields than `role` and `content`. */
export function hasOnlyBody(message: JsonObject): boolean {
  for (const key in message) if (key !== "role" && key !== "content") return false;
  return true;
}

/** Most messages of a dataset are a common role and a string. They have no feature that a format could claim. */
const isBareText = (message: JsonObject): boolean =>
  hasOnlyBody(message) && typeof message.content === "string" && COMMON_ROLES.has(message.role);

export function formatOfRecord(record: unknown): Format | undefined {
  if (!isObject(record) || isBareText(record)) return undefined;
  return FORMATS.find((format) => format.claims(record));
}

/** A `{role, content}` message, which fits several formats. */
export function isPlainMessage(record: unknown): boolean {
  return isObject(record) && typeof record.role === "string" && "content" in record;
}

export const isMessage = (record: unknown): boolean => isPlainMessage(record) || formatOfRecord(record) !== undefined;

/**
 * A record's keys, for an error message. Keys may be private data, so only those that look like field names are shown.
 */
export function fieldNames(record: unknown): string {
  const names = Object.keys(asObject(record)).map((key) => (/^[$@]?[A-Za-z_]{1,30}\d?$/.test(key) ? key : "…"));
  return label([...new Set(names)].join(", "));
}

/** What the user's options say about how to read the input. */
export interface InputHints {
  format?: Format;
  messagesAt?: string;
  /** It is rows of conversations, even if it has none or only a broken one. */
  dataset?: boolean;
  textCalls?: "auto" | "bare" | "off";
}

/** Looks at records one at a time until one of them settles the format. */
export class Detector {
  #sawMessage = false;
  #sign: string | undefined;
  #first: { record: unknown } | undefined;
  /** The format that was recognised, while more records are needed to tell whether its calls are written as text. */
  #proved: Format | undefined;
  readonly #textCalls: TextCallEvidence | undefined;

  constructor(readonly hints: InputHints = {}) {
    if (hints.textCalls !== "off") this.#textCalls = new TextCallEvidence(hints.textCalls === "bare");
  }

  get isUnsure(): boolean {
    return this.#proved !== undefined;
  }

  /** The format that the record settles, if any. */
  observe(record: unknown): Format | undefined {
    this.#sawMessage ||= isPlainMessage(record);
    this.#first ??= { record };
    const format = formatOfRecord(record);
    if (!format && !this.#sawMessage) this.#sign ??= signOfConversation(record);
    const mayBeText = (format?.mayHoldTextCalls ?? !format) && this.#textCalls?.observe(record);
    if (mayBeText) this.#proved ??= format;
    const settled = mayBeText ? undefined : (this.#proved ?? format);
    if (settled) this.#proved = undefined;
    return settled;
  }

  /** The format where no record settled it. */
  verdict(): Format {
    const plain = this.#sawMessage || !this.#first ? PLAIN_FORMAT : undefined;
    const { format: named } = this.hints;
    if (named && this.#proved && named !== this.#proved && !named.absorbs?.includes(this.#proved.name))
      refuseWrongFormat(named, this.#proved);
    const format = named ?? this.#proved ?? plain;
    if (!format) throw this.unknownFormat();
    return this.#textCalls?.reading(format) ?? format;
  }

  unknownFormat(): CtxwinError {
    const names = fieldNames(this.#first?.record);
    const keys = names ? `has the keys ${names}` : "is not an object with keys";
    const supported = `Supported: ${FORMAT_NAMES.join(", ")}.`;
    return this.#sign
      ? new CtxwinError(
          `this seems to be a log with ${this.#sign}, in a shape that ctxwin cannot read (the first record ${keys}). ${supported}`,
        )
      : new NotATranscriptError(`unknown format: no record looks like a message (the first ${keys}). ${supported}`);
  }
}

export function fits(format: Format, record: unknown): boolean {
  return (
    isObject(record) && (format.claims(record) || Boolean(format.absorbs?.includes(formatOfRecord(record)?.name ?? "")))
  );
}

/**
 * Refuses a `--from` format that no record fits. Reading on would leave calls unchecked, or part them from their
 * results.
 */
export function refuseWrongFormat(named: Format, other: Format | undefined): void {
  if (!other && !named.isSession) return;
  throw new CtxwinError(
    `no record looks like ${named.name}${other ? `, and some look like ${other.name}` : ""}. Leave out --from, or the library's format option.`,
  );
}

export function detectFormat(records: readonly unknown[], hints: InputHints): Format {
  const { format: named } = hints;
  // Only the first record is checked here. `OutlineBuilder` checks a later one if it cannot read it.
  if (hints.messagesAt === undefined) refuseUnsupported(records[0]);
  const detector = new Detector(hints);
  for (const record of records) {
    const format = detector.observe(record);
    if (format && named && !records.some((each) => fits(named, each))) refuseWrongFormat(named, format);
    if (format) return named ?? format;
  }
  if (named && records.length > 0 && !detector.isUnsure) refuseWrongFormat(named, undefined);
  return detector.verdict();
}

/** Refuses a record of another format. Reading on would count its calls as text, and so leave them unchecked. */
export function refuseConflict(format: Format, record: JsonObject, where: () => string): void {
  if (format.isSession || format.claims(record)) return;
  const other = formatOfRecord(record);
  if (!other || other.name === format.name || format.absorbs?.includes(other.name)) return;
  throw new CtxwinError(
    `conflicting formats: ${where()} looks like ${other.name}, but other messages look like ${format.name}. Split the file into one for each format.`,
  );
}
