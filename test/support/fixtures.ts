import { readdirSync } from "node:fs";
import { FORMAT_NAMES } from "../../src/formats/index.js";
import { fixture } from "./files.js";

/** Listed from the registry, so that a format without a fixture fails the tests that read them. */
export const fixtureNames = () => [
  ...FORMAT_NAMES.map((name) => `formats/${name}.jsonl`),
  ...readdirSync(fixture("variants")).map((name) => `variants/${name}`),
];
