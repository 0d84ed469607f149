import { expect, test } from "vitest";
import { type CompactOptions, compact, InvalidOptionsError, MemoryBackend, repair, validate } from "../../src/index.js";
import { chat, exchange } from "./conversations.js";

test.each([
  [{ groupBy: "thread" }, "groupBy is only for the command line"],
  [{ messagesAt: "entry" }, "messagesAt is only for the command line"],
  [{ maxWarnings: 0 }, "maxWarnings is only for the command line"],
  [{ spillDir: "spills", backend: new MemoryBackend() }, "spillDir has no effect beside backend"],
  [null, "the options must be an object"],
])("an option that could only be ignored is refused: %j", async (given, message) => {
  const options = given as CompactOptions;
  expect(() => validate(chat(1), options)).toThrow(InvalidOptionsError);
  await expect(compact(chat(1), options)).rejects.toThrow(message);
  await expect(repair(chat(1), options)).rejects.toThrow(message);
});

test("validate refuses a share as its budget, as the command does", () => {
  expect(() => validate(chat(1), { budget: "50%" })).toThrow("nothing fits a share of itself");
});

test("compact mends half a surrogate pair and says so, unless the rule is off", async () => {
  const messages = [...chat(1), { role: "user", content: "Again." }, ...exchange("torn", "half \ud83d")];
  const { messages: mended, report } = await compact(messages, { backend: null });
  expect(mended.at(-1)?.content).toBe("half \ufffd");
  expect(report.warnings).toEqual([expect.stringMatching(/^Message 8: .*U\+FFFD/)]);
  expect((await compact(messages, { backend: null, rules: { "lone-surrogate": "off" } })).messages).toEqual(messages);
});
