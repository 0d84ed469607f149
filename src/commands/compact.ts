import { resolve } from "node:path";
import { agentFor } from "../agents/index.js";
import { compact } from "../engine/compact.js";
import type { EngineContext } from "../engine/context.js";
import { rendered } from "../engine/rendering.js";
import { repair } from "../engine/repair.js";
import { CtxwinError, NotATranscriptError } from "../errors.js";
import type { Format } from "../formats/shared/format.js";
import type { Progress } from "../io/progress.js";
import type { Source } from "../io/source.js";
import { asObject, ROOT } from "../json/value.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import type { Plan } from "../passes/plan.js";
import { adviceFor, reasoningNotes } from "../report/advice.js";
import { datasetNotes } from "../report/dataset-notes.js";
import { type Counts, Tally } from "../report/tally.js";
import { SpillFinder } from "../store/locate.js";
import { hasRecord } from "../store/undo-index.js";
import { EarlierSpills } from "../writing/earlier-spills.js";
import type { Job, Outcome, Settings } from "../writing/job.js";
import { forkLabels, keptTitle, withLabels } from "../writing/labels.js";
import { plannedPath, recordsNear, storePlace } from "../writing/places.js";
import { type RecordEdits, RecordWriter } from "../writing/record-writer.js";
import { Revision } from "../writing/revision.js";
import { RunOutput } from "../writing/run-output.js";
import type { Fork, Writer } from "../writing/writer.js";
import { layoutOf, settingsForFile } from "./dataset.js";
import { processRecords, type RecordProcessor } from "./process-records.js";
import { contextFor, type Run, readerFor } from "./run.js";

/** A run of `compact`, or of `repair`, which is the same with repairs on and no pass. */
export async function compactFile(run: Run): Promise<Outcome> {
  const { job, input, progress } = run;
  const { source } = input;
  const reader = readerFor(job.path, run.settings, progress, contextFor(job.path, run.settings), "check");
  const layout = await layoutOf(source, reader);
  const settings = settingsForFile(run.settings, source, layout);
  refuseMisuse(job, settings, source, layout);

  const output = new RunOutput(job, settings, input, layout.format);
  try {
    const tally = new Tally(settings.detail);
    const processor = compactor(job, settings, progress, layout.format);
    for await (const counts of processRecords(processor, layout, { ...run, settings }, output)) tally.merge(counts);
    tally.before.bytes = source.size;
    if (tally.refused > 0) return refusalOf(tally, layout, settings);

    const written = await output.commit(progress);
    tally.after.bytes = output.bytes;
    return outcomeOf(tally, layout, settings, written);
  } catch (error) {
    await output.abort();
    throw error;
  } finally {
    output.close();
  }
}

/** The part of the run that threads share: it takes one group of records after another through the engine. */
export function compactor(job: Job, settings: Settings, progress: Progress, format?: Format): RecordProcessor<Counts> {
  const prefix = settings.discard ? null : storePlace(job, settings, format).prefix;
  const earlierSpills = new EarlierSpills(
    new SpillFinder(job.path, settings.spillDir),
    plannedPath(job, settings),
    prefix,
  );
  const context: EngineContext = { ...contextFor(job.path, settings), prefix, repoint: earlierSpills.repoint };

  async function compactGroup(revision: Revision, writer: Writer, tally: Tally): Promise<void> {
    const parents = await inheritHistory(revision, job.path);
    if (parents)
      tally.notes.push(`The output includes the history that this fork inherits from ${parents.join(", ")}.`);
    const repaired = settings.repair ? await repair(revision, context) : undefined;

    const plans = new Map<Conversation, Plan>();
    const conversations = revision.conversations.map((each) => rendered(each, revision.records.viewer.view, context));
    const fork = writer.admit(conversations[0]);
    const own = contextOfGroup(context, conversations, fork);
    for (const conversation of conversations) {
      const compaction = compact(conversation.outline, own, conversation.recount);
      for (const finding of compaction.findings)
        tally.findings.push({ ...finding, line: revision.originalLine(finding.line) });
      if (compaction.kind === "refused") continue;
      plans.set(conversation, compaction.plan);
      if (compaction.keptFor !== undefined) tally.addKeptWhole(compaction.keptFor);
    }

    const { length } = conversations;
    // Setting a line aside is no saving, so it counts neither before nor after.
    if (plans.size < length && settings.rejects !== undefined) return writer.reject(revision.group.range, length);
    for (const conversation of conversations) tally.addInput(conversation);
    if (repaired) tally.addRepair(repaired);
    tally.refused += length - plans.size;
    if (tally.refused > 0) return;

    const edits = [...plans].flatMap(([conversation, plan]) => {
      tally.addOutput(conversation.outline, plan);
      earlierSpills.keep(plan.outline, writer);
      return editsFor(conversation, plan, revision, job, fork) ?? [];
    });
    await revision.finish(edits, tally.bytesCounter(plans.values()));
  }

  return {
    reader: readerFor(job.path, settings, progress, context, "plan"),
    async process(groups, source, writer) {
      const [records, tally] = [new RecordWriter(source, progress), new Tally(settings.detail)];
      for await (const group of groups) {
        const revision = new Revision(group, records, writer);
        await compactGroup(revision, writer, tally).finally(() => revision.close());
      }
      return tally;
    },
  };
}

/** A document or a log shows only once it has been read that it holds many conversations. */
function contextOfGroup(context: EngineContext, conversations: readonly Conversation[], fork?: Fork): EngineContext {
  if (fork) return { ...context, forking: true };
  const isDataset = context.policy.dataset === undefined && conversations.length > 1;
  return isDataset ? { ...context, policy: { ...context.policy, dataset: true } } : context;
}

function refuseMisuse(job: Job, settings: Settings, source: Source, layout: Layout): void {
  if (settings.rejects !== undefined && layout.name !== "conversations")
    throw new CtxwinError("--rejects needs a file with a conversation on each line. Leave the flag out.");
  // Skip forks that ctxwin wrote, or each run over this folder would fork them again.
  const forksSession = layout.format?.isSession && job.destination.kind === "fork";
  if (forksSession && job.found && hasRecord(source, recordsNear(job.path, settings)))
    throw new NotATranscriptError("ctxwin wrote this session. Name it to compact it again.");
}

/** Makes a session that goes on from other files stand alone. Gives their paths, if there are any. */
async function inheritHistory(revision: Revision, path: string): Promise<string[] | undefined> {
  const [first] = revision.conversations;
  const header = first?.session?.partial ? first.records[0] : undefined;
  const fields = header && asObject(revision.records.viewer.view(header).get(ROOT));
  const inheritance = first && fields && agentFor(first.format)?.inheritance?.(path, fields);
  if (!inheritance) return undefined;
  await revision.inherit(header, inheritance);
  return inheritance.ranges.map((range) => range.path);
}

/** The plan's edits, and for a session the id and title that it gets with them. Undefined where nothing changes. */
function editsFor(
  conversation: Conversation,
  plan: Plan,
  revision: Revision,
  job: Job,
  fork?: Fork,
): RecordEdits | undefined {
  const { records, writer } = revision;
  if (plan.edits.length === 0 && !(fork && (fork.always || revision.isEdited))) return undefined;
  const edits = records.editsFor(conversation, plan, writer.spill, fork?.id);
  const id = fork?.id ?? conversation.session?.id;
  if (id === undefined) return edits;
  const labels = fork
    ? forkLabels(conversation, records.source, resolve(job.path), id)
    : job.destination.kind === "in-place" && keptTitle(conversation, records.source, plan);
  return labels ? withLabels(edits, conversation.format, records.source, id, labels) : edits;
}

function refusalOf(tally: Tally, layout: Layout, settings: Settings): Outcome {
  const figures = tally.figures();
  return {
    ...figures,
    status: "invalid",
    layout: layout.name,
    conversations: tally.conversations,
    after: figures.before,
    passes: [],
    notes: datasetNotes(tally, settings.policy),
    tools: figures.tools.map((tool) => ({ ...tool, tokensSaved: 0 })),
    fixes: settings.repair ? [] : undefined,
  };
}

function outcomeOf(tally: Tally, layout: Layout, settings: Settings, written: Outcome): Outcome {
  const advice =
    settings.command === "compact" ? adviceFor(tally, settings.policy) : { notes: reasoningNotes(tally), warnings: [] };
  const rejected = written.rejected?.conversations ?? 0;
  const allRejected = rejected > 0 && tally.conversations === 0;
  return {
    ...tally.figures(),
    ...written,
    layout: layout.name,
    conversations: tally.conversations + rejected,
    notes: [...(written.notes ?? []), ...tally.notes, ...advice.notes, ...datasetNotes(tally, settings.policy)],
    warnings: [
      ...advice.warnings,
      ...(written.warnings ?? []),
      ...(allRejected ? ["Every conversation was rejected, so the output holds none."] : []),
    ],
    fixes: settings.repair ? tally.fixes : undefined,
    detail: tally.detail,
    changes: tally.changes,
  };
}
