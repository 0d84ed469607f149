import { type EngineContext, measuringFor } from "../engine/context.js";
import { type Recount, rendered } from "../engine/rendering.js";
import type { Editable } from "../engine/repair.js";
import { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import type { Change, RecordView } from "../json/change.js";
import { objectView, patch, plain } from "../json/patch.js";
import { changedSource, newSource, sourceTextOf, sourceView } from "../json/source-text.js";
import { requestFacts } from "../layouts/container.js";
import type { Plan } from "../passes/plan.js";
import { detectFormat } from "../reading/detect.js";
import { formatNamed } from "../reading/formats.js";
import { OutlineBuilder, type Transcript } from "../reading/outline-builder.js";
import { Rewrite } from "../rewrite/rewrite.js";
import type { Spiller } from "../rewrite/spills.js";
import type { Row } from "../transcript/rows.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import type { Backend } from "./backends.js";

export interface ListOptions {
  format?: Format;
  /** The format of a longer history, of which this list is a part. */
  detected?: Format;
  /**
   * Pass this, even as null, to plan edits that move content. Without it the list is read only for checks, which is
   * quicker.
   */
  backend?: Backend | null;
  tools?: readonly unknown[];
}

/** A new array. Messages that the plan leaves alone are the same objects. */
interface Edited<Message> {
  messages: Message[];
  /** Where each stood in the caller's array. An added message has the position of the one that it was put beside. */
  lines: number[];
}

/** An array of messages, read as the command line reads the lines of a file. The caller's array is never changed. */
export class MessageList<Message> implements Editable<Transcript> {
  /** The present version. */
  messages: readonly Message[];
  transcript: Transcript;
  /** The names of the spills that have been stored. */
  readonly spills = new Set<string>();
  #lines: readonly number[] = [];

  constructor(
    messages: readonly Message[],
    readonly context: EngineContext,
    readonly options: ListOptions,
  ) {
    if (!Array.isArray(messages)) throw new CtxwinError("messages must be an array.");
    this.messages = messages;
    this.transcript = this.#read(options.format);
  }

  get conversations(): Transcript[] {
    return [this.transcript];
  }

  #read(format: Format | undefined): Transcript {
    const { messages, context } = this;
    const measuring = measuringFor(context, viewOf(messages), this.options.backend === undefined ? "check" : "plan");
    const detected = this.options.detected ?? detectFormat(messages, { format, textCalls: context.policy.textCalls });
    const builder = new OutlineBuilder(detected, { measuring, format });
    for (const [index, message] of messages.entries())
      builder.add({ line: index + 1, start: index, end: index + 1, order: index, use: "state" }, message);
    const { tools } = this.options;
    return builder.finish(tools && requestFacts({ lists: [], holder: { tools } }));
  }

  /** The present version, counted with the model's chat template if there is one. */
  rendered(): Transcript & { recount?: Recount } {
    return rendered(this.transcript, viewOf(this.messages), this.context, { tools: this.options.tools });
  }

  originalLine(line: number): number {
    return this.#lines[line - 1] ?? line;
  }

  async apply(plans: ReadonlyMap<Transcript, Plan>): Promise<boolean> {
    ({ messages: this.messages, lines: this.#lines } = await this.editAndStore(plans.get(this.transcript) as Plan));
    // The format is not detected again, since a fix may have taken away the only sign of it.
    this.transcript = this.#read(formatNamed(this.transcript.format.name));
    return true;
  }

  /** The messages with a plan's edits. The list itself stays as it is. */
  edit(plan: Plan, spill?: Spiller): Edited<Message> {
    const { messages, transcript } = this;
    const rewrite = plan.edits.length > 0 ? new Rewrite(transcript, plan, viewOf(messages), spill) : undefined;
    const { instances } = transcript.format;
    const revive = (value: unknown): unknown =>
      sourceTextOf(messages[0]) ? newSource(value) : (instances?.create(plain(value), messages) ?? plain(value));
    const changed = (message: unknown, changes: readonly Change[]): unknown => {
      const text = sourceTextOf(message);
      if (text) return changedSource(text, changes);
      const copy = patch(message, changes);
      return instances?.edited(copy) ?? copy;
    };
    const edited: Edited<unknown> = { messages: [], lines: [] };
    for (const row of transcript.outline.rows) {
      const { before = [], changes = [], after = [] } = rewrite?.outcome(row) ?? {};
      const message = messages[row.start];
      const own = changes === "drop" ? [] : [changes.length > 0 ? changed(message, changes) : message];
      for (const each of [...before.map(revive), ...own, ...after.map(revive)]) {
        edited.messages.push(each);
        edited.lines.push(this.originalLine(row.line));
      }
    }
    return edited as Edited<Message>;
  }

  /** Like `edit`, and writes what the plan moves to the backend. */
  async editAndStore(plan: Plan): Promise<Edited<Message>> {
    const contents = new Map<string, string | Uint8Array>();
    const renamed = new Map<string, string>();
    const spill: Spiller = (name, content) => {
      contents.set(name, content);
      return renamed.get(name) ?? name;
    };
    const edited = this.edit(plan, spill);
    for (const [name, content] of contents) {
      // A returned string counts as a new name only if it looks like one. Backends often return a reply such as "OK".
      const reply = await this.options.backend?.write(name, content);
      if (typeof reply === "string" && reply !== name && SPILL_NAME.test(reply)) renamed.set(name, reply);
      this.spills.add(renamed.get(name) ?? name);
    }
    return renamed.size > 0 ? this.edit(plan, spill) : edited;
  }
}

function viewOf(messages: readonly unknown[]): (row: Row) => RecordView {
  return ({ start }) => {
    const text = sourceTextOf(messages[start]);
    return text ? sourceView(text) : objectView(messages[start]);
  };
}
