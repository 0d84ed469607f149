import type { RecordView } from "../json/change.js";
import { JsonBytes } from "../json/json-bytes.js";
import { isObject, type Path, tryParse } from "../json/value.js";
import { inputJson, seenFrom } from "./inputs.js";
import type { Payload } from "./locators.js";
import { type CallPart, contentPath, type Place, pathOf, type ResultPart, type ViewOf } from "./outline.js";

// Calls and results as text for a person or a model to read.

const BIG_INTEGER = /\d{16}/;

/** Parsing rounds big integers, so a result that may hold one is given as it was written. */
export function exactPayload(result: ResultPart, row: RecordView): Payload {
  const view = seenFrom(result, row);
  const path = contentPath(result);
  const payload = result.locator.payload(view.get(path));
  const exact = payload.structured && BIG_INTEGER.test(payload.text) && view.raw(path);
  return exact ? { ...payload, text: exact } : payload;
}

/** One argument after another, with strings unescaped so that they can be paged through and searched. */
export function inputText(call: CallPart, view: RecordView): string {
  const json = inputJson(view, call);
  const input = call.invalidArguments ? undefined : tryParse(json);
  if (!isObject(input)) return typeof input === "string" ? input : json;
  const written = new JsonBytes(Buffer.from(json));
  return Object.entries(input)
    .map(([key, value]) => {
      const text = typeof value === "string" ? value : (written.raw([key]) ?? "");
      return `${key}:${text.includes("\n") ? "\n" : " "}${text}`;
    })
    .join("\n");
}

/** A text part is a string, or a block with one. */
export function proseAt(place: Place, view: RecordView): { path: Path; text: string } | undefined {
  const value = view.get(pathOf(place));
  if (typeof value === "string") return { path: pathOf(place), text: value };
  return isObject(value) && typeof value.text === "string"
    ? { path: [...pathOf(place), "text"], text: value.text }
    : undefined;
}

export const imageFilesOf = ({ files, images }: ResultPart): readonly string[] => files.slice(files.length - images);

/** The spill file of a fold. Every call has a result. */
export function roundsText(calls: readonly CallPart[], viewOf: ViewOf): string {
  const sections = calls.flatMap((call, index) => {
    const result = call.result as ResultPart;
    return [
      `=== call ${index + 1}: ${call.tool} ===`,
      inputText(call, viewOf(call.row)),
      `=== result ${index + 1} ===`,
      exactPayload(result, viewOf(result.row)).text,
      ...imageFilesOf(result).map((file) => `(image: ${file}, beside this file)`),
    ];
  });
  return `${sections.join("\n")}\n`;
}
