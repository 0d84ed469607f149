import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { compact, MemoryBackend, type PolicyOptions, validate } from "../../src/index.js";
import { fixture, readJsonl, scratch, writeJsonl } from "../support/files.js";
import { run } from "../support/run.js";
import { deepFreeze } from "./conversations.js";

const POLICIES: Record<string, PolicyOptions> = {
  balanced: {},
  aggressive: { preset: "aggressive" },
  remove: { prune: { keepLast: 2, mode: "remove" } },
  evict: { evict: { tokenLimit: 200 } },
  window: { window: { maxMessages: 5, keepFirst: 1 } },
  budget: { budget: 2500, tokenizer: "estimate" },
};

describe.each(readdirSync(fixture("formats")))("%s", (name) => {
  const path = fixture(`formats/${name}`);

  test.each(Object.entries(POLICIES))("compact gives what the command gives: %s", async (_, policy) => {
    const folder = scratch();
    const to = join(folder, "out.jsonl");
    const file = await run("compact", path, { to, policy, pointerPrefix: "spills/" });
    const backend = new MemoryBackend("spills/");
    const { messages, report } = await compact(deepFreeze(readJsonl(path)), { ...policy, backend });

    expect(messages).toEqual(readJsonl(to));
    expect([report.format, report.after.tokens]).toEqual([basename(name, ".jsonl"), file.after.tokens]);
    expect(backend.files.size).toBe(file.spillFiles);
    for (const [pointer, content] of backend.files) {
      expect(Buffer.from(content)).toEqual(readFileSync(join(folder, "large_tool_results", basename(pointer))));
    }
    expect((await compact(messages, { ...policy, backend })).messages).toEqual(messages);
  });

  test("validate finds what the command finds", async () => {
    const damaged = readJsonl(path).filter((_, index) => index % 5 !== 4);
    const { findings } = await run("validate", writeJsonl(scratch(), name, damaged));
    expect(findings.length).toBeGreaterThan(0);
    expect(validate(deepFreeze(damaged))).toEqual(findings);
  });
});
