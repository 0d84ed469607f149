import { check } from "../engine/check.js";
import type { EngineContext } from "../engine/context.js";
import { rendered } from "../engine/rendering.js";
import type { Progress } from "../io/progress.js";
import type { Conversation } from "../layouts/conversations.js";
import type { Layout } from "../layouts/layout.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import type { Policy } from "../policy/policy.js";
import { datasetNotes } from "../report/dataset-notes.js";
import { type Counts, Tally } from "../report/tally.js";
import { isError } from "../rules/check.js";
import type { Job, Outcome, Settings } from "../writing/job.js";
import { processRecords, type RecordProcessor } from "./process-records.js";
import { contextFor, type Run, readerFor } from "./run.js";

const PARTIAL_NOTE = "This fork holds only the end of its conversation. The figures leave out its parent's part.";

/** Reads and checks a file without writing. */
export async function validateFile(run: Run): Promise<Outcome> {
  const { job, settings, progress } = run;
  const { source } = run.input;
  const processor = validator(job, settings, progress);
  const [layout, tally] = [processor.reader.layoutOf(source), new Tally()];
  for await (const counts of processRecords(processor, layout, run)) tally.merge(counts);
  return checkedOutcome(tally, layout, source.size, settings.policy);
}

export function validator({ path }: Job, settings: Settings, progress: Progress): RecordProcessor<Counts> {
  const context = contextFor(path, settings);
  return {
    reader: readerFor(path, settings, progress, context, "check"),
    async process(groups, source) {
      const [tally, { view }] = [new Tally(), new RecordViewer(source.cursor())];
      for await (const { conversations } of groups)
        for (const conversation of conversations)
          addChecked(tally, rendered(conversation, view, context), context, settings.policy.budget);
      return tally;
    },
  };
}

export function addChecked(tally: Tally, conversation: Conversation, context: EngineContext, budget?: number): void {
  tally.addInput(conversation);
  for (const finding of check(conversation.outline, context, budget)) tally.findings.push(finding);
  if (conversation.session?.partial) tally.notes.push(PARTIAL_NOTE);
}

export function checkedOutcome(tally: Tally, layout: Layout, bytes: number, policy: Policy): Outcome {
  const { findings, conversations } = tally;
  const notes = [...tally.notes, ...datasetNotes(tally, policy)];
  const size = { ...tally.before, bytes };
  const status = findings.some(isError) ? "invalid" : "ok";
  return { ...tally.figures(), status, before: size, after: size, notes, layout: layout.name, conversations };
}
