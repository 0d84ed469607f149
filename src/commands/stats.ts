import { addNumbers, ensure, sumOf } from "../collections.js";
import { NO_BILL, replayBill } from "../engine/bill-replay.js";
import { rendered } from "../engine/rendering.js";
import type { Progress } from "../io/progress.js";
import type { Conversation } from "../layouts/conversations.js";
import { planCompaction } from "../passes/index.js";
import type { PresetName } from "../policy/options.js";
import { type Policy, resolvePolicy } from "../policy/policy.js";
import { addDetail } from "../report/detail.js";
import { addSize } from "../report/spread.js";
import { type Counts, Tally } from "../report/tally.js";
import { LARGEST_RESULTS } from "../report/total.js";
import type { Sizes, Stats } from "../report/types.js";
import { partsOf, totalTokens } from "../transcript/outline.js";
import type { Job, Outcome, Settings } from "../writing/job.js";
import { storePlace } from "../writing/places.js";
import { lineEnd, RecordWriter } from "../writing/record-writer.js";
import { processRecords, type RecordProcessor } from "./process-records.js";
import { contextFor, type Run, readerFor } from "./run.js";
import { addChecked, checkedOutcome } from "./validate.js";

const PRESETS = ["balanced", "aggressive"] as const;

/** What `stats` gathers beyond the figures of `validate`. */
type Gathered = Omit<Stats, "kinds"> & { sizes: Sizes };

const nothingGathered = (): Gathered => ({
  sizes: new Map(),
  largest: [],
  unsentBytes: { records: 0, copies: 0, history: 0 },
  presets: PRESETS.map((name) => ({ name, tokensSaved: 0, bytesSaved: 0, ...NO_BILL })),
});

export async function statsOfFile(run: Run): Promise<Outcome> {
  const { job, settings, progress } = run;
  const { source } = run.input;
  const processor = statsGatherer(job, settings, progress);
  const [layout, tally, total] = [processor.reader.layoutOf(source), new Tally(settings.detail), nothingGathered()];
  for await (const { counts, stats } of processRecords(processor, layout, run)) {
    tally.merge(counts);
    addLargest(total, stats.largest);
    addNumbers(total.unsentBytes, stats.unsentBytes);
    for (const [tokens, conversations] of stats.sizes) addSize(total.sizes, tokens, conversations);
    for (const [index, preset] of stats.presets.entries()) addNumbers(total.presets[index] ?? {}, preset);
  }
  return {
    ...checkedOutcome(tally, layout, source.size, settings.policy),
    stats: { kinds: tally.kinds, ...total },
    detail: tally.detail,
  };
}

/** Checks conversations, and tries each preset on them. */
export function statsGatherer(
  job: Job,
  settings: Settings,
  progress: Progress,
): RecordProcessor<{ counts: Counts; stats: Gathered }> {
  const context = contextFor(job.path, settings);
  const policyOf = (preset: PresetName): Policy =>
    resolvePolicy({ preset, provider: settings.policy.provider, model: settings.policy.model });
  const policies = PRESETS.map(policyOf);
  const prefixes = new Map<boolean | undefined, string>();

  async function tryPresets(
    conversation: Conversation,
    records: RecordWriter,
    stats: Gathered,
    tally: Tally,
  ): Promise<void> {
    const { outline: source, format } = conversation;
    const prefix = ensure(prefixes, format.isSession, () => storePlace(job, settings, format).prefix);
    for (const [index, preset] of stats.presets.entries()) {
      const planning = { policy: policies[index] as Policy, source, count: context.count, prefix };
      const plan = planCompaction(planning);
      addNumbers(preset, replayBill(plan, planning, format.isSession));
      preset.tokensSaved += totalTokens(source) - totalTokens(plan.outline);
      if (tally.detail && index === 0) addDetail(tally.detail, source, plan);
      await records.write(
        plan.edits.length > 0 ? [records.editsFor(conversation, plan)] : [],
        (start, end, content) => {
          preset.bytesSaved += end - start - Buffer.byteLength(content);
        },
      );
    }
  }

  return {
    // Read as for the aggressive preset, whose outline has all the facts that the other needs too.
    reader: readerFor(job.path, settings, progress, { ...context, policy: policyOf("aggressive") }, "plan"),
    async process(groups, source) {
      const [records, tally, stats] = [
        new RecordWriter(source, progress),
        new Tally(settings.detail),
        nothingGathered(),
      ];
      for await (const { conversations } of groups) {
        for (const read of conversations) {
          const conversation = rendered(read, records.viewer.view, context);
          addChecked(tally, conversation, context);
          addSizes(stats, conversation, records);
          await tryPresets(conversation, records, stats, tally);
        }
      }
      return { counts: tally, stats };
    },
  };
}

function addSizes(stats: Gathered, { outline, session }: Conversation, { source, viewer }: RecordWriter): void {
  if (outline.messages.length > 0) addSize(stats.sizes, totalTokens(outline));
  const results = partsOf(outline.messages, "result");
  addLargest(
    stats,
    results.map(({ row, tool, tokens, id }) => ({ line: row.line, tool, tokens, callId: id })),
  );
  const { unsentBytes } = stats;
  for (const row of session ? outline.rows : []) {
    if (row.use !== "sent")
      unsentBytes[row.use === "history" ? "history" : "records"] += lineEnd(row, source) - row.start;
    else
      unsentBytes.copies += sumOf(row.copies ?? [], ({ path }) => Buffer.byteLength(viewer.view(row).raw(path) ?? ""));
  }
}

function addLargest(stats: Gathered, results: Stats["largest"]): void {
  stats.largest = stats.largest
    .concat(results)
    .sort((a, b) => b.tokens - a.tokens)
    .slice(0, LARGEST_RESULTS);
}
