import { type Change, type RecordView, set } from "../json/change.js";
import { JsonBytes } from "../json/json-bytes.js";
import { changeJsonText } from "../json/splice.js";
import { isObject, type Path, ROOT, textOf } from "../json/value.js";
import type { CallLocator } from "./locators.js";
import { type CallPart, type Place, pathOf } from "./parts.js";
import { spillName } from "./spill-names.js";
import { ALSO_MOVED } from "./stubs.js";

/** Shorter values are commands, patterns and names, which say what the call did. */
export const MIN_VALUE_CHARS = 120;
export const PATH_KEY = /(?:^|_)(?:path|file|filename|dir|directory|url|cwd)s?$|(?:Path|File|Dir|Url)s?$/;

export const inputPath = (place: Place<CallLocator>): Path => [...pathOf(place), ...place.locator.input];

/** A view of the row. If the part is only a substring (see `Locator.frame`), the view gives just that substring. */
export function seenFrom({ locator: { frame } }: Place, view: RecordView): RecordView {
  if (!frame) return view;
  const get = (path: Path): string => frame(textOf(view.get(path)))[1];
  return { get, raw: (path) => JSON.stringify(get(path)) };
}

/** A call's input as JSON text, whichever way the place encodes it. */
export function inputJson(row: RecordView, place: Place<CallLocator>): string {
  const view = seenFrom(place, row);
  const json = place.locator.encoding === "json" ? view.get(inputPath(place)) : view.raw(inputPath(place));
  return typeof json === "string" && json !== "" ? json : "{}";
}

function holdsPaths(key: string, value: unknown): boolean {
  return PATH_KEY.test(key) && [value].flat().every((item) => typeof item === "string" && !item.includes("\n"));
}

/** The long strings and arrays, other than file paths. Objects keep their keys. */
function largeValues(value: unknown, keepsShape: boolean, path: Path = ROOT): Path[] {
  // Look inside a list at the top, since it holds parallel calls whose names must stay. Also look inside a list of
  // non-strings that a schema checks, since a pointer is a string and could not replace it.
  if (Array.isArray(value) && (path.length === 0 || (keepsShape && value.some((item) => typeof item !== "string"))))
    return value.flatMap((item, index) => largeValues(item, keepsShape, [...path, index]));
  if (!isObject(value)) return textOf(value).length >= MIN_VALUE_CHARS ? [path] : [];
  return Object.entries(value).flatMap(([key, member]) =>
    holdsPaths(key, member) ? [] : largeValues(member, keepsShape, [...path, key]),
  );
}

export function movableIn(
  { keepsShape = false }: CallLocator,
  json: string,
  input: unknown = JSON.parse(json),
): CallPart["movable"] {
  const paths = largeValues(input, keepsShape);
  if (paths.length === 0) return undefined;
  return {
    paths,
    file: spillName(movedText(json, paths), "txt"),
    rest: withPointer(json, paths, ""),
    chars: json.length,
  };
}

/** The spill file for moved values: one value as it is, several under a heading each. */
export function movedText(json: string, paths: readonly Path[]): string {
  const input = new JsonBytes(Buffer.from(json));
  const sections = paths.map((path) => {
    const raw = input.raw(path) ?? "";
    const text: string = raw.startsWith('"') ? JSON.parse(raw) : raw;
    return paths.length === 1 ? text : `--- ${path.join(".")} ---\n${text}`;
  });
  return sections.join("\n");
}

/** The input with its moved values replaced. An array stays an array, since clients' displays loop over it. */
export function withPointer(json: string, paths: readonly Path[], pointer: string): string {
  const input = new JsonBytes(Buffer.from(json));
  const changes = paths.flatMap((path, index): Change[] => {
    const raw = input.raw(path);
    const text = index === 0 ? pointer : ALSO_MOVED;
    return raw === undefined ? [] : [set(path, raw.startsWith("[") ? [text] : text)];
  });
  return changeJsonText(json, changes);
}

/** The text by which a call is counted, given its input as JSON text. */
export function countedText(call: CallPart, json: string): string {
  return call.tool + (call.locator.encoding === "json" ? json : textOf(JSON.parse(json)));
}
