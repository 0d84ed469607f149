import { isDeepStrictEqual } from "node:util";
import { sourceTextOf } from "../json/source-text.js";
import type { JsonObject } from "../json/value.js";

// The loop keeps copies of the caller's messages, so that it notices when one is edited in place.

/** Binary data, URLs and dates cannot be copied key by key. */
function isOpaque(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === Array.prototype) return false;
  return ArrayBuffer.isView(value) || Object.keys(value).length === 0;
}

/** A deep copy that keeps each object's class, which `structuredClone` does not. Strings and binary data are shared. */
export function snapshot<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || isOpaque(value)) return value;
  if (Array.isArray(value)) return value.map(snapshot) as Value;
  const copy = { ...value } as JsonObject;
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = snapshot(copy[key]);
  const prototype = Object.getPrototypeOf(value);
  return (prototype === Object.prototype ? copy : Object.setPrototypeOf(copy, prototype)) as Value;
}

/** Deep equality. It runs over the whole history on every request, where `isDeepStrictEqual` would be too slow. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return Object.is(a, b);
  // Two texts can parse to the same value, as big integers do.
  if (sourceTextOf(a)) return sourceTextOf(a) === sourceTextOf(b);
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (isOpaque(a) || Array.isArray(b)) return isDeepStrictEqual(a, b);
  const [keys, otherKeys] = [Object.keys(a), Object.keys(b)];
  return (
    keys.length === otherKeys.length &&
    keys.every((key, at) => key === otherKeys[at] && isSame((a as JsonObject)[key], (b as JsonObject)[key]))
  );
}

/** How many messages two histories have in common from their start. */
export function sharedLength(earlier: readonly unknown[], history: readonly unknown[]): number {
  const at = earlier.findIndex((message, index) => index >= history.length || !isSame(message, history[index]));
  return at < 0 ? earlier.length : at;
}
