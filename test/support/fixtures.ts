import { readdirSync } from "node:fs";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { fixture } from "./files.js";

/** Listed from the registry, so that a format without a fixture fails the tests that read them. */
export const fixtureNames = () => [
  ...FORMAT_NAMES.map((name) => `formats/${name}.jsonl`),
  ...readdirSync(fixture("variants")).map((name) => `variants/${name}`),
];

/** The longest format name that the file's name starts with, since "ai-sdk" also starts "ai-sdk-ui". */
export const formatOfFixture = (name: string) =>
  FORMAT_NAMES.toSorted((a, b) => b.length - a.length).find((format) => name.includes(`/${format}`));
