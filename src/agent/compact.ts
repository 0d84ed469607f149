import { type Plan, planCompaction } from "../passes/plan.js";
import type { PolicyOptions } from "../policy/options.js";
import { resolvePolicy } from "../policy/policy.js";
import { checkOptions } from "../policy/schema.js";
import { adviceFor, unmatchedToolWarnings } from "../report/advice.js";
import { Tally } from "../report/tally.js";
import type { Summary } from "../report/types.js";
import { budgetFinding, type Finding, isError } from "../rules/check.js";
import { type Backend, DEFAULT_PREFIX, FilesystemBackend } from "./backends.js";
import { InvalidTranscriptError } from "./errors.js";
import { MessageList } from "./message-list.js";

export interface CompactOptions extends PolicyOptions {
  /** A format's name, where it should not be detected. */
  format?: string;
  /** The filesystem store unless given. With null, moved content is discarded. */
  backend?: Backend | null;
}

export interface CompactReport extends Summary {
  /** The pointers to what this call stored. */
  spills: string[];
}

export interface Compacted<Message> {
  messages: Message[];
  report: CompactReport;
}

/** Stores the plan's spills, then applies it. The pointers must be known first, and a backend may be async. */
export async function storeAndApply<Message>(
  list: MessageList<Message>,
  plan: Plan,
  backend: Backend | null,
  prefix: string,
): Promise<{ messages: Message[]; spills: string[] }> {
  const contents = new Map<string, string | Uint8Array>();
  const planned = list.apply(plan, (text, plannedName, content, name = plannedName) => {
    contents.set(name, content);
    return text.replace(plannedName, name);
  });
  const pointers = new Map<string, string>();
  for (const [name, content] of contents) {
    const given = await backend?.write(name, content);
    pointers.set(
      name,
      typeof given === "string" && given !== (backend?.prefix ?? DEFAULT_PREFIX) + name ? given : prefix + name,
    );
  }
  const asPlanned = [...pointers].every(([name, pointer]) => pointer === prefix + name);
  const messages = asPlanned
    ? planned
    : list.apply(plan, (text, plannedName, _, name = plannedName) =>
        text.replace(prefix + plannedName, () => pointers.get(name) ?? ""),
      );
  return { messages, spills: [...pointers.values()] };
}

const jsonBytes = (messages: readonly unknown[]): number =>
  Buffer.byteLength(
    JSON.stringify(messages, (_, value) =>
      value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value,
    ),
  );

/** Applies a policy to a conversation. The input is not changed, and no undo record is written. */
export async function compact<Message>(
  messages: readonly Message[],
  options: CompactOptions = {},
): Promise<Compacted<Message>> {
  const { format, backend: given, ...rest } = options;
  const checked = checkOptions(rest);
  const policy = resolvePolicy(checked);
  const backend = given === undefined ? new FilesystemBackend(checked.spillDir, checked) : given;
  const prefix = checked.pointerPrefix ?? backend?.prefix ?? DEFAULT_PREFIX;

  const list = new MessageList(messages, policy, { format, names: true });
  const { outline } = list.transcript;
  const findings = list.findings();
  if (findings.some(isError)) throw new InvalidTranscriptError(findings.filter(isError));
  const plan = planCompaction(list.passContext(backend ? prefix : null));
  const overBudget = budgetFinding(outline, plan.outline, policy);
  if (overBudget) throw new InvalidTranscriptError([overBudget]);
  const result = await storeAndApply(list, plan, backend, prefix);

  const tally = new Tally();
  tally.addInput(list.transcript);
  tally.addOutput(outline, plan);
  tally.before.bytes = jsonBytes(messages);
  tally.after.bytes = plan.edits.length > 0 ? jsonBytes(result.messages) : tally.before.bytes;
  const figures = tally.figures();
  const { notes, warnings } = adviceFor(tally, policy);
  warnings.push(...unmatchedToolWarnings(policy, figures.tools));
  return { messages: result.messages, report: { ...figures, findings, notes, warnings, spills: result.spills } };
}

/** Every finding, in message order. A `budget` turns on the `over-budget` rule. */
export function validate(messages: readonly unknown[], options: CompactOptions = {}): Finding[] {
  const { format, backend: _, ...rest } = options;
  const policy = resolvePolicy(checkOptions(rest));
  return new MessageList(messages, policy, { format }).findings(policy.budget);
}
