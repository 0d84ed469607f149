import { runsAnyPass } from "../passes/index.js";
import { DEFAULT_KEEP_LAST, type Policy } from "../policy/policy.js";
import { toolMatcher } from "../tables/tools.js";
import { label, plural } from "../text.js";
import { budgetText, hasBudget } from "../transcript/size-limits.js";
import type { Tally } from "./tally.js";
import type { Summary, ToolSaving } from "./types.js";

const LITTLE = 0.1;

function whyLittle(tally: Tally, policy: Policy): string {
  const { before, after, kinds, results, stubs, conversations } = tally;
  const share = (tokens: number): number => Math.round((100 * tokens) / Math.max(1, before.tokens));
  const { keepLast, minChars, tools } = policy.prune;
  if (!runsAnyPass(policy))
    return `The settings ask for no cuts${policy.preset ? "" : ", and with --in-place --discard no preset applies by default"}. Try --preset balanced.`;
  if (tally.triggerSize < (policy.trigger ?? 0))
    return `The conversation is below the --trigger of ${policy.trigger} tokens, where cutting starts.`;
  if (hasBudget(policy))
    return `${after.tokens < before.tokens ? "That is all it takes to fit" : "The conversation already fits"} the budget of ${budgetText(policy)}.`;
  if (after.tokens > before.tokens) return "The old tool results are shorter than the placeholders that replace them.";
  if ((policy.slim || policy.slimHistory) && keepLast === undefined)
    return "--slim only removes what a session file holds but the model is not sent. Try adding --preset balanced.";
  const windowing = `${policy.window.maxMessages === undefined ? "" : "a lower "}--max-messages or --budget`;
  const cutsDeep = policy.pruneInputs && policy.reasoning === "drop";
  const deeper = cutsDeep ? (policy.fold ? "--budget" : "--fold or --budget") : "--preset aggressive";
  if (results === 0) return `There are no tool results. Try ${windowing}.`;
  if (stubs > 0) return `An earlier run already cut ${stubs} of the ${plural(results, "tool result")}. Try ${deeper}.`;
  if (policy.step > 1 && results / conversations > (keepLast ?? 0))
    return `With --step ${policy.step}, more is cut only once every ${policy.step} turns. Try a lower --step.`;
  if (share(kinds["tool results"]) < 25) {
    const remedy = kinds["tool inputs"] > kinds["tool results"] && !policy.pruneInputs ? "--prune-inputs" : windowing;
    return `Tool results are only ${share(kinds["tool results"])}% of the context. Try ${remedy}.`;
  }
  if (keepLast === undefined && policy.fold)
    return `The newest ${DEFAULT_KEEP_LAST} tool results are kept, and --fold finds few calls to remove before them. Try a lower --keep-last.`;
  if (keepLast === undefined)
    return `${tools.length > 0 ? "The settings cut old results only for the tools that they name" : "The settings do not cut tool results for being old"}. Try adding --preset balanced.`;
  if (results / conversations <= keepLast)
    return `The settings keep the newest ${plural(keepLast, "tool result")}, and there are ${conversations > 1 ? "on average " : ""}no more than that. Try a lower --keep-last, or a lower --evict-over to move out large results.`;
  return `Most older tool results are ${minChars > 0 ? `under ${minChars} characters` : "short"}, or of a kind that is always kept. Try a lower --keep-last, or ${deeper}.`;
}

export function reasoningNotes({ invalidatedReasoning: count, reasoningOfUnknownModel }: Tally): string[] {
  const removed = `The output leaves out ${plural(count, "signed thinking block")}`;
  if (count === 0) return [];
  if (reasoningOfUnknownModel === 0)
    return [`${removed}, which this model rejects once an earlier message has changed.`];
  return [
    `${removed}, which newer Claude models reject once an earlier message has changed. The model is not known; name it with --model.`,
  ];
}

/** What the figures alone do not say about a compaction. */
export function adviceFor(tally: Tally, policy: Policy): Pick<Summary, "notes" | "warnings"> {
  const notes: string[] = [];
  const saved = tally.before.tokens - tally.after.tokens;
  if (tally.conversations > 0 && saved <= tally.before.tokens * LITTLE) {
    notes.push(`This saves ${saved > 0 ? "few" : "no"} tokens. ${whyLittle(tally, policy)}`);
  }
  notes.push(...reasoningNotes(tally));
  const isClientBudget = policy.budget !== undefined && policy.inClientTokens;
  if (tally.unscaled > 0 && (saved > 0 || isClientBudget))
    notes.push(
      `The session has too few usage records to show how its client counts, so the new context size is ctxwin's own estimate${isClientBudget ? ", and the budget counts the conversation alone" : ""}.`,
    );
  const warnings = tally.reachedOpenTurn
    ? [
        "The output leaves out thinking from a turn that is still calling tools. With a manual thinking budget, Claude 4 and earlier need it: name the model with --model, or add --reasoning keep.",
      ]
    : [];
  if (tally.movedInstructions > 0)
    warnings.push(
      `Nothing else is left to cut, so fitting the budget takes out ${tally.movedInstructions} of the loaded skills, rule files and protected files. The agent has to read ${tally.movedInstructions > 1 ? "them" : "it"} again; a larger --budget avoids that.`,
    );
  const { budget, trigger } = policy;
  if (budget !== undefined && tally.after.tokens > budget * tally.conversations)
    warnings.push(
      `The result is over the budget of ${budget} tokens, because nothing is cut below the --trigger of ${trigger} tokens.`,
    );
  return { notes, warnings };
}

export function unmatchedToolWarnings(policy: Policy, tools: readonly ToolSaving[]): string[] {
  const names = tools.map(({ name }) => name);
  const seen = names.length > 0 ? `The tools here are ${label(names.join(", "), 160)}.` : "No tool is called here.";
  return [...new Set(policy.namedTools)]
    .filter((pattern) => !names.some(toolMatcher([pattern])))
    .map((pattern) => `No tool matches "${label(pattern)}". ${seen}`);
}

/** Puts first what the report has to say of how the file was read. */
export function withReadingRemarks<Report extends Summary>(report: Report): Report {
  const { messagesAt, textCalls, mixedBy } = report;
  const notes = [
    messagesAt && `The messages were found at ${label(messagesAt)}.`,
    textCalls && `Tool calls are read from the text (${textCalls}). --text-calls off stops that.`,
    mixedBy && `The lines differ in "${label(mixedBy)}", so each value was read as a conversation of its own.`,
    report.bareResults &&
      "Nothing marks the messages after the calls as tool results, so they are kept as a person's words. If no person interrupts in this file, add --text-calls bare.",
  ].flatMap((note) => note || []);
  return { ...report, notes: [...notes, ...report.notes] };
}
