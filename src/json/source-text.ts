import { type Change, encode, type RecordView } from "./change.js";
import { JsonBytes } from "./json-bytes.js";
import { changeJsonText } from "./splice.js";
import { isObject } from "./value.js";

// A parsed message can carry the JSON text that it came from. Parsing loses `1.0`, the last digits of big integers,
// escapes and spacing, so such a message is read, edited and written as text.

/** A symbol, so that it is copied with the object but is none of its fields. */
const SOURCE = Symbol("source text");

export const sourceTextOf = (value: unknown): string | undefined =>
  (value as { [SOURCE]?: string } | null | undefined)?.[SOURCE];

/** Attaches the text to the value that was parsed from it, and returns the value. */
export const withSourceText = (value: unknown, text: string): unknown =>
  isObject(value) ? Object.assign(value, { [SOURCE]: text }) : value;

const parsed = (text: string): unknown => withSourceText(JSON.parse(text), text);

export const sourceView = (text: string): RecordView => new JsonBytes(Buffer.from(text));
export const changedSource = (text: string, changes: readonly Change[]): unknown =>
  parsed(changeJsonText(text, changes));
/** For a new message, which may quote others as `RawJson`. */
export const newSource = (value: unknown): unknown => parsed(encode(value));
