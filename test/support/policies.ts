import fc from "fast-check";
import type { PolicyOptions } from "../../src/policy/options.js";
import { TOOLS } from "./conversation.js";

const some = <Shape extends Record<string, unknown>>(shape: { [Key in keyof Shape]: fc.Arbitrary<Shape[Key]> }) =>
  fc.record(shape, { requiredKeys: [] });
const sometimes = <Value>(value: fc.Arbitrary<Value>) =>
  fc.oneof(fc.constant(undefined), fc.constant(undefined), value);
const mode = fc.constantFrom("stub", "remove");
const tools = fc.subarray(TOOLS, { maxLength: 1 });

/** A policy over every pass, with limits small enough to bite on a generated conversation. */
export const policies: fc.Arbitrary<PolicyOptions> = fc.record({
  preset: sometimes(fc.constantFrom("none", "balanced", "aggressive")),
  prune: some({
    keepLast: sometimes(fc.nat(4)),
    mode,
    minChars: fc.constantFrom(0, 100),
    protect: tools,
    protectPaths: fc.subarray(["*.ts", "lib/**"], { maxLength: 1 }),
    tools: fc.dictionary(fc.constantFrom("read", "shell", "b*"), fc.record({ keepLast: fc.nat(2), mode }), {
      maxKeys: 2,
    }),
  }),
  evict: sometimes(some({ tokenLimit: fc.constantFrom(10, 100), excludeTools: tools })),
  window: sometimes(fc.record({ maxMessages: fc.integer({ min: 1, max: 12 }), keepFirst: sometimes(fc.nat(3)) })),
  pruneInputs: sometimes(fc.boolean()),
  fold: sometimes(fc.boolean()),
  spills: sometimes(fc.boolean()),
  reasoning: sometimes(fc.constantFrom("auto", "keep", "drop")),
  model: sometimes(fc.constantFrom("claude-sonnet-4-5", "claude-opus-5-5", "deepseek-v4-pro", "gemma-3-27b-it")),
  slim: sometimes(fc.boolean()),
  slimHistory: sometimes(fc.boolean()),
  budget: sometimes(fc.integer({ min: 50, max: 3000 })),
  step: sometimes(fc.integer({ min: 1, max: 3 })),
  tokenizer: fc.constant("estimate"),
});
