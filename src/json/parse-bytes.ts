import { isAscii } from "node:buffer";
import { isObject, type JsonObject } from "./value.js";

// Decoding UTF-8 costs nearly as much as parsing. Read as latin1, the same bytes parse to the same structure,
// and only the strings that will be looked at need decoding afterwards.

const NOT_ASCII = /[\x80-\xff]/;
const MAX_DECODED_DEPTH = 64;

/** False for JSON with an escape above ASCII, which after parsing could not be told from a byte. */
export function parsesBytewise(latin1: string): boolean {
  return !latin1.includes("\\u") || !/\\u(?!00[0-7])/.test(latin1);
}

/** Decodes the strings in a container. Gives up on very deep values, and on keys, which would change places. */
function decodeMembers(container: JsonObject, depth: number, skipped?: ReadonlySet<string>): boolean {
  for (const key in container) {
    const member = container[key];
    if (skipped?.has(key)) continue;
    if (NOT_ASCII.test(key) || depth > MAX_DECODED_DEPTH) return false;
    if (typeof member === "string") {
      if (NOT_ASCII.test(member)) container[key] = Buffer.from(member, "latin1").toString();
    } else if (typeof member === "object" && member && !decodeMembers(member as JsonObject, depth + 1)) return false;
  }
  return true;
}

/** JSON.parse for UTF-8 bytes. Strings under the top-level keys in `unread` are checked, but may be left garbled. */
export function parseBytes(bytes: Buffer, unread?: ReadonlySet<string>): unknown {
  if (isAscii(bytes)) return JSON.parse(bytes.toString("latin1"));
  const latin1 = unread && bytes.toString("latin1");
  if (latin1 && parsesBytewise(latin1)) {
    const value: unknown = JSON.parse(latin1);
    if (isObject(value) && decodeMembers(value, 0, unread)) return value;
  }
  return JSON.parse(bytes.toString());
}
