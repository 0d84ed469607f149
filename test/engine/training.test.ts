import { expect, test } from "vitest";
import { policyFor } from "../../src/engine/training.js";
import { MessageList } from "../../src/library/message-list.js";
import { contextOf } from "../../src/library/options.js";
import { resolvePolicy } from "../../src/policy/policy.js";
import { toJsonl } from "../support/files.js";
import { once, say, step, user } from "../support/sketch.js";

test("only a training row that ends on its reply keeps its thinking after a cut", () => {
  const policy = resolvePolicy({ budget: 100, tokenizer: "estimate", dataset: true });
  const reasoningOf = (messages: object[]) =>
    policyFor(new MessageList(messages, contextOf(policy, null), {}).transcript.outline, policy).reasoning;
  const open = [user("Go."), ...step("a", "found")];
  expect(reasoningOf([...open, say("Done.")])).toBe("keep");
  expect(reasoningOf(open)).not.toBe("keep");
});

test("a row that holds its own token ids stays whole", async () => {
  const row = toJsonl([
    { messages: [user("Go."), ...step("a", "found\n".repeat(200)), say("Done.")], input_ids: [1, 2] },
  ]);
  const { output, report } = await once("compact", row, { policy: { prune: { keepLast: 0 } } });
  expect(output).toBe(row);
  expect(report.notes.join()).toContain('"input_ids"');
});
