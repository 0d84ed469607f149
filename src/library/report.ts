import type { Tally } from "../report/tally.js";
import type { Summary } from "../report/types.js";
import type { MessageList } from "./message-list.js";

export interface CompactReport extends Summary {
  /** The pointers to what this call stored. */
  spills: string[];
}

/** The size as JSON, with binary data as the base64 that an SDK would send. */
export function jsonBytes(messages: readonly unknown[]): number {
  let binary = 0;
  const json = JSON.stringify(messages, function (this: Record<string, unknown>, key, value: unknown) {
    // `value` has been through toJSON, which turns a Buffer into a list of numbers.
    const original = this[key];
    if (!(ArrayBuffer.isView(original) || original instanceof ArrayBuffer)) return value;
    binary += 4 * Math.ceil(original.byteLength / 3);
    return "";
  });
  return Buffer.byteLength(json) + binary;
}

/** The size of one JSON list made of two. It has one pair of brackets fewer, and one comma more. */
export const joinedBytes = (first: number, second: number): number => (first > 2 ? first - 1 : 0) + second;

/** The report of a call that made `output` of `input`, as yet without notes and warnings. */
export function reportOf(
  tally: Tally,
  list: MessageList<unknown>,
  input: readonly unknown[],
  output: readonly unknown[],
): CompactReport {
  tally.before.bytes = jsonBytes(input);
  tally.after.bytes = tally.passes.size > 0 ? jsonBytes(output) : tally.before.bytes;
  const spills = [...list.spills].map((name) => list.context.prefix + name);
  return { ...tally.figures(), notes: [], warnings: [], spills };
}
