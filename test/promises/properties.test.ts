import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FORMAT_NAMES } from "../../src/reading/formats.js";
import { awkwardLines, styles } from "../support/awkward.js";
import { conversations, runs } from "../support/conversation.js";
import { fixture, toJsonl } from "../support/files.js";
import { fixtureNames } from "../support/fixtures.js";
import { objectOf, parseRecords } from "../support/oracle.js";
import { policies } from "../support/policies.js";
import { keepsPromises } from "../support/promises.js";
import { render } from "../support/render.js";
import { once } from "../support/sketch.js";

test.each(FORMAT_NAMES)("%s keeps the promises for any conversation, spelling and policy", async (format) => {
  const property = fc.asyncProperty(
    conversations,
    styles,
    policies,
    policies,
    async (entries, style, policy, later) => {
      const { report, output } = await keepsPromises(awkwardLines(render(format, entries), style), policy);
      expect(report.format).toBe(format);
      // Stubs, pointers and notes are input too.
      if (output) await keepsPromises(output, later);
    },
  );
  await fc.assert(property, runs(15));
});

test.each(fixtureNames())("%s keeps the promises under any two policies in a row", async (name) => {
  const property = fc.asyncProperty(policies, policies, async (policy, later) => {
    const { output } = await keepsPromises(readFileSync(fixture(name), "utf8"), policy);
    if (output) await keepsPromises(output, later);
  });
  await fc.assert(property, runs(3));
});

/** What a client finds by following parent ids back from the last record, or else every record. */
function reachable(records: readonly unknown[]): unknown[] {
  const linked = records.map(objectOf).filter((record) => "parentUuid" in record || "parentId" in record);
  const path = linked.slice(-1);
  for (const { parentUuid, parentId } of path)
    path.push(...linked.filter(({ uuid, id }) => (uuid ?? id) === (parentUuid ?? parentId)));
  return linked.length > 0 ? path.reverse() : [...records];
}

const promptsIn = (records: readonly unknown[]) =>
  toJsonl(reachable(records)).match(/prompt \d|Mind the tests|dead branch/g);
const REJECTED: Record<string, RegExp> = {
  "openai-chat": /"tool_calls":\[\]|"content":null\}/,
  bedrock: /"content":\[\]|^\{"role":"(\w+)".*\n\{"role":"\1"/m,
  gemini: /"parts":\[\]|^\{"role":"model".*\n\{"role":"model"/m,
  langchain: /"content":\[\],"tool_calls":\[\]/,
};

test.each(FORMAT_NAMES)("%s keeps the user's words, and has no shape that its API rejects", async (format) => {
  const property = fc.asyncProperty(conversations, policies, async (entries, policy) => {
    const records = render(format, entries);
    const { output } = await once("compact", toJsonl(records), { policy });
    expect(output).not.toMatch(REJECTED[format] ?? /"content":\[\]/);
    if (!policy.window && !policy.budget) expect(promptsIn(parseRecords(output))).toEqual(promptsIn(records));
  });
  await fc.assert(property, runs(20));
});
