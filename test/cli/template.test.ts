import { expect, test } from "vitest";
import { template } from "../../src/cli/init.js";
import { valueAt } from "../../src/json/value.js";
import { readConfig } from "../../src/policy/config-file.js";
import { Workdir } from "../support/workdir.js";

const SETTINGS = Array.from(template().matchAll(/^# (([\w.]+): .*)$/gm), ([, line, key]) => [key, line]);
const configOf = (text: string) => readConfig(new Workdir({ "c.yaml": text }).path("c.yaml"));

test.each(SETTINGS)("the template's line for %s is valid by itself, and sets that key", (key, line) => {
  expect(valueAt(configOf(template().replace(`# ${line}`, line)), key.split("."))).toBeDefined();
});

test("the template says what spills does, and not what --no-spills does", () => {
  expect(template()).toMatch(/^## write cut text to files.*\n# spills: true$/m);
});

test("a dotted key joins its section, also in an override", () => {
  const text = "prune.keepLast: 3\nprune: { minChars: 9 }\noverrides: [{ files: a, window.maxMessages: 5 }]";
  expect(configOf(text)).toMatchObject({
    prune: { keepLast: 3, minChars: 9 },
    overrides: [{ window: { maxMessages: 5 } }],
  });
  expect(() => configOf("prune.keepLats: 3")).toThrow("prune.keepLats is not known");
});
