import { expect, test } from "vitest";
import type { ProviderName } from "../../src/tables/providers.js";
import { toJsonl } from "../support/files.js";
import { withInput } from "../support/promises.js";
import { run } from "../support/run.js";
import { once, step, user } from "../support/sketch.js";
import { document, image, PROVIDER_CASES, pdf, png, showing } from "./provider-cases.js";

const check = (text: string, provider?: ProviderName) =>
  withInput(text, (input) => run("validate", input, { policy: { provider } }));
const findingsOf = async (text: string, provider?: ProviderName) =>
  (await check(text, provider)).findings.map(({ severity, rule }) => `${severity} ${rule}`);

test.each(PROVIDER_CASES)("$name", async ({ rule, provider, lines, twin, repaired, spills = 0 }) => {
  expect(await findingsOf(toJsonl(twin), provider)).toEqual([]);
  expect(await findingsOf(toJsonl(lines), provider)).toEqual([`error ${rule}`]);
  const repair = await once("repair", toJsonl(lines), { policy: { provider } });
  expect(repair.output).toMatch(repaired);
  expect(Object.keys(repair.spills)).toHaveLength(spills);
  const left = await findingsOf(repair.output, provider);
  expect(left.filter((finding) => finding !== "warning missing-spill")).toEqual([]);
});

test("a provider that the format only implies gives a warning, and Chat Completions implies none", async () => {
  expect(await findingsOf(toJsonl(showing(image(png(9, 8001)))))).toEqual(["warning media-size"]);
  expect(await findingsOf(toJsonl([user("go"), ...step("x".repeat(41), "1")]))).toEqual([]);
});

test("the stricter limit holds only where the file names such a model", async () => {
  const reply = (model: string) => ({ role: "assistant", model, content: [{ type: "text", text: "ok" }] });
  const session = (model: string) => toJsonl([...showing(document(pdf(101))), reply(model)]);
  expect(await findingsOf(session("claude-opus-4-6"))).toEqual([]);
  expect((await check(session("claude-haiku-4-5"))).findings[0].message).toContain("takes 100 for claude-haiku-4-5");
});

test("an image counts by its pixels, and a PDF by its pages", async () => {
  const tokensOf = async (...blocks: unknown[]) => (await check(toJsonl(showing(...blocks)))).before.tokens;
  const prompt = await tokensOf();
  expect(await tokensOf(image(png(300, 250)))).toBe(prompt + 100);
  expect((await tokensOf(document(pdf(3)))) - prompt).toBe(3 * ((await tokensOf(document(pdf(1)))) - prompt));
});
