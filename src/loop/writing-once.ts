import type { Backend } from "../library/backends.js";

/** Bounds the memory of a process that serves conversations for months. Writing a name again does no harm. */
const MAX_NAMES = 100_000;

/** The same backend, which is given each spill only once, however often a history is replayed. */
export function writingOnce(backend: Backend): Backend {
  const writes = new Map<string, Promise<unknown>>();
  async function write(name: string, content: string | Uint8Array): Promise<unknown> {
    if (writes.size >= MAX_NAMES) writes.clear();
    const writing = writes.get(name) ?? Promise.resolve(backend.write(name, content));
    writes.set(name, writing);
    try {
      return await writing;
    } catch (error) {
      writes.delete(name);
      throw error;
    }
  }
  return { prefix: backend.prefix, write };
}
