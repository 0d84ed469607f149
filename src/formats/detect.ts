import { CtxwinError, NotATranscriptError } from "../errors.js";
import { asArray, asObject, asString, isObject, type JsonObject } from "../json/value.js";
import { label } from "../text.js";
import type { Format } from "./format.js";
import { FORMAT_NAMES, FORMATS } from "./index.js";
import { openaiChat } from "./openai-chat.js";

export function claimant(record: unknown): Format | undefined {
  return isObject(record) ? FORMATS.find((format) => format.claims(record)) : undefined;
}

/** A `{role, content}` message, which fits several formats. */
export function isPlainMessage(record: unknown): boolean {
  return isObject(record) && typeof record.role === "string" && "content" in record;
}

function refuseGeminiCli(record: unknown): void {
  if (!isObject(record) || !("sessionId" in record && "projectHash" in record)) return;
  throw new NotATranscriptError(
    "this is a Gemini CLI session, which ctxwin does not support. The gemini format is for Gemini API messages.",
  );
}

/** The name under which a plain-looking message holds tool calls, as the AI SDK's UI messages do. */
function unknownCallIn(record: unknown): string | undefined {
  const { role, content, parts, toolInvocations } = asObject(record);
  if (role === undefined) return undefined;
  const types = [...asArray(content), ...asArray(parts)].map((block) => asString(asObject(block).type) ?? "");
  return asArray(toolInvocations).length > 0
    ? "toolInvocations"
    : types.find((type) => /^(?:tool|function)/i.test(type));
}

/** Weighs records one at a time until one of them settles the format. */
export class Detector {
  sawMessage = false;
  #unknownCall: string | undefined;
  #firstKeys: string[] | undefined;

  /** The format that the record proves, if any. */
  weigh(record: unknown): Format | undefined {
    refuseGeminiCli(record);
    this.sawMessage ||= isPlainMessage(record);
    this.#firstKeys ??= isObject(record) ? Object.keys(record) : [];
    const format = claimant(record);
    this.#unknownCall ??= format ? undefined : unknownCallIn(record);
    return format;
  }

  /** The verdict where no record proved a format. */
  fallback(): Format {
    // As plain messages, their calls would go unchecked.
    if (this.#unknownCall !== undefined) {
      throw new CtxwinError(
        `unknown format: the messages hold "${label(this.#unknownCall)}", which no supported format has. Supported: ${FORMAT_NAMES.join(", ")}.`,
      );
    }
    if (this.sawMessage || !this.#firstKeys) return openaiChat;
    throw this.unknownFormat();
  }

  unknownFormat(): NotATranscriptError {
    const keys = this.#firstKeys?.length
      ? `has the keys ${label(this.#firstKeys.join(", "))}`
      : "is not an object with keys";
    return new NotATranscriptError(
      `unknown format: no record looks like a message (the first ${keys}). Supported: ${FORMAT_NAMES.join(", ")}. Use --from NAME to force one.`,
    );
  }
}

export function fits(format: Format, record: unknown): boolean {
  return isObject(record) && (format.claims(record) || Boolean(format.absorbs?.includes(claimant(record)?.name ?? "")));
}

/** For a named format that no record fits. Read as that, calls would pass unchecked, or be cut from their results. */
export function refuseWrongFormat(named: Format, other: Format | undefined): void {
  if (!other && !named.isSession) return;
  throw new CtxwinError(
    `no record looks like ${named.name}${other ? `, and some look like ${other.name}` : ""}. Leave out --from, or the library's format option.`,
  );
}

export function detectFormat(records: readonly unknown[], named?: Format): Format {
  if (named) {
    if (records.length > 0 && !records.some((record) => fits(named, record)))
      refuseWrongFormat(named, records.map(claimant).find(Boolean));
    return named;
  }
  const detector = new Detector();
  for (const record of records) {
    const format = detector.weigh(record);
    if (format) return format;
  }
  return detector.fallback();
}

/** Reading on would count another format's calls as text, and so pass a transcript unchecked. */
export function refuseConflict(format: Format, record: JsonObject, where: () => string): void {
  if (format.isSession || format.claims(record)) return;
  const other = claimant(record);
  if (!other || format.absorbs?.includes(other.name)) return;
  throw new CtxwinError(
    `conflicting formats: ${where()} looks like ${other.name}, but other messages look like ${format.name}. Split the file, or use --from NAME to force one.`,
  );
}
