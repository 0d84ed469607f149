import { linesOf } from "../io/lines.js";
import type { Source } from "../io/source.js";
import { asObject, type JsonObject, tryParse } from "../json/value.js";
import { MAX_RECORD_BYTES } from "../limits.js";

// For the few facts that lie outside the conversation, and are not worth reading all of it for.

/** A line that is not JSON gives an empty record, and so does one that lacks the text `mark`, unparsed. */
export function* recordsOf(source: Source, mark = ""): Generator<[record: JsonObject, line: number]> {
  for (const { bytes, number } of linesOf(source))
    yield [bytes.includes(mark) ? asObject(tryParse(bytes.toString())) : {}, number];
}

export function headerOf(source: Source): [record: JsonObject, line: number] {
  const [first] = recordsOf(source);
  return first ?? [{}, 1];
}

/** A file that is one JSON object, on one line or many. Empty if it is anything else. */
export function documentOf(source: Source): JsonObject {
  if (source.size > MAX_RECORD_BYTES) return {};
  return asObject(tryParse(source.cursor()(0, source.size).toString().trim()));
}
