import { existsSync, writeFileSync } from "node:fs";
import { CtxwinError, explained } from "../errors.js";
import { CONFIG_NAMES } from "../policy/find-config.js";
import { OPTIONS, PATH_KEYS } from "../policy/option-table.js";
import { print } from "./print.js";

const HEADING = `# ctxwin settings. To use one, remove the "# " before its key. Flags win over this file.
#
# With nothing set, the balanced preset runs. If you name what to cut, as with prune.keepLast or budget,
# only that and the limit on very large results apply, unless you set a preset too.
`;

/** Each setting is one line that is valid by itself, under a line that says what it does. */
export function template(): string {
  const settings = [...OPTIONS, ...Object.entries(PATH_KEYS).map(([key, setting]) => ({ key, ...setting }))];
  const paragraphs = settings.flatMap(({ key, example, help }) =>
    example === undefined ? [] : `## ${help}\n# ${key}: ${example}\n`,
  );
  return [HEADING, ...paragraphs].join("\n");
}

export async function init({ force }: { force?: boolean }): Promise<void> {
  const [name] = CONFIG_NAMES;
  const existing = CONFIG_NAMES.find((candidate) => existsSync(candidate));
  if (existing && !force) throw new CtxwinError(`${existing} already exists. Use --force to write ${name} anyway.`);
  explained(`cannot write ${name}`, "Run this in a folder that you can write to.", () =>
    writeFileSync(name, template()),
  );
  await print("stdout", [`Wrote ${name}. It applies in this folder and below.`]);
}
