import { Option } from "commander";
import { CtxwinError } from "../errors.js";
import { setAt } from "../json/value.js";
import { findConfigFrom } from "../policy/find-config.js";
import { OPTIONS, type OptionDefinition } from "../policy/option-table.js";
import { collect, type Flags } from "./flags.js";
import { type PathOptions, pathOptions } from "./path-options.js";

// Defines the flags for the policy's options, and merges what was typed over the config file.

const attributeOf = (flag: string): string => new Option(flag).attributeName();

export function policyFlags(command: string): Option[] {
  return OPTIONS.flatMap(
    ({
      flag,
      help: keyHelp,
      flagHelp: help = keyHelp,
      value,
      assigns,
      off,
      commands = ["compact"],
      group = "Policy",
    }) => {
      if (!flag || !commands.includes(command)) return [];
      const option =
        value === "names" || value === "globs" || assigns
          ? new Option(flag, `${help} (repeatable)`).argParser(collect)
          : new Option(flag, help);
      return [option, ...(off ? [new Option(...off).conflicts(attributeOf(flag))] : [])].map((each) =>
        each.helpGroup(`${group}:`),
      );
    },
  );
}

/** Anything else goes to the schema as it was typed, which then says what is allowed. */
const numberOrText = (value: unknown): unknown =>
  typeof value === "string" && /^-?\d+(?:\.\d+)?$/.test(value) ? Number(value) : value;

/** The config paths that an option's flags set. */
function settingsOf(
  { key, flag, value, assigns, off }: OptionDefinition,
  flags: Flags,
): [path: string[], value: unknown][] {
  const [path, typed] = [key.split("."), flag && flags[attributeOf(flag)]];
  if (off && flags[attributeOf(off[0])] === false) return [[path, null]];
  // Commander takes a negated flag that was left out for true, which would override the config.
  if (typed === undefined || (typed === true && flag?.startsWith("--no-"))) return [];
  if (!assigns) return [[path, value === "path" || value === "prefix" ? typed : numberOrText(typed)]];
  return (typed as string[]).map((text) => {
    const at = text.lastIndexOf("=");
    if (at > 0) return [[...assigns.split("."), text.slice(0, at)], numberOrText(text.slice(at + 1))];
    if (at < 0 && assigns !== key) return [path, numberOrText(text)];
    const allowed = assigns === key ? "NAME=error, NAME=warning or NAME=off" : "N, or TOOL=N";
    throw new CtxwinError(`${flagFor(key)} cannot be "${text}". Allowed: ${allowed}.`);
  });
}

/** The flag that sets a dotted key, for error messages. */
function flagFor(key: string): string {
  const assigned = OPTIONS.find(({ assigns }) => key.startsWith(`${assigns}.`));
  const name = (assigned ?? OPTIONS.find((option) => option.key === key))?.flag?.split(" ")[0] ?? key;
  return assigned ? `${name} ${key.slice(`${assigned.assigns}.`.length)}` : name;
}

export function findConfig({ config }: Flags): string | undefined {
  return config === false ? undefined : (config ?? findConfigFrom("."));
}

/** The flags over the config file. The schema and the YAML parser load only when there is something to check. */
export async function loadOptions(path: string | undefined, flags: Flags): Promise<PathOptions> {
  const config = path === undefined ? {} : (await import("../policy/config-file.js")).readConfig(path);
  const settings = OPTIONS.flatMap((option) => settingsOf(option, flags));
  const typed = settings.reduce((options, [keys, value]) => setAt(options, keys, value), {});
  const checked = settings.length === 0 ? {} : (await import("../policy/schema.js")).checkOptions(typed, flagFor);
  return pathOptions(path ?? ".", config, checked);
}
