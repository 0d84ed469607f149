import { check } from "../engine/check.js";
import type { EngineContext } from "../engine/context.js";
import { CtxwinError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import { fixWarnings } from "../library/compact.js";
import { InvalidTranscriptError } from "../library/errors.js";
import { MessageList } from "../library/message-list.js";
import { type CompactReport, joinedBytes, jsonBytes } from "../library/report.js";
import { detectFormat, formatOfRecord, isPlainMessage } from "../reading/detect.js";
import { Tally } from "../report/tally.js";
import { isError } from "../rules/check.js";
import { loneSurrogate } from "../rules/defects.js";
import { RecentConversations } from "./conversations.js";
import { type CompactorOptions, loopSettings } from "./options.js";
import { requestEnds } from "./requests.js";
import { snapshot } from "./snapshot.js";
import { splitReplies } from "./split-replies.js";
import { type Cut, nextStep, requestAt, type Step, type StepSettings } from "./step.js";

/** `before` is the whole history and `after` the request. `passes` and `tools` add up all edits so far. */
export interface StepReport extends CompactReport {
  cut: Cut;
}

export interface Compactor {
  /** Gives the messages to send for a whole history. One compactor can serve many conversations, also at once. */
  compact<Message>(history: readonly Message[]): Promise<{ messages: Message[]; report: StepReport }>;
}

/**
 * A compactor for an agent's loop. It replays the history request by request, and cuts where that pays. So its output
 * depends only on the history and the options, and what it remembers only saves it most of the replay.
 */
export function createCompactor(options: CompactorOptions = {}): Compactor {
  const { context, format, backend, prices } = loopSettings(options);
  const recent = new RecentConversations();

  async function compact<Message>(given: readonly Message[]): Promise<{ messages: Message[]; report: StepReport }> {
    if (!Array.isArray(given)) throw new CtxwinError("messages must be an array.");
    // The caller may change its array while spills are being written.
    const messages: Message[] = [...given];
    const detected = detectFormat(messages, { format, textCalls: context.policy.textCalls });
    const settings: StepSettings = { context, reading: { format, detected, backend }, prices };
    const formatKey = `${detected.name} ${detected.textCalls}`;
    const { pieces, join } = splitReplies(messages, detected);
    const { known, shared } = recent.closestTo(pieces, formatKey);
    const history = (known?.history.slice(0, shared) ?? []).concat(pieces.slice(shared).map(snapshot));

    const { last, spills } = await replay(history, known?.last, shared, detected, settings);
    const request = requestAt(last);
    const onlyGrew = known && last.previous === known.last && !last.cut.happened;
    const bytes = onlyGrew ? joinedBytes(known.bytes, jsonBytes(last.messages)) : jsonBytes(request);
    recent.remember({ history, formatKey, last, bytes }, known, shared);
    refuseErrors(pieces === messages ? history : messages, last, settings);
    const output = join(forCaller(request, history, pieces)) as Message[];
    const report = reportOf(last, bytes, spills, context);
    if (pieces !== messages) [report.before.bytes, report.after.bytes] = [jsonBytes(messages), jsonBytes(output)];
    return { messages: output, report };
  }

  return { compact };
}

/** Replays the history, starting from the newest known step that lies within the first `shared` messages. */
async function replay(
  history: readonly unknown[],
  known: Step | undefined,
  shared: number,
  format: Format,
  settings: StepSettings,
): Promise<{ last: Step; spills: string[] }> {
  let last = known;
  while (last && last.end > shared) last = last.previous;
  let ends = requestEnds(history, last?.end ?? 0, format);
  // Messages that were added without a reply between them belong to the same step.
  if (last && ends[0] !== last.end) last = last.previous;
  else if (last) ends = ends.slice(1);

  const spills: string[] = [];
  const opening = plainOpening(history, last?.end ?? 0, settings);
  for (const end of ends) {
    const settingsThen = opening && end <= opening.length ? opening.settings : settings;
    last = await nextStep(last, history.slice(last?.end ?? 0, end), settingsThen);
    spills.push(...last.spills);
  }
  return { last: last as Step, spills };
}

/**
 * The messages before the first that shows the format, if they reach past `from`. Requests within them were cut in no
 * particular format. They are replayed in that way, since a note in another shape would break the cache.
 */
function plainOpening(
  history: readonly unknown[],
  from: number,
  settings: StepSettings,
): { length: number; settings: StepSettings } | undefined {
  const { context, reading } = settings;
  const length = history.findIndex((message) => !isPlainMessage(message) || formatOfRecord(message));
  if (reading.format || length <= from) return undefined;
  const detected = detectFormat(history.slice(0, length), { textCalls: context.policy.textCalls });
  return { length, settings: { ...settings, reading: { ...reading, detected } } };
}

/** The steps up to which the history is known to have no error. */
const checked = new WeakSet<Step>();

function refuseErrors(history: readonly unknown[], last: Step, { context, reading }: StepSettings): void {
  let step: Step | undefined = last;
  while (step && !step.needsCheck && !checked.has(step)) step = step.previous;
  if (step && !checked.has(step)) {
    const { outline } = new MessageList(history, context, { ...reading, backend: undefined }).transcript;
    const errors = check(outline, context).filter((finding) => isError(finding) && finding.rule !== loneSurrogate.name);
    if (errors.length > 0) throw new InvalidTranscriptError(errors);
  }
  if (last.errors.length > 0) throw new InvalidTranscriptError(last.errors);
  // The last step is not marked, since a call that it ends on becomes an error once the conversation moves on.
  if (last.previous) checked.add(last.previous);
}

/** The caller's own objects where nothing was edited, and otherwise copies that it is free to change. */
function forCaller<Message>(
  request: readonly unknown[],
  history: readonly unknown[],
  own: readonly Message[],
): Message[] {
  const positions = new Map<unknown, number>();
  for (const [index, message] of history.entries()) positions.set(message, index);
  return request.map((message) => own[positions.get(message) ?? -1] ?? (snapshot(message) as Message));
}

function reportOf(last: Step, bytes: number, spills: readonly string[], { prefix }: EngineContext): StepReport {
  const tally = new Tally();
  tally.merge(last.counts);
  return {
    ...tally.figures(),
    after: { bytes, tokens: last.tokens, messages: tally.after.messages },
    notes: [],
    warnings: fixWarnings(tally.fixes),
    spills: [...new Set(spills)].map((name) => prefix + name),
    cut: { ...last.cut },
  };
}
