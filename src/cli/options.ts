import { any as findUp } from "empathic/find";
import { CONFIG_NAMES } from "../policy/config-template.js";
import type { CheckedOptions } from "../policy/options.js";
import { mergeOptions } from "../policy/policy.js";
import type { Flags } from "./flags.js";
import { flagFor, optionsFromFlags } from "./policy-flags.js";

export function findConfig({ config }: Flags): string | undefined {
  return config === false ? undefined : (config ?? findUp([...CONFIG_NAMES]));
}

/** The flags over the config file. The schema and the YAML parser load only when there is something to check. */
export async function loadOptions(path: string | undefined, flags: Flags): Promise<CheckedOptions> {
  const config = path === undefined ? {} : (await import("../policy/config-file.js")).readConfig(path);
  const typed = optionsFromFlags(flags);
  if (Object.keys(typed).length === 0) return config;
  return mergeOptions(config, (await import("../policy/schema.js")).checkOptions(typed, flagFor));
}
