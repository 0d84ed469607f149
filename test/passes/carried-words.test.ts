import { expect, test } from "vitest";
import { compact } from "../../src/index.js";
import { chat, exchange, log } from "../library/conversations.js";

test("words that the plugin kept behind a stub are not cut with it", async () => {
  const stub = "[ctxwin: 90 lines moved to large_tool_results/0123456789ab.txt]";
  const content = `${stub}\n\n<system-reminder>\nNever delete these:\n${log("files")}\n</system-reminder>`;
  const history = chat(4).toSpliced(2, 0, ...exchange("carried", content));
  const { messages } = await compact(history, { prune: { keepLast: 0 }, backend: null });
  expect(messages[3].content).toBe(content);
  expect(messages[5].content).toMatch(/^\[ctxwin: /);
});
