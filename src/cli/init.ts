import { existsSync, writeFileSync } from "node:fs";
import { CtxwinError, explained } from "../errors.js";
import { CONFIG_NAMES, CONFIG_TEMPLATE } from "../policy/config-template.js";
import { print } from "./print.js";

export async function init({ force }: { force?: boolean }): Promise<void> {
  const [name] = CONFIG_NAMES;
  const existing = CONFIG_NAMES.find((candidate) => existsSync(candidate));
  if (existing && !force) throw new CtxwinError(`${existing} already exists. Use --force to write ${name} anyway.`);
  explained(`cannot write ${name}`, "Run this in a folder that you can write to.", () =>
    writeFileSync(name, CONFIG_TEMPLATE),
  );
  await print("stdout", [`Wrote ${name}. It applies in this folder and below.`]);
}
