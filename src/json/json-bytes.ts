import { isAscii, transcode } from "node:buffer";
import type { RecordView } from "./change.js";
import { type Member, membersAt, type Span, skipSpace } from "./scan.js";
import type { Path } from "./value.js";

/** Valid UTF-8 as text. `transcode` is several times as fast as `toString` once a byte is not ASCII. */
export function decode(bytes: Buffer): string {
  return isAscii(bytes) ? bytes.toString("latin1") : transcode(bytes, "utf8", "utf16le").toString("utf16le");
}

/** One valid JSON record as bytes. Only the values that are asked for get parsed. */
export class JsonBytes implements RecordView {
  readonly text: string;
  readonly #members = new Map<number, Member[]>();

  constructor(bytes: Buffer) {
    this.text = bytes.toString("latin1");
  }

  membersOf(container: Span): Member[] {
    let members = this.#members.get(container.start);
    if (!members) {
      members = membersAt(this.text, container.start);
      this.#members.set(container.start, members);
    }
    return members;
  }

  locate(path: Path): Span | undefined {
    let span: Span | undefined = { start: skipSpace(this.text, 0), end: this.text.trimEnd().length };
    for (const key of path) {
      const members: Member[] = this.membersOf(span);
      // Of repeated keys the last one counts, as in JSON.parse.
      span = typeof key === "number" ? members[key] : members.findLast((member) => member.key === key);
      if (!span) return undefined;
    }
    return span;
  }

  raw(path: Path): string | undefined {
    const span = this.locate(path);
    return span && decode(Buffer.from(this.text.slice(span.start, span.end), "latin1"));
  }

  get(path: Path): unknown {
    const raw = this.raw(path);
    return raw === undefined ? undefined : JSON.parse(raw);
  }
}
