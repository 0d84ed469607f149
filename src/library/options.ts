import type { EngineContext } from "../engine/context.js";
import type { Format } from "../formats/shared/format.js";
import { isObject } from "../json/value.js";
import { chatTemplateOf } from "../policy/chat-template.js";
import type { CheckedOptions, PolicyOptions } from "../policy/options.js";
import type { Policy } from "../policy/policy.js";
import { checkOptions, InvalidOptionsError } from "../policy/schema.js";
import { tokenCounter } from "../policy/tokenizer.js";
import { FORMAT_NAMES, formatNamed } from "../reading/formats.js";
import { label } from "../text.js";
import { type Backend, DEFAULT_PREFIX, FilesystemBackend } from "./backends.js";

/** The config keys that mean nothing for a list of messages, each with what to do instead. */
const FILE_OPTIONS = {
  messagesAt: "Pass the list of messages itself.",
  groupBy: "Pass each conversation's messages in a call of their own.",
  maxWarnings: "Count the warnings among the findings.",
} as const;

export interface CompactOptions extends Omit<PolicyOptions, keyof typeof FILE_OPTIONS> {
  /** A format's name, where it should not be detected. */
  format?: string;
  /** The filesystem store unless given. With null, moved content is discarded. */
  backend?: Backend | null;
  /** The definitions of the tools that go with the messages. They count toward a budget. */
  tools?: readonly unknown[];
}

interface LibrarySettings {
  options: CheckedOptions;
  format: Format | undefined;
  backend: Backend | null;
  tools: readonly unknown[] | undefined;
  /** What pointers begin with, or null where nothing is stored. */
  prefix: string | null;
}

export function formatOption(name: string | undefined): Format | undefined {
  const format = formatNamed(name);
  if (name === undefined || format) return format;
  throw new InvalidOptionsError(
    `format cannot be "${label(String(name))}". Allowed: one of ${FORMAT_NAMES.join(", ")}.`,
  );
}

function backendOption(given: Backend | null | undefined, options: CheckedOptions): Backend | null {
  if (given != null && typeof given.write !== "function")
    throw new InvalidOptionsError("backend must be null or have a write(name, content) method.");
  if (given !== undefined && options.spillDir !== undefined)
    throw new InvalidOptionsError("spillDir has no effect beside backend. Give only one of them.");
  // The library keeps no undo record, so content that is not spilled is discarded.
  if (options.spills === false) return null;
  return given === undefined ? new FilesystemBackend(options.spillDir, options) : given;
}

/** Checks what a caller passed. An option that could only be ignored is refused. */
export function settingsFrom(given: CompactOptions): LibrarySettings {
  if (!isObject(given as unknown))
    throw new InvalidOptionsError('the options must be an object, such as { budget: "50k" }.');
  const { format, backend: named, tools, ...rest } = given;
  if (tools !== undefined && !Array.isArray(tools))
    throw new InvalidOptionsError(
      "tools must be a list of tool definitions. Rules for single tools go in prune.tools.",
    );
  const options = checkOptions(rest);
  for (const [key, remedy] of Object.entries(FILE_OPTIONS)) {
    if (options[key as keyof typeof FILE_OPTIONS] !== undefined)
      throw new InvalidOptionsError(`${key} is only for the command line. ${remedy}`);
  }
  const backend = backendOption(named, options);
  const prefix = backend && (options.pointerPrefix ?? backend.prefix ?? DEFAULT_PREFIX);
  return { options, format: formatOption(format), backend, tools, prefix };
}

/** It has no `spillExists`, since a backend may be remote. */
export function contextOf(policy: Policy, prefix: string | null): EngineContext {
  return { policy, count: tokenCounter(policy.tokenizer), template: chatTemplateOf(policy.tokenizer), prefix };
}
