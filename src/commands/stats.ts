import { addNumbers, ensure, sumOf } from "../collections.js";
import type { Source } from "../io/source.js";
import type { Conversation } from "../layouts/conversations.js";
import { planCompaction } from "../passes/index.js";
import type { PresetName } from "../policy/options.js";
import { type Policy, resolvePolicy } from "../policy/policy.js";
import { addDetail, mergeDetail } from "../report/detail.js";
import { addSize } from "../report/spread.js";
import { LARGEST_RESULTS } from "../report/total.js";
import type { Detail, Sizes, Stats } from "../report/types.js";
import { Rewrite } from "../rewrite/rewrite.js";
import { partsOf, totalTokens } from "../transcript/outline.js";
import { Splicer } from "../writing/splicer.js";
import { storePlace } from "../writing/target.js";
import type { Outcome, Task } from "../writing/task.js";
import { type Sweep, sweep } from "./sweep.js";
import { type Check, type Checked, checking } from "./validate.js";

const PRESETS = ["balanced", "aggressive"] as const;

function addUnsent({ unsentBytes }: Stats, { outline, session }: Conversation, splicer: Splicer): void {
  for (const row of session ? outline.rows : []) {
    if (row.use !== "sent")
      unsentBytes[row.use === "history" ? "history" : "records"] += splicer.lineEnd(row) - row.start;
    else
      unsentBytes.copies += sumOf(row.copies ?? [], ({ path }) =>
        Buffer.byteLength(splicer.records.view(row).raw(path) ?? ""),
      );
  }
}

function addLargest(stats: Stats, results: Stats["largest"]): void {
  stats.largest = stats.largest
    .concat(results)
    .sort((a, b) => b.tokens - a.tokens)
    .slice(0, LARGEST_RESULTS);
}

const resultsOf = ({ outline }: Conversation): Stats["largest"] =>
  partsOf(outline.messages, "result").map(({ row, tool, tokens, id }) => ({
    line: row.line,
    tool,
    tokens,
    callId: id,
  }));

interface Surveyed {
  checked: Checked;
  stats: Stats;
  detail: Detail | undefined;
}

/** Checks conversations, and tries each preset on them. */
export function surveying(task: Task, source: Source): Sweep<Surveyed> & { draft: Surveyed; check: Check } {
  const { settings, count, progress } = task;
  const presets = PRESETS.map((name) => ({ name, tokensSaved: 0, bytesSaved: 0 }));
  const check = checking(task);
  const sizes: Sizes = new Map();
  const stats: Stats = {
    sizes,
    kinds: check.draft.tally.kinds,
    largest: [],
    unsentBytes: { records: 0, copies: 0, history: 0 },
    presets,
  };
  const detail: Detail | undefined = settings.detail ? { timeline: [], edits: [] } : undefined;
  const splicer = new Splicer(source);
  const policyOf = (preset: PresetName): Policy => resolvePolicy({ preset, provider: settings.policy.provider });
  const policies = { balanced: policyOf("balanced"), aggressive: policyOf("aggressive") };
  const prefixes = new Map<boolean | undefined, string>();

  const visit = async (conversation: Conversation): Promise<void> => {
    const { outline: source, format, records } = conversation;
    check.visit(conversation);
    addUnsent(stats, conversation, splicer);
    addLargest(stats, resultsOf(conversation));
    if (source.messages.length > 0) addSize(sizes, totalTokens(source));
    const prefix = ensure(prefixes, format.isSession, () => storePlace(task, format).prefix);
    for (const preset of presets) {
      const plan = planCompaction({ policy: policies[preset.name], source, count, prefix });
      const { growth } = splicer;
      if (plan.edits.length > 0)
        await splicer.applyAll(new Rewrite(conversation, plan, splicer.records.view), records, progress);
      preset.tokensSaved += totalTokens(source) - totalTokens(plan.outline);
      preset.bytesSaved += growth - splicer.growth;
      if (detail && preset === presets[0]) addDetail(detail, source, plan);
    }
  };
  const merge = (later: Surveyed): boolean => {
    addLargest(stats, later.stats.largest);
    for (const [tokens, conversations] of later.stats.sizes ?? []) addSize(sizes, tokens, conversations);
    for (const [index, preset] of later.stats.presets.entries()) addNumbers(presets[index] ?? {}, preset);
    if (detail && later.detail) mergeDetail(detail, later.detail);
    return check.merge(later.checked);
  };
  return { policy: policies.aggressive, visit, merge, draft: { checked: check.draft, stats, detail }, check };
}

export async function stats(task: Task): Promise<Outcome> {
  const { source } = task.input;
  const [layout, survey] = [task.layoutOf(source), surveying(task, source)];
  await sweep(task, source, layout, survey, surveying);
  return { ...survey.check.outcome(layout), stats: survey.draft.stats, detail: survey.draft.detail };
}
