import { CtxwinError } from "../errors.js";
import type { RecordView } from "../json/change.js";
import { objectView, patch, plain } from "../json/patch.js";
import { planningFor } from "../passes/index.js";
import type { PassContext } from "../passes/pass.js";
import type { Plan } from "../passes/plan.js";
import type { Policy } from "../policy/policy.js";
import { InvalidOptionsError } from "../policy/schema.js";
import { tokenCounter } from "../policy/tokenizer.js";
import { detectFormat } from "../reading/detect.js";
import { FORMAT_NAMES, formatNamed } from "../reading/formats.js";
import { OutlineBuilder, type Transcript } from "../reading/outline-builder.js";
import { Rewrite } from "../rewrite/rewrite.js";
import type { Spiller } from "../rewrite/spills.js";
import { type Finding, findProblems, type RuledProblem, toFindings } from "../rules/check.js";
import type { RuleContext } from "../rules/rule.js";
import { toolMatcher } from "../tables/tools.js";
import { label } from "../text.js";
import type { Row } from "../transcript/outline.js";
import { SPILL_NAME } from "../transcript/spill-names.js";
import type { CountTokens } from "../transcript/tokens.js";
import type { Backend } from "./backends.js";
import { asInstanceAmong, withFreshKwargs } from "./langchain-instances.js";

interface Reading {
  format?: string;
  plans?: boolean;
  /** Where each message stood in the caller's array, if the list is an edited one. */
  lines?: number[];
}

/** A new array. Messages that the plan leaves alone are the same objects. */
interface Applied<Message> {
  messages: Message[];
  /** An added message has the position of the one that it was put beside. */
  lines: number[];
}

/** An array of messages, read as the command line reads the lines of a file. */
export class MessageList<Message> {
  readonly transcript: Transcript;
  readonly count: CountTokens;

  constructor(
    readonly messages: readonly Message[],
    readonly policy: Policy,
    readonly options: Reading,
  ) {
    if (!Array.isArray(messages)) throw new CtxwinError("messages must be an array.");
    const format = formatNamed(options.format);
    if (options.format !== undefined && !format) {
      throw new InvalidOptionsError(
        `format cannot be "${label(String(options.format))}". Allowed: one of ${FORMAT_NAMES.join(", ")}.`,
      );
    }
    this.count = tokenCounter(policy.tokenizer);
    const measuring = { count: this.count, planning: options.plans ? planningFor(policy, this.view) : undefined };
    const builder = new OutlineBuilder(detectFormat(messages, { format, textCalls: policy.textCalls }), {
      measuring,
      format,
    });
    for (const [index, message] of messages.entries()) {
      builder.add({ line: index + 1, start: index, end: index + 1, order: index, use: "state" }, message);
    }
    this.transcript = builder.finish();
  }

  readonly view = (row: Row): RecordView => objectView(this.messages[row.start]);

  /** A backend may be remote, so pointers are not followed. */
  problems({ budget, pointTo }: Partial<Pick<RuleContext, "budget" | "pointTo">>): RuledProblem[] {
    const { rules, provider } = this.policy;
    return findProblems(this.transcript.outline, rules, {
      budget,
      pointTo,
      count: this.count,
      provider,
      spillExists: () => true,
      isTerminal: toolMatcher(this.policy.terminalTools ?? []),
    });
  }

  findings(budget?: number): Finding[] {
    return toFindings(this.problems({ budget }));
  }

  originalLine(line: number): number {
    return this.options.lines?.[line - 1] ?? line;
  }

  /** The edited messages, read anew. A fix may have taken away the only sign of their format. */
  next({ messages, lines }: Applied<Message>): MessageList<Message> {
    return new MessageList(messages, this.policy, { ...this.options, format: this.transcript.format.name, lines });
  }

  passContext(prefix: string | null): PassContext {
    return { policy: this.policy, source: this.transcript.outline, count: this.count, prefix };
  }

  apply(plan: Plan, spill?: Spiller): Applied<Message> {
    const { rows } = this.transcript.outline;
    if (plan.edits.length === 0)
      return { messages: [...this.messages], lines: this.messages.map((_, index) => this.originalLine(index + 1)) };
    const rewrite = new Rewrite(this.transcript, plan, this.view, spill);
    const revive = (value: unknown): unknown => asInstanceAmong(this.messages, plain(value));
    const groups = rows.map((row) => {
      const { before, changes, after } = rewrite.outcome(row);
      const message = this.messages[row.start];
      const own = changes === "drop" ? [] : [changes.length > 0 ? withFreshKwargs(patch(message, changes)) : message];
      return { line: this.originalLine(row.line), members: [...before.map(revive), ...own, ...after.map(revive)] };
    });
    return {
      messages: groups.flatMap(({ members }) => members) as Message[],
      lines: groups.flatMap(({ line, members }) => members.map(() => line)),
    };
  }

  /** Applies the plan and stores its spills. `names` are those that the pointers end in. */
  async applyAndStore(plan: Plan, backend: Backend | null): Promise<Applied<Message> & { names: string[] }> {
    const contents = new Map<string, string | Uint8Array>();
    const renamed = new Map<string, string>();
    const spill: Spiller = (name, content) => {
      contents.set(name, content);
      return renamed.get(name) ?? name;
    };
    const applied = this.apply(plan, spill);
    for (const [name, content] of contents) {
      // A backend often passes on its client's reply, such as "OK".
      const reply = await backend?.write(name, content);
      if (typeof reply === "string" && reply !== name && SPILL_NAME.test(reply)) renamed.set(name, reply);
    }
    return {
      ...(renamed.size > 0 ? this.apply(plan, spill) : applied),
      names: [...contents.keys()].map((name) => renamed.get(name) ?? name),
    };
  }
}
