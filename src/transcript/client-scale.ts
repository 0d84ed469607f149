import { memoised, sumOf } from "../collections.js";
import { type Message, type Outline, partsOf, tokensOf, totalTokens } from "./outline.js";
import type { Part } from "./parts.js";
import type { Row } from "./rows.js";

// Relates our token count to the one that an agent's client shows. The client uses its model's tokenizer, and also
// counts what the file lacks: the system prompt, the tools, and reasoning that is stored only as a signature. A session
// records the client's count at each reply, so these differences can be measured.

/** Fewer steps, or less text in them, give a scale that is mostly noise. */
const MIN_STEPS = 3;
const MIN_TOKENS = 1000;
/** Real tokenizers stay within these ratios to ours. Recorded counts outside them must measure something else. */
const SCALES = { least: 0.5, most: 4 };
/** A larger overhead means that the count was recorded before another tool shortened the conversation. */
export const MAX_OVERHEAD = 150_000;

/** The client's figure is `overhead + scale × tokens`, where `tokens` is our count plus `hidden`. */
export interface ClientScale {
  scale: number;
  overhead: number;
  /** The tokens that a reasoning part has beyond its stored text. */
  hidden: ReadonlyMap<Part, number>;
  /** The reply that has the newest figure. That figure leaves out all that follows it. */
  newest: Row;
}

/** The messages between two replies that have a recorded count, including the later reply. */
interface Step {
  row: Row;
  /** How much the client's count, and ours, grew in this step. */
  theirs: number;
  ours: number;
  reasoning: Part | undefined;
  /** Something that the client had counted is no longer there. */
  isCut: boolean;
}

const showsCut = ({ note, pinned, parts }: Message): boolean =>
  note !== undefined || pinned === true || parts.some((part) => "stub" in part && part.stub !== undefined);

function stepsOf({ messages, fixedTokens }: Outline): Step[] {
  const steps: Step[] = [];
  let [pending, recorded] = [[] as Message[], 0];
  messages.forEach((message, index) => {
    pending.push(message);
    // One reply may be stored as several messages.
    if (message.role !== "assistant" || messages[index + 1]?.role === "assistant") return;
    const parts = pending.flatMap((each) => each.parts);
    const row = parts.findLast((part) => part.row.usage && part.kind !== "result")?.row;
    if (!row?.usage) return;
    steps.push({
      row,
      theirs: row.usage - recorded,
      ours: sumOf(parts, ({ tokens }) => tokens) + (steps.length === 0 ? fixedTokens : 0),
      reasoning: parts.find(({ kind }) => kind === "reasoning"),
      isCut: row.usage <= recorded || pending.some(showsCut),
    });
    [pending, recorded] = [[], row.usage];
  });
  return steps;
}

function scaleIn(steps: readonly Step[]): number | undefined {
  const ours = sumOf(steps, (step) => step.ours);
  return steps.length < MIN_STEPS || ours < MIN_TOKENS ? undefined : sumOf(steps, (step) => step.theirs) / ours;
}

/** Undefined where the session has too few usable figures. */
export const clientScaleOf: (outline: Outline) => ClientScale | undefined = memoised((outline) => {
  const [first, ...later] = outline.recordedUsage > 0 ? stepsOf(outline) : [];
  // A cut spoils only the step that it is in, so the other steps can still be measured.
  const whole = later.filter(({ isCut }) => !isCut);
  // Where too few are left, the growth from the first figure to the newest serves, since a cut lowers the newest.
  const overall = scaleIn(whole) ?? (first?.isCut ? undefined : scaleIn(later));
  if (!first || overall === undefined) return undefined;
  // Hidden reasoning can only raise the ratio, so steps without reasoning show the ratio of the tokenizers alone.
  const measured = Math.min(overall, scaleIn(whole.filter(({ reasoning }) => !reasoning)) ?? overall);

  const hidden = new Map<Part, number>();
  for (const { reasoning, theirs, ours } of whole) if (reasoning) hidden.set(reasoning, theirs / measured - ours);
  const tokens = first.ours + sumOf(later, ({ ours }) => ours) + sumOf(hidden.values(), (each) => each);
  // Where the client has cleared old results by itself, only the first reply still shows the overhead.
  const isStale = first.isCut || later.some(({ row }) => (row.usage ?? 0) < first.theirs);
  const atFirstReply = isStale ? 0 : first.theirs - measured * first.ours;
  const overhead = Math.max(0, atFirstReply, outline.recordedUsage - measured * tokens);
  const scale = (outline.recordedUsage - overhead) / tokens;
  const isPlausible = scale >= SCALES.least && scale <= SCALES.most && overhead <= MAX_OVERHEAD;
  return isPlausible ? { scale, overhead, hidden, newest: (later.at(-1) as Step).row } : undefined;
});

/** Our count of a conversation, with the hidden reasoning that it still has. */
export function tokensWithHidden(outline: Outline, client: ClientScale | undefined): number {
  const reasoning = client ? partsOf(outline.messages, "reasoning") : [];
  return totalTokens(outline) + Math.round(sumOf(reasoning, (part) => client?.hidden.get(part) ?? 0));
}

/** The figure that the client will show once it has sent this conversation. */
export const inClientTokens = (outline: Outline, client: ClientScale): number =>
  Math.ceil(client.overhead + client.scale * tokensWithHidden(outline, client));

/** The figure that the client would have recorded at its newest reply, had the conversation been this one. */
export function usageOf(edited: Outline, client: ClientScale): number {
  const isLater = (part: Part): boolean =>
    part.row.order > client.newest.order || (part.row === client.newest && part.kind === "result");
  const later = sumOf(edited.messages, ({ parts }) =>
    sumOf(parts, (part) => (isLater(part) ? tokensOf(edited, part) : 0)),
  );
  return Math.floor(client.overhead + client.scale * (tokensWithHidden(edited, client) - later));
}
