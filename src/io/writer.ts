import { writeFileSync, writeSync } from "node:fs";

/** Runs a file operation, and turns a system error into a message for the user. */
export type Guard = <Value>(operation: () => Value) => Value;

/** A place in an open file, or a whole new file. Either can be written twice to the same effect. */
export type WritePlace = { fd: number; position: number } | { path: string; mode: number };

export interface Writer {
  /** Is done with `bytes` when it returns, but a later call may be the one that writes them, or fails. */
  write(place: WritePlace, bytes: Uint8Array, guard: Guard): void;
  /** Returns once everything has been written. */
  settle(): void;
}

export function writeTo(place: WritePlace, bytes: Uint8Array): void {
  if ("path" in place) writeFileSync(place.path, bytes, { mode: place.mode });
  else for (let at = 0; at < bytes.length; ) at += writeSync(place.fd, bytes, at, undefined, place.position + at);
}

export const DIRECT_WRITER: Writer = {
  write: (place, bytes, guard) => guard(() => writeTo(place, bytes)),
  settle() {},
};
