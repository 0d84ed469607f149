import { basename } from "node:path";
import type { Purpose } from "../engine/context.js";
import { type EngineContext, measuringFor } from "../engine/context.js";
import type { Input } from "../io/input.js";
import type { Progress } from "../io/progress.js";
import { FileReader } from "../layouts/file-reader.js";
import { RecordViewer } from "../layouts/record-viewer.js";
import { chatTemplateOf } from "../policy/chat-template.js";
import { tokenCounter } from "../policy/tokenizer.js";
import { formatNamed } from "../reading/formats.js";
import { SpillFinder } from "../store/locate.js";
import { rememberingRecent } from "../transcript/tokens.js";
import type { Job, Settings } from "../writing/job.js";
import type { StartWorkers } from "./blocks.js";

/** What a command is given: one open file, and what to do with it. */
export interface Run {
  job: Job;
  settings: Settings;
  input: Input;
  progress: Progress;
  /** Given where the file may use other threads. */
  startWorkers?: StartWorkers;
}

/** The engine's context for the file at `path`, as long as nothing is to be stored. */
export function contextFor(path: string, { policy, spillDir }: Settings): EngineContext {
  const spills = new SpillFinder(path, spillDir);
  const count = tokenCounter(policy.tokenizer);
  return {
    policy,
    count: policy.tokenizer === "estimate" ? count : rememberingRecent(count),
    template: chatTemplateOf(policy.tokenizer),
    prefix: null,
    spillExists: (pointer) => spills.find(pointer) !== undefined,
  };
}

/** A reader for the file at `path`. */
export function readerFor(
  path: string,
  { from, policy: { messagesAt, groupBy, textCalls, dataset } }: Settings,
  progress: Progress,
  context: EngineContext,
  purpose: Purpose,
): FileReader {
  return new FileReader(
    { format: formatNamed(from), messagesAt, groupBy, textCalls, dataset, fileName: basename(path) },
    (source) => measuringFor(context, new RecordViewer(source.cursor()).view, purpose),
    progress,
  );
}
