import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { loadAll } from "js-yaml";
import { CtxwinError, causeOf, explained } from "../errors.js";
import { isObject, setAt } from "../json/value.js";
import { OPTIONS } from "./option-table.js";
import type { CheckedOptions, Config } from "./options.js";
import { checkConfig } from "./schema.js";
import { isTokenizerFile } from "./tokenizer.js";

/** JSON is YAML too, so one parser reads all three extensions. */
function parse(path: string, text: string, remedy: string): unknown {
  try {
    // `load` throws on a file that has only comments.
    return loadAll(text)[0] ?? {};
  } catch (error) {
    throw new CtxwinError(`${path} is not valid YAML: ${causeOf(error).split("\n")[0]}. ${remedy}`);
  }
}

/** `prune.keepLast: 3` is short for `prune: { keepLast: 3 }`, so that each line of the template stands alone. */
function nested(settings: unknown): unknown {
  if (!isObject(settings)) return settings;
  const entries = Object.entries(settings);
  const isDotted = ([name]: [string, unknown]): boolean =>
    name.includes(".") && OPTIONS.some(({ key }) => key === name);
  const plain = Object.fromEntries(entries.filter((entry) => !isDotted(entry)));
  if (Array.isArray(plain.overrides)) plain.overrides = plain.overrides.map(nested);
  return entries.filter(isDotted).reduce((all, [name, value]) => setAt(all, name.split("."), value), plain);
}

function withPathsFrom<Options extends CheckedOptions>(folder: string, options: Options): Options {
  const { spillDir, tokenizer } = options;
  return {
    ...options,
    ...(spillDir !== undefined && { spillDir: resolve(folder, spillDir) }),
    ...(isTokenizerFile(tokenizer) && { tokenizer: resolve(folder, tokenizer) }),
  };
}

export function readConfig(path: string, remedy = "Fix it, or use --no-config."): Config {
  const text = explained(`cannot read the config ${path}`, "Check the path.", () => readFileSync(path, "utf8"));
  const config = checkConfig(nested(parse(path, text, remedy)), (key) => `${path}: ${key || "the config"}`);
  const overrides = config.overrides?.map((override) => withPathsFrom(dirname(path), override));
  return { ...withPathsFrom(dirname(path), config), overrides };
}
