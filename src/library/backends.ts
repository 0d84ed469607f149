import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { readPlain } from "../io/paths.js";
import { touch } from "../store/staging.js";
import { StoreWriter } from "../store/store.js";
import { asPrefix, nameIn, SPILL_NAME, STORE_NAME } from "../transcript/spill-names.js";

export const DEFAULT_PREFIX = `${STORE_NAME}/`;

type Stored = string | Uint8Array | null | undefined;

/** Where the library stores what it moves out of the context. */
export interface Backend {
  /** What pointers begin with. The default is "large_tool_results/". */
  readonly prefix?: string;
  /**
   * Stores text, or an image's bytes. `name` is a hash of the content, so writing it again is harmless.
   * It may be async. If it returns a longer name of the same form, as after a clash, the pointer takes that.
   */
  write(name: string, content: string | Uint8Array): unknown;
  /** What was stored under `name`, or null. Only `spillReader` needs it. */
  read?(name: string): Stored | Promise<Stored>;
}

/** The same store that the command line uses. Its files are readable by the user alone. */
export class FilesystemBackend implements Backend {
  readonly directory: string;
  readonly prefix: string;

  constructor(directory: string = STORE_NAME, options: { pointerPrefix?: string } = {}) {
    this.directory = resolve(directory);
    this.prefix = asPrefix(options.pointerPrefix ?? directory);
  }

  write(name: string, content: string | Uint8Array): string {
    // Usually the file is there already, since a restarted process writes all the spills of its history again.
    const path = join(this.directory, name);
    if (existsSync(path) && readPlain(path)?.equals(Buffer.from(content)) && touch(path)) return name;
    const store = new StoreWriter(this.directory, { mode: 0o600, remedy: "Choose another directory or backend." });
    try {
      const stored = store.put(name, content);
      store.commit();
      return stored;
    } finally {
      store.close();
    }
  }

  /** The text behind a pointer's path, or null. Only the store's own files can be read, whatever the path. */
  read(pointer: string): string | null {
    const name = nameIn(pointer);
    return SPILL_NAME.test(name) ? (readPlain(join(this.directory, name))?.toString() ?? null) : null;
  }
}

/** Keeps spills for as long as the object lives. */
export class MemoryBackend implements Backend {
  /** The content by the path that its pointer gives. */
  readonly files = new Map<string, string | Uint8Array>();
  readonly prefix: string;

  constructor(prefix: string = DEFAULT_PREFIX) {
    this.prefix = asPrefix(prefix);
  }

  write(name: string, content: string | Uint8Array): void {
    this.files.set(this.prefix + name, content);
  }

  /** The text behind a pointer's path, or null. */
  read(pointer: string): string | null {
    const content = this.files.get(this.prefix + nameIn(pointer));
    return content === undefined ? null : Buffer.from(content).toString();
  }
}
