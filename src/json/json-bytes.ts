import { memoised } from "../collections.js";
import type { RecordView } from "./change.js";
import { type Member, membersAt, type Span, skipSpace, valueEnd } from "./scan.js";
import type { Path } from "./value.js";

/** Whether the JSON can be parsed as latin1 and still give UTF-8 bytes. A `\u` escape above ASCII rules that out. */
const parsesBytewise = (latin1: string): boolean => !latin1.includes("\\u") || !/\\u(?!00[0-7])/.test(latin1);

/** Up to this many members, a search is quicker than building a map. */
const FEW_MEMBERS = 32;
const byKey = memoised((members: readonly Member[]) => new Map(members.map((member) => [member.key, member])));

/** Of repeated keys the last one counts, as in JSON.parse. */
function memberNamed(members: readonly Member[], key: string): Member | undefined {
  return members.length > FEW_MEMBERS ? byKey(members).get(key) : members.findLast((member) => member.key === key);
}

/** One valid JSON record as bytes. Only the values that are asked for get parsed. */
export class JsonBytes implements RecordView {
  readonly text: string;
  readonly #members = new Map<number, Member[]>();

  constructor(bytes: Buffer) {
    this.text = bytes.toString("latin1");
  }

  membersOf({ start }: Pick<Span, "start">): Member[] {
    let members = this.#members.get(start);
    if (!members) {
      members = membersAt(this.text, start, start === 0 ? this.#endNotingMembers : undefined);
      this.#members.set(start, members);
    }
    return members;
  }

  /**
   * Finds a value's end. For a list of objects, usually the messages, it also caches the members to save a second scan.
   */
  readonly #endNotingMembers = (text: string, start: number): number => {
    const last = text.startsWith("[{", start) ? this.membersOf({ start }).at(-1) : undefined;
    return last ? skipSpace(text, last.end) + 1 : valueEnd(text, start);
  };

  locate(path: Path): Span | undefined {
    let span: Span | undefined = {
      start: skipSpace(this.text, 0),
      end: path.length === 0 ? this.text.trimEnd().length : this.text.length,
    };
    for (const key of path) {
      const members: Member[] = this.membersOf(span);
      span = typeof key === "number" ? members[key] : memberNamed(members, key);
      if (!span) return undefined;
    }
    return span;
  }

  raw(path: Path): string | undefined {
    const span = this.locate(path);
    return span && Buffer.from(this.text.slice(span.start, span.end), "latin1").toString();
  }

  utf8(path: Path): Buffer | undefined {
    const span = this.locate(path);
    const json = span && this.text[span.start] === '"' && this.text.slice(span.start, span.end);
    return json && parsesBytewise(json) ? Buffer.from(JSON.parse(json), "latin1") : undefined;
  }

  get(path: Path): unknown {
    const raw = this.raw(path);
    return raw === undefined ? undefined : JSON.parse(raw);
  }
}
