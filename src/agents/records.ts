import { linesOf } from "../io/lines.js";
import type { Source } from "../io/source.js";
import { asObject, type JsonObject, tryParse } from "../json/value.js";
import { MAX_RECORD_BYTES } from "../limits.js";

// Reads single records of a session, for facts such as its title that do not need the whole conversation.

/**
 * The parsed lines. One that is not JSON gives an empty record, as does one without the text `mark`, which saves
 * parsing.
 */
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
