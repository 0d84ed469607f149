import { CtxwinError, failureText } from "../errors.js";
import { bomLength } from "../io/lines.js";
import { type PipeLine, pipeLines } from "../io/pipe-lines.js";
import { encode, RawJson } from "../json/change.js";
import { JsonBytes } from "../json/json-bytes.js";
import type { Span } from "../json/scan.js";
import { sourceTextOf, withSourceText } from "../json/source-text.js";
import { isObject, type JsonObject } from "../json/value.js";
import { parseRecord } from "../layouts/parse-record.js";
import { InvalidTranscriptError } from "../library/errors.js";
import { MAX_RECORD_BYTES, MIB } from "../limits.js";
import type { CompactorOptions } from "../loop/options.js";
import { compactorsByModel } from "./compactors.js";

// The loop compactor for programs in other languages: one JSON request a line, and one answer to each, in order.

const SHAPE = 'Send {"id": 1, "messages": [...]} on one line.';

interface Request {
  fields: JsonObject;
  bytes: Buffer;
  json: JsonBytes;
}

/** Undefined for a blank line. */
function requestIn(line: PipeLine): Request | undefined {
  if (line.kind === "too-long")
    throw new CtxwinError(
      `line ${line.number} is over ${MAX_RECORD_BYTES / MIB} MiB, which is the limit. Keep the compacted messages as the history.`,
    );
  const bytes = line.bytes.subarray(bomLength(line.bytes, 0));
  if (bytes.every((byte) => byte <= 0x20)) return undefined;
  const parsed = parseRecord(bytes, line.number);
  if (!parsed.ok) throw new CtxwinError(`line ${line.number} is not valid JSON (${parsed.cause}). ${SHAPE}`);
  if (!isObject(parsed.value)) throw new CtxwinError(`line ${line.number} is not a JSON object. ${SHAPE}`);
  return { fields: parsed.value, bytes, json: new JsonBytes(bytes) };
}

function historyOf({ fields: { messages }, bytes, json }: Request): unknown[] {
  if (!Array.isArray(messages)) throw new CtxwinError(`the request has no list of messages. ${SHAPE}`);
  // Each text is decoded by itself. A slice of one string would keep the whole line in memory.
  return json
    .membersOf(json.locate(["messages"]) as Span)
    .map(({ start, end }, index) => withSourceText(messages[index], bytes.toString("utf8", start, end)));
}

function modelOf({ fields: { model } }: Request): string | undefined {
  if (model == null || typeof model === "string") return model ?? undefined;
  throw new CtxwinError("the request's model must be a name, or be left out.");
}

const asWritten = (message: unknown): RawJson => new RawJson(sourceTextOf(message) ?? JSON.stringify(message));

/** The answer to each request, without its newline. The next request is not read until an answer has been taken. */
export async function* answers(chunks: AsyncIterable<Buffer>, options: CompactorOptions): AsyncGenerator<string> {
  const compactorFor = compactorsByModel(options);

  async function answerTo(line: PipeLine): Promise<object | undefined> {
    let id = new RawJson("null");
    try {
      const request = requestIn(line);
      if (!request) return undefined;
      id = new RawJson(request.json.raw(["id"]) ?? "null");
      const { messages, report } = await compactorFor(modelOf(request)).compact(historyOf(request));
      return { id, messages: messages.map(asWritten), report };
    } catch (error) {
      const findings = error instanceof InvalidTranscriptError ? error.findings : undefined;
      return { id, error: failureText(error), findings };
    }
  }

  for await (const line of pipeLines(chunks, MAX_RECORD_BYTES)) {
    const answer = await answerTo(line);
    if (answer) yield encode(answer);
  }
}
