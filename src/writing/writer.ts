import type { Span } from "../json/scan.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Spiller } from "../rewrite/spills.js";

/** Puts `content` in place of the bytes from `start` to `end`. Calls must come in the order of the bytes. */
export type Splice = (start: number, end: number, content: string | Uint8Array) => void;

/** The new session that a conversation is to become. */
export interface Fork {
  id: string;
  /** Set where the fork is wanted even if nothing is edited. */
  always: boolean;
}

/** Takes what a run makes of its records. `RunOutput` writes that to disk, and `RecordedWrites` keeps it for later. */
export interface Writer {
  /** Call before planning. Checks that the conversation may be written, and gives its fork if it is to become one. */
  admit(conversation: Conversation | undefined): Fork | undefined;
  spill: Spiller;
  /** Notes that the output points at an earlier spill, which keeps `clean` from removing that. */
  useSpill(name: string): void;
  splice: Splice;
  /** Moves a dataset's line to the rejects, as it is in the input. */
  reject(line: Span, conversations: number): void;
  /** Passes on the output for all that has arrived of a pipe. */
  flush?(): Promise<void>;
}

export type Write =
  | { op: "spill"; name: string; content: string | Uint8Array }
  | { op: "use-spill"; name: string }
  | { op: "splice"; start: number; end: number; content: string | Uint8Array }
  | { op: "reject"; line: Span; conversations: number };

/** The writer of a worker thread. Only the main thread touches the output, so it replays these writes in file order. */
export class RecordedWrites implements Writer {
  readonly writes: Write[] = [];

  admit(conversation: Conversation | undefined): undefined {
    if (conversation?.session)
      throw new Error("a session decides the output's name, which only the main thread can do");
  }

  readonly spill: Spiller = (name, content) => {
    this.writes.push({ op: "spill", name, content });
    return name;
  };

  useSpill(name: string): void {
    this.writes.push({ op: "use-spill", name });
  }

  readonly splice: Splice = (start, end, content) => {
    // Bytes are copied, since the caller reuses its buffer.
    this.writes.push({
      op: "splice",
      start,
      end,
      content: typeof content === "string" ? content : Uint8Array.from(content),
    });
  };

  reject({ start, end }: Span, conversations: number): void {
    this.writes.push({ op: "reject", line: { start, end }, conversations });
  }
}

/**
 * Replays a worker's writes. Gives false, with the output untouched, if a spill had to be renamed, since the recorded
 * pointer would then be wrong.
 */
export function replay(writes: readonly Write[], writer: Writer): boolean {
  writer.admit(undefined);
  if (writes.some((write) => write.op === "spill" && writer.spill(write.name, write.content) !== write.name))
    return false;
  for (const write of writes) {
    if (write.op === "use-spill") writer.useSpill(write.name);
    else if (write.op === "splice") writer.splice(write.start, write.end, write.content);
    else if (write.op === "reject") writer.reject(write.line, write.conversations);
  }
  return true;
}
