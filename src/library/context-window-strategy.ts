import { check } from "../engine/check.js";
import { causeOf } from "../errors.js";
import { runPasses } from "../passes/plan.js";
import { window, windowOnSummarised } from "../passes/window.js";
import type { ReasoningMode } from "../policy/options.js";
import { type Policy, resolvePolicy } from "../policy/policy.js";
import { checkOptions } from "../policy/schema.js";
import { label } from "../text.js";
import {
  InconsistentToolCallingHistoryError,
  InvalidContextWindowConfigError,
  InvalidTranscriptError,
} from "./errors.js";
import { MessageList } from "./message-list.js";
import { contextOf, formatOption } from "./options.js";

export interface ContextWindowConfig {
  max_messages?: number | null;
  maxMessages?: number | null;
  keepFirst?: number;
  /** With false, system messages count and go like any other. */
  keepSystem?: boolean;
  /** With false, the window may open on something other than a user prompt. */
  startOnPrompt?: boolean;
  reasoning?: Exclude<ReasoningMode, "drop">;
  /** Decides whether signed thinking outlasts the cut. */
  model?: string;
  format?: string;
}

const SWITCHES = ["keepSystem", "startOnPrompt"] as const;
const KEYS = ["max_messages", "maxMessages", "keepFirst", ...SWITCHES, "reasoning", "model", "format"];

/** A mistyped limit would otherwise mean no limit. */
function checkShape(config: ContextWindowConfig): void {
  const refuse = (problem: string): never => {
    throw new InvalidContextWindowConfigError(problem);
  };
  if (typeof config !== "object") refuse("The config must be an object, such as { max_messages: 30 }.");
  for (const key of Object.keys(config)) {
    if (!KEYS.includes(key)) refuse(`${label(key)} is not known. Allowed here: the keys ${KEYS.join(", ")}.`);
  }
  for (const key of SWITCHES) if (typeof (config[key] ?? true) !== "boolean") refuse(`${key} must be true or false.`);
  if (!["auto", "keep"].includes(config.reasoning ?? "auto")) refuse("reasoning must be auto or keep.");
}

function policyFor(config: ContextWindowConfig): Policy {
  checkShape(config);
  const { max_messages, maxMessages, keepFirst, keepSystem, startOnPrompt, reasoning, model } = config;
  try {
    const limits = { max_messages: max_messages ?? undefined, maxMessages: maxMessages ?? undefined, keepFirst };
    const policy = resolvePolicy(
      checkOptions({ window: limits, reasoning, model }, (key) => key.replace("window.", "")),
    );
    return { ...policy, window: { ...policy.window, keepSystem, startOnPrompt } };
  } catch (error) {
    throw new InvalidContextWindowConfigError(causeOf(error));
  }
}

/** Keeps the last N messages, and more where a tool result would lose its call. */
export class ContextWindowStrategy {
  readonly id = "context_window";

  apply<Message>(messages: readonly Message[], config?: ContextWindowConfig | null): Message[] {
    const context = contextOf(policyFor(config ?? {}), null);
    const list = new MessageList(messages, context, { format: formatOption(config?.format) });
    const source = list.transcript.outline;
    const findings = check(source, context);
    const orphans = findings.filter(({ rule }) => rule === "orphan-result");
    if (orphans.length > 0) throw new InconsistentToolCallingHistoryError(orphans);
    const unreadable = findings.filter(({ rule }) => rule === "malformed-message" || rule === "unknown-message");
    if (unreadable.length > 0) throw new InvalidTranscriptError(unreadable);
    return list.edit(runPasses([window, windowOnSummarised], { source, ...context })).messages;
  }
}
