import { ensure, sumOf } from "../collections.js";
import { DEFAULT_KEEP_LAST } from "../policy/policy.js";
import { label } from "../text.js";
import { imageFilesOf, roundsText } from "../transcript/contents.js";
import type { Proposal, Reason } from "../transcript/edits.js";
import { lastPart, type Message, type Outline, tokensOf } from "../transcript/outline.js";
import type { CallPart, Part } from "../transcript/parts.js";
import type { ViewOf } from "../transcript/rows.js";
import { spillName } from "../transcript/spill-names.js";
import { foldNote, isOwnText } from "../transcript/stubs.js";
import type { Pass, PassContext } from "./pass.js";
import { needsAllReasoning } from "./reasoning.js";
import { noteOnRound, removePairs } from "./remove-results.js";
import { foldable, type Stale, staleResults } from "./stale.js";

// Replaces each run of old calls and results with one note. The prose between them stays where it is.

/** Keeps a note short enough to read, and its file to page through. */
const RUN_CALLS = 20;
const TARGETS_PER_TOOL = 8;
const TARGET_CHARS = 48;
const PATH_SEGMENTS = 2;

export interface Fold {
  run: Stale[];
  note: Proposal;
  tokensSaved: number;
}

/** Whether a run of calls must end here: at a user's message, or at the note of an earlier fold. */
const endsRun = ({ role, note, parts }: Message): boolean =>
  role !== "assistant" &&
  role !== "system" &&
  role !== "context" &&
  parts.some((part) => part.kind !== "result" && (note === undefined || ("stub" in part && part.stub !== undefined)));

function runsOf({ messages }: Outline, old: readonly Stale[]): Stale[][] {
  const runs: Stale[][] = [];
  for (const item of old) {
    const run = runs.at(-1) ?? [];
    const between = messages.slice(run.at(-1)?.position ?? item.position, item.position);
    const isNewRound = between.some(({ role }) => role === "assistant");
    if (run.length === 0 || (isNewRound && (run.length >= RUN_CALLS || between.some(endsRun)))) runs.push([item]);
    else run.push(item);
  }
  return runs;
}

/** Shortens a call's target. Paths keep their ends, since their starts are mostly alike. */
function shortTarget(target: string): string {
  const words = target.trim().split(/\s+/);
  const ends = words.map((word) => (word.startsWith("/") ? pathEnd(word) : word));
  return label(ends.join(" "), words.length === 1 ? 2 * TARGET_CHARS : TARGET_CHARS);
}

function pathEnd(path: string): string {
  const segments = path.split("/");
  return segments.length > PATH_SEGMENTS + 1 ? `…/${segments.slice(-PATH_SEGMENTS).join("/")}` : path;
}

/** Says that a call failed or left a job running, so that the model does not assume that it succeeded. */
function outcomeText({ result }: CallPart): string {
  const { failure, job } = result?.outcome ?? {};
  return (failure ? " (failed)" : "") + (job ? ` (${job})` : "");
}

function usesOf(calls: readonly CallPart[]): string {
  const byTool = new Map<string, Map<string, boolean>>();
  for (const call of calls) {
    const { tool, target } = call;
    const outcome = outcomeText(call);
    const shown = target && !isOwnText(target) ? shortTarget(target) : outcome && "one call";
    const targets = ensure(byTool, tool, () => new Map<string, boolean>());
    if (shown) targets.set(shown + outcome, outcome !== "");
  }
  // Failures and jobs are listed however long the list gets.
  const listed = [...byTool].filter(([, targets], index) => index < RUN_CALLS || [...targets.values()].includes(true));
  const uses = listed.map(([tool, targets]) => {
    const shown = [...targets].flatMap(([text, matters], index) => (matters || index < TARGETS_PER_TOOL ? text : []));
    const more = targets.size > shown.length ? ` and ${targets.size - shown.length} more` : "";
    return label(tool) + (shown.length > 0 ? ` on ${shown.join(", ")}${more}` : "");
  });
  return uses.join("; ");
}

function foldOf(run: Stale[], outline: Outline, context: PassContext): Fold {
  const calls = run.map(({ result }) => result.call as CallPart);
  const stores = context.prefix !== null;
  const file = stores ? spillName(roundsText(calls, calls[0]?.reread as ViewOf), "txt") : "";
  const text = foldNote(calls.length, file, context, usesOf(calls));
  const insert = noteOnRound(outline, (run.at(-1) as Stale).position, text, context.count);
  const files = [file, ...run.flatMap(({ result }) => imageFilesOf(result))];
  const parts: Part[] = [...calls, ...run.map(({ result }) => result)];
  return {
    run,
    note: { ...insert, reason: { kind: "fold-note" }, spill: stores ? { kind: "rounds", calls, files } : undefined },
    tokensSaved: sumOf(parts, (part) => tokensOf(outline, part)) - lastPart(insert.message).tokens,
  };
}

/** The folds, oldest first. `known` caches them by their last result, since a budget tries the same runs many times. */
export function foldsOf(
  outline: Outline,
  stale: readonly Stale[],
  context: PassContext,
  known = new Map<Stale, Fold>(),
): Fold[] {
  const runs = runsOf(outline, foldable(outline, stale));
  return runs.map((run) => {
    const last = run.at(-1) as Stale;
    if (known.get(last)?.run.length !== run.length) known.set(last, foldOf(run, outline, context));
    return known.get(last) as Fold;
  });
}

/** The reasoning that was kept only because it must be sent with its calls, where those calls are now removed. */
function noLongerReplayed({ messages }: Outline, removed: ReadonlySet<Part>): Part[] {
  return messages.flatMap(({ parts }) => {
    const calls = parts.filter(({ kind }) => kind === "call");
    if (calls.length === 0 || !calls.every((call) => removed.has(call))) return [];
    return parts.filter((part) => part.kind === "reasoning" && part.binding === "replayed" && !removed.has(part));
  });
}

export function foldEdits(
  outline: Outline,
  folds: readonly Fold[],
  { policy, source }: PassContext,
  reason: Reason,
): Proposal[] {
  if (folds.length === 0) return [];
  const removals = removePairs(
    outline,
    folds.flatMap(({ run }) => run.map(({ result }) => ({ result, reason }))),
  );
  const removed = new Set(removals.flatMap((edit) => (edit.op === "remove" ? edit.parts : [])));
  const thoughts =
    policy.reasoning === "drop" && !needsAllReasoning(source, policy) ? noLongerReplayed(outline, removed) : [];
  return [
    ...removals,
    ...thoughts.map((part): Proposal => ({ op: "remove", parts: [part], reason: { kind: "leftover" } })),
    ...folds.map(({ note }) => note),
  ];
}

export const fold: Pass = {
  name: "fold",
  isOn: (policy) => policy.fold === true,
  describe: () => "fold",
  run(outline, context) {
    const { policy } = context;
    const folds = foldsOf(outline, staleResults(outline, policy, policy.prune.keepLast ?? DEFAULT_KEEP_LAST), context);
    // With `step`, fold even a run that saves nothing. Left in place, it would count toward the next step too.
    const taken = folds.filter(({ tokensSaved }) => tokensSaved > 0 || policy.step > 1);
    return foldEdits(outline, taken, context, { kind: "folded" });
  },
};
