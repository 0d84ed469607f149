import { createHash } from "node:crypto";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { CtxwinError } from "../errors.js";
import { MIB } from "../limits.js";

export const CHUNK_BYTES = MIB;
/** How much is buffered before a requested range, since writing reads a record and then copies what precedes it. */
const LOOK_BACK_BYTES = CHUNK_BYTES / 16;

/** Gives a range of bytes. They are valid until its next call. */
export type Cursor = (start: number, end: number) => Buffer;

/** Bytes that can be read again and again, at any offset. */
export interface Source {
  size: number;
  /** Set where the bytes are the start of an open file, which other threads can then read too. */
  fd?: number;
  cursor(): Cursor;
  /** May be called more than once. */
  close(): void;
}

export function memorySource(bytes: Buffer): Source {
  return { size: bytes.length, cursor: () => (start, end) => bytes.subarray(start, end), close() {} };
}

function readFully(fd: number, buffer: Buffer, length: number, position: number): void {
  for (let done = 0; done < length; ) {
    const read = readSync(fd, buffer, done, length - done, position + done);
    if (read === 0)
      throw new CtxwinError("the file shrank while it was being read. Run again once nothing writes to it.");
    done += read;
  }
}

/** The first `size` bytes of an open file, however much is appended to it later. */
export function fileSource(fd: number, size: number): Source {
  let isOpen = true;
  const close = (): void => {
    if (isOpen) closeSync(fd);
    isOpen = false;
  };
  if (size <= CHUNK_BYTES) {
    const bytes = Buffer.allocUnsafe(size);
    readFully(fd, bytes, size, 0);
    return { ...memorySource(bytes), fd, close };
  }
  const cursor = (): Cursor => {
    let buffer = Buffer.alloc(0);
    let [from, to] = [0, 0];
    return (start, end) => {
      if (start < from || end > to) {
        const extra = Math.max(0, CHUNK_BYTES - (end - start));
        const first = start - Math.min(start, extra, LOOK_BACK_BYTES);
        const length = Math.min(size - first, end - start + extra);
        if (buffer.length < length) buffer = Buffer.allocUnsafeSlow(length);
        readFully(fd, buffer, length, first);
        [from, to] = [first, first + length];
      }
      return buffer.subarray(start - from, end - from);
    };
  };
  return { size, fd, cursor, close };
}

/** A range of a source, which stays open when the range is closed. */
export function sliceOf(source: Source, from: number, to = source.size): Source {
  const cursor = (): Cursor => {
    const read = source.cursor();
    return (start, end) => read(from + start, from + end);
  };
  return { size: to - from, cursor, close() {} };
}

/** The same source, with `bytes` from `at` on in memory, so that many cursors need not each read them. */
export function holding(source: Source, at: number, bytes: Buffer): Source {
  const cursor = (): Cursor => {
    const read = source.cursor();
    return (start, end) =>
      start >= at && end <= at + bytes.length ? bytes.subarray(start - at, end - at) : read(start, end);
  };
  return { size: source.size, cursor, close() {} };
}

export function* chunksOf(read: Cursor, start: number, end: number): Generator<Buffer> {
  for (let at = start; at < end; at += CHUNK_BYTES) yield read(at, Math.min(end, at + CHUNK_BYTES));
}

export function sha256Of(source: Source, end = source.size): string {
  const hash = createHash("sha256");
  for (const chunk of chunksOf(source.cursor(), 0, end)) hash.update(chunk);
  return hash.digest("hex");
}

/** Runs `use` on a file, and closes it afterwards. */
export function withFile<Value>(path: string, use: (source: Source) => Value): Value {
  const fd = openSync(path, "r");
  try {
    return use(fileSource(fd, fstatSync(fd).size));
  } finally {
    closeSync(fd);
  }
}
