import { CtxwinError } from "../errors.js";
import { detectFormat } from "../formats/detect.js";
import { FORMAT_NAMES, formatNamed } from "../formats/index.js";
import { OutlineBuilder, type Transcript } from "../formats/outline-builder.js";
import type { RecordView } from "../json/change.js";
import { objectView, patch } from "../json/patch.js";
import { asObject, ROOT } from "../json/value.js";
import type { PassContext } from "../passes/pass.js";
import type { Plan } from "../passes/plan.js";
import type { Policy } from "../policy/policy.js";
import type { Spiller } from "../rewrite/part-changes.js";
import { Rewrite } from "../rewrite/rewrite.js";
import { type Finding, findProblems, toFindings } from "../rules/check.js";
import { label } from "../text.js";
import { firstPart, isPrompt, type Row } from "../transcript/outline.js";
import { type CountTokens, tokenCounter } from "../transcript/tokens.js";

/** An array of messages, read as the command line reads the lines of a file. */
export class MessageList<Message> {
  readonly transcript: Transcript;
  readonly count: CountTokens;

  constructor(
    readonly messages: readonly Message[],
    readonly policy: Policy,
    options: { format?: string; names?: boolean },
  ) {
    if (!Array.isArray(messages)) throw new CtxwinError("messages must be an array.");
    const format = formatNamed(options.format);
    if (options.format !== undefined && !format) {
      throw new CtxwinError(
        `format cannot be "${label(String(options.format))}". Allowed: one of ${FORMAT_NAMES.join(", ")}.`,
      );
    }
    this.count = tokenCounter(policy.tokenizer);
    const meter = { count: this.count, names: options.names ?? false };
    const builder = new OutlineBuilder(format ?? detectFormat(messages), { meter, format });
    for (const [index, message] of messages.entries()) {
      builder.add({ line: index + 1, start: index, end: index + 1, at: ROOT, use: "need", hasCopy: false }, message);
    }
    this.transcript = builder.finish();
  }

  readonly view = (row: Row): RecordView => objectView(this.messages[row.start]);

  /** A backend may be remote, so pointers are not followed. */
  findings(budget?: number): Finding[] {
    return toFindings(
      findProblems(this.transcript.outline, this.policy.rules, { count: this.count, budget, spillExists: () => true }),
    );
  }

  passContext(prefix: string | null): PassContext {
    const { policy, count, view } = this;
    return {
      policy,
      source: this.transcript.outline,
      count,
      prefix,
      view,
      repoint: (pointer) => pointer,
      forking: false,
    };
  }

  /** Where the messages are class instances, a note is one of the prompts' class. */
  #revive(json: string): unknown {
    const prompt = this.transcript.outline.messages.find(isPrompt);
    const Class = asObject(prompt && this.messages[firstPart(prompt).row.start]).constructor;
    const fields: unknown = JSON.parse(json);
    return Class && Class.name !== "Object" ? Reflect.construct(Class, [fields]) : fields;
  }

  /** A new array. Messages that the plan leaves alone are the same objects. */
  apply(plan: Plan, spill: Spiller = (text) => text): Message[] {
    if (plan.edits.length === 0) return [...this.messages];
    const rewrite = new Rewrite(this.transcript, plan, this.view);
    return this.transcript.outline.rows.flatMap((row) => {
      const { before, changes, after } = rewrite.outcome(row, spill);
      const revive = (json: string): unknown => this.#revive(json);
      return [
        ...before.map(revive),
        ...(changes === "drop" ? [] : [patch(this.messages[row.start], changes)]),
        ...after.map(revive),
      ];
    }) as Message[];
  }
}
