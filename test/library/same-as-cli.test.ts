import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compact, MemoryBackend, type PolicyOptions, validate } from "../../src/index.js";
import { formatNamed } from "../../src/reading/formats.js";
import { fixture, readJsonl, scratch, writeJsonl } from "../support/files.js";
import { messagesIn } from "../support/oracle.js";
import { run } from "../support/run.js";
import { deepFreeze } from "./conversations.js";

const POLICIES: Record<string, PolicyOptions> = {
  balanced: {},
  aggressive: { preset: "aggressive" },
  remove: { prune: { keepLast: 2, mode: "remove" } },
  evict: { evict: { tokenLimit: 200 } },
  window: { window: { maxMessages: 5, keepFirst: 1 } },
  budget: { budget: 2500, tokenizer: "estimate" },
  share: { budget: "70%", tokenizer: "estimate" },
  fold: { prune: { keepLast: 2 }, fold: true },
  protectPaths: { prune: { keepLast: 1, protectPaths: ["**/*.js", "*.md"] } },
  provider: { prune: { keepLast: 2, mode: "remove" }, provider: "anthropic" },
};

const messagesOf = (path: string) => messagesIn(readJsonl(path));

describe.each(readdirSync(fixture("formats")))("%s", (name) => {
  const path = fixture(`formats/${name}`);

  test("its own format can be named at every length of the history", () => {
    const messages = messagesOf(path);
    for (let length = 0; length <= messages.length; length++)
      expect(() => validate(messages.slice(0, length), { format: basename(name, ".jsonl") })).not.toThrow();
  });

  test.each(Object.entries(POLICIES))("compact gives what the command gives: %s", async (_, policy) => {
    const folder = scratch();
    const to = join(folder, "out.jsonl");
    const file = await run("compact", path, { to, policy, pointerPrefix: "spills/" });
    const backend = new MemoryBackend("spills/");
    const { messages, report } = await compact(deepFreeze(messagesOf(path)), { ...policy, backend });

    expect(messages).toEqual(messagesOf(to));
    expect([report.format, report.after.tokens]).toEqual([basename(name, ".jsonl"), file.after.tokens]);
    expect(backend.files.size).toBe(file.spillFiles);
    for (const [pointer, content] of backend.files) {
      expect(Buffer.from(content)).toEqual(readFileSync(join(folder, "large_tool_results", basename(pointer))));
    }
    // A share is one of whatever it is given, so it cuts again.
    if (policy !== POLICIES.share) expect((await compact(messages, { ...policy, backend })).messages).toEqual(messages);
  });

  test
    .skipIf(formatNamed(basename(name, ".jsonl"))?.isSession || name === "atif.jsonl")
    .each(["balanced", "fold", "budget"])("a worker thread gives what the library gives: %s", async (policyName) => {
    const policy = { ...POLICIES[policyName], dataset: true };
    const folder = scratch();
    const rows = writeJsonl(folder, "rows.jsonl", Array(3).fill({ messages: messagesOf(path) }));
    const [to, rejects] = ["out.jsonl", "rejects.jsonl"].map((file) => join(folder, file));
    const taken: unknown[] = [];
    await run("compact", rows, {
      to,
      rejects,
      policy,
      pointerPrefix: "spills/",
      worker: (result) => taken.push(result),
    });
    const expected = await compact(messagesOf(path), { ...policy, backend: new MemoryBackend("spills/") }).then(
      ({ messages }) => Array(3).fill({ messages }),
      () => [],
    );
    expect(taken.filter(Boolean)).toHaveLength(3);
    expect(readJsonl(to)).toEqual(expected);
  });

  test("validate finds what the command finds", async () => {
    const damaged = [...messagesOf(path).filter((_, index) => index % 5 !== 4), "no message"];
    const { findings } = await run("validate", writeJsonl(scratch(), name, damaged));
    expect(findings.length).toBeGreaterThan(0);
    expect(validate(deepFreeze(damaged))).toEqual(findings);
  });
});

test("pointerPrefix names a folder, with or without its slash", async () => {
  const messages = readJsonl(fixture("formats/openai-chat.jsonl"));
  const options = { prune: { keepLast: 1 }, pointerPrefix: "/mnt/store", backend: new MemoryBackend() };
  expect((await compact(messages, options)).report.spills[0]).toMatch(/^\/mnt\/store\/[0-9a-f]{12}\.txt$/);
});

test.each(["anthropic", "pi"])("naming the format %s for OpenAI messages is refused everywhere", async (format) => {
  const messages = readJsonl(fixture("formats/openai-chat.jsonl"));
  const refusal = `no record looks like ${format}, and some look like openai-chat`;
  expect(() => validate(messages, { format })).toThrow(refusal);
  await expect(compact(messages, { format, backend: null })).rejects.toThrow(refusal);
  for (const records of [messages, [{ messages }], [{ messages }, { messages }]]) {
    const path = writeJsonl(scratch(), "in.jsonl", records);
    const { error, findings } = await run("validate", path, { from: format });
    expect(error ?? findings[0].message).toContain(refusal);
  }
});
