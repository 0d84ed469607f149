import { check } from "../engine/check.js";
import type { EngineContext } from "../engine/context.js";
import type { Progress } from "../io/progress.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import { type Counts, Tally } from "../report/tally.js";
import { isError } from "../rules/check.js";
import type { Job, Outcome, Settings } from "../writing/job.js";
import { processRecords, type RecordProcessor } from "./process-records.js";
import { contextFor, type Run, readerFor } from "./run.js";

const PARTIAL_NOTE = "This fork holds only the end of its conversation. The figures leave out its parent's part.";

/** Reads and checks a file without writing. */
export async function validateFile({
  job,
  settings,
  input: { source },
  progress,
  startWorkers,
}: Run): Promise<Outcome> {
  const processor = validator(job, settings, progress);
  const [layout, tally] = [processor.reader.layoutOf(source), new Tally()];
  for await (const counts of processRecords(processor, source, layout, { startWorkers, progress })) tally.merge(counts);
  return checkedOutcome(tally, layout, source.size);
}

export function validator({ path }: Job, settings: Settings, progress: Progress): RecordProcessor<Counts> {
  const context = contextFor(path, settings);
  return {
    reader: readerFor(path, settings, progress, context, "check"),
    async process(groups) {
      const tally = new Tally();
      for await (const { conversations } of groups)
        for (const conversation of conversations) addChecked(tally, conversation, context, settings.policy.budget);
      return tally;
    },
  };
}

export function addChecked(tally: Tally, conversation: Conversation, context: EngineContext, budget?: number): void {
  tally.addInput(conversation);
  for (const finding of check(conversation.outline, context, budget)) tally.findings.push(finding);
  if (conversation.session?.partial) tally.notes.push(PARTIAL_NOTE);
}

export function checkedOutcome(tally: Tally, layout: Layout, bytes: number): Outcome {
  const { findings, notes, conversations } = tally;
  const size = { ...tally.before, bytes };
  const status = findings.some(isError) ? "invalid" : "ok";
  return { ...tally.figures(), status, before: size, after: size, notes, layout: layout.name, conversations };
}
