import { sumOf } from "../collections.js";
import { causeOf } from "../errors.js";
import type { RecordView } from "../json/change.js";
import { patch, plain } from "../json/patch.js";
import { asArray, asObject, type JsonObject, type Path, pathStartsWith, ROOT, valueAt } from "../json/value.js";
import type { Plan } from "../passes/plan.js";
import type { ChatTemplate } from "../policy/chat-template.js";
import { formatNamed } from "../reading/formats.js";
import type { Transcript } from "../reading/outline-builder.js";
import { Rewrite } from "../rewrite/rewrite.js";
import { label } from "../text.js";
import type { Defect } from "../transcript/defects.js";
import { type Outline, partsOf, totalTokens } from "../transcript/outline.js";
import { contentPath, type ResultPart } from "../transcript/parts.js";
import { pathTo, type Row } from "../transcript/rows.js";
import type { CountTokens } from "../transcript/tokens.js";
import { chatInputsOf, withEachEnding } from "./chat-messages.js";
import type { EngineContext } from "./context.js";

// Counts a conversation as a trainer does: rendered by the model's chat template.

type View = (row: Row) => RecordView;

/** Gives a plan's outline with the size that the edited conversation really has. */
export type Recount = (plan: Plan) => Outline;

const MESSAGE_CHARS = 200;

/** The conversation's messages as they are stored, after the changes of `rewrite` if there is one. */
function storedMessages({ rows }: Outline, view: View, rewrite?: Rewrite): unknown[] {
  const [first] = rows;
  if (!first?.item)
    return rows.flatMap((row) => {
      if (row.use !== "sent") return [];
      const { before = [], changes = [], after = [] } = rewrite?.outcome(row) ?? {};
      const own = changes === "drop" ? [] : [patch(view(row).get(ROOT), changes)];
      return [...before.map(plain), ...own, ...after.map(plain)].map((record) => valueAt(record, row.inner ?? ROOT));
    });

  const { changes = [] } = rewrite?.outcome({ ...first, item: undefined, inner: undefined }) ?? {};
  const lists = new Map(rows.map(({ item, inner = ROOT }) => [item?.list as Path, inner]));
  return [...lists].flatMap(([list, inner]) => {
    const own = changes === "drop" ? [] : changes.filter(({ path }) => pathStartsWith(path, list));
    const members = asArray(patch(view(first).get(list), own, list.length));
    return members.flatMap((member) => valueAt(member, inner) ?? []);
  });
}

/** The object that holds the messages, and with them the tools. */
function holderOf({ rows: [first] }: Outline, view: View): JsonObject {
  return first?.item?.list.length ? asObject(view(first).get(first.item.list.slice(0, -1))) : {};
}

/** A template writes only a placeholder for an image, which then counts as it does without a template. */
function mediaTokens({ messages, replaced }: Outline, view: View, count: CountTokens): number {
  const textIn = (result: ResultPart): string =>
    result.locator.payload(view(result.row).get([...pathTo(result.row), ...contentPath(result)])).text;
  const showing = partsOf(messages, "result").filter((result) => result.images > 0 && !replaced.has(result));
  return (
    sumOf(partsOf(messages, "media"), ({ tokens }) => tokens) +
    sumOf(showing, (result) => Math.max(0, result.tokens - count(textIn(result))))
  );
}

/**
 * The tokens of the longest rendering, since trainers differ in what they pass. Gives the error if every input fails.
 */
function renderedSize(
  inputs: readonly JsonObject[],
  template: ChatTemplate,
  count: CountTokens,
): { tokens: number } | { error: string } {
  const [texts, errors] = [new Set<string>(), [] as string[]];
  for (const input of inputs) {
    try {
      texts.add(template.render(input));
    } catch (error) {
      errors.push(causeOf(error));
    }
  }
  return texts.size > 0 ? { tokens: Math.max(...[...texts].map(count)) } : { error: errors[0] ?? "" };
}

/**
 * Adds the template's markup to the transcript's fixed tokens, so that its size is that of the rendered text. `request`
 * holds the tools for a list of messages that lies in no record.
 */
export function rendered<Read extends Transcript>(
  transcript: Read,
  view: View,
  { template, count }: EngineContext,
  request?: JsonObject,
): Read & { recount?: Recount } {
  const { outline: source } = transcript;
  const [row] = source.rows;
  // An agent adds its own system prompt and tools to a session, which the file does not hold.
  if (!template || transcript.format.isSession || !row || source.messages.length === 0) return transcript;
  // To a template, calls that are written as text are text.
  const format = formatNamed(transcript.format.name) ?? transcript.format;
  const holder = request ?? holderOf(source, view);
  const variables = { add_generation_prompt: false, ...asObject(holder.chat_template_kwargs) };

  const sized = (outline: Outline, rewrite?: Rewrite): Outline => {
    const inputs = withEachEnding(format, storedMessages(source, view, rewrite), holder)
      .flatMap((messages) => chatInputsOf(format, messages, holder))
      .map((input) => ({ ...variables, ...input }));
    const size = renderedSize(inputs, template, count);
    if ("tokens" in size) {
      const framing = size.tokens + mediaTokens(outline, view, count) - totalTokens(outline);
      return { ...outline, fixedTokens: outline.fixedTokens + framing };
    }
    const message = `the chat template fails on the ${rewrite ? "edited " : ""}conversation: ${label(size.error, MESSAGE_CHARS)}`;
    const defect: Defect = { kind: "chat-template", row: { ...row, item: undefined }, message };
    return { ...outline, defects: [...outline.defects, defect] };
  };

  const outline = sized(source);
  if (outline.defects !== source.defects) return { ...transcript, outline };
  const recount: Recount = (plan) =>
    plan.edits.length === 0 ? plan.outline : sized(plan.outline, new Rewrite(transcript, plan, view));
  return { ...transcript, outline, recount };
}
