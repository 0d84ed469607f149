import { type Change, RawJson, type RecordView, remove, set } from "../json/change.js";
import { mendSurrogates } from "../json/scan.js";
import { asString, isObject, type Path, ROOT, textOf, tryParse } from "../json/value.js";
import { inputPath } from "../transcript/inputs.js";
import type { CallLocator, ResultLocator } from "../transcript/locators.js";
import { type Medium, type Place, pathOf } from "../transcript/parts.js";
import { rewriteJsonText } from "./part-changes.js";

// The changes for the fixes that amend a part where it is.

const NAME_KEYS = ["name", "toolName", "tool_name", "tool", "function", "function_name"];

/** A call or result names its tool beside its id or its input, if at all. */
export function toolNameChanges(
  place: Place<CallLocator | ResultLocator>,
  old: string,
  name: string,
  view: RecordView,
): Change[] {
  const holders = [place.locator.id, "input" in place.locator ? place.locator.input : place.locator.id].map((path) =>
    path.slice(0, -1),
  );
  const paths = holders.flatMap((holder) => NAME_KEYS.map((key) => [...pathOf(place), ...holder, key]));
  return paths.filter((path) => view.get(path) === old).map((path) => set(path, name));
}

/**
 * Makes a call's input an object. One that was JSON-encoded twice is decoded, and any other value goes under
 * `arguments`.
 */
export function wrapInputChanges(place: Place<CallLocator>, view: RecordView): Change[] {
  const path = inputPath(place);
  const stored = view.get(path);
  const inner = place.locator.encoding === "json" ? tryParse(textOf(stored)) : stored;
  const json = isObject(tryParse(asString(inner) ?? "")) ? (inner as string).trim() : `{"arguments":${view.raw(path)}}`;
  return [set(path, place.locator.encoding === "json" ? json : new RawJson(json.replace(/[\r\n]/g, " ")))];
}

export function relabelChanges({ label = [], actual }: Medium, view: RecordView): Change[] {
  const old = textOf(view.get(label) ?? "");
  if (old.startsWith("data:")) return [set(label, old.replace(/^data:[^;,]*/, `data:image/${actual}`))];
  return [set(label, label.at(-1) === "format" ? actual : `image/${actual}`)];
}

function mendedStrings(value: unknown, path: Path): Change[] {
  if (typeof value === "string") return value.isWellFormed() ? [] : [set(path, value.toWellFormed())];
  if (Array.isArray(value)) return value.flatMap((member, index) => mendedStrings(member, [...path, index]));
  if (!isObject(value) || ArrayBuffer.isView(value)) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    key.isWellFormed()
      ? mendedStrings(member, [...path, key])
      : [remove([...path, key]), set([...path, key.toWellFormed()], member)],
  );
}

export function mendTextChanges(view: RecordView): Change[] {
  return view.holdsObjects ? mendedStrings(view.get(ROOT), ROOT) : rewriteJsonText(ROOT, view, mendSurrogates);
}
