import { expect, test } from "vitest";
import { RecentConversations } from "../../src/loop/conversations.js";
import { sharedLength, snapshot } from "../../src/loop/snapshot.js";
import type { Step } from "../../src/loop/step.js";
import { history, type Message } from "./histories.js";

test.each<[string, (message: Message) => unknown]>([
  ["a block", (message) => (message.content as object[]).push({ type: "text", text: "Also this." })],
  ["a key", (message) => Object.assign(message, { name: "ann" })],
])("a message that has gained %s is no longer shared with its copy", (_, edit) => {
  const messages = history(2);
  const copy = snapshot(messages);
  expect(sharedLength(copy, messages)).toBe(5);
  edit(messages[2]);
  expect(sharedLength(copy, messages)).toBe(2);
});

test("a history that was read in another format is not taken up", () => {
  const recent = new RecentConversations();
  recent.remember({ history: history(1), formatKey: "generic", last: {} as Step, bytes: 0 }, undefined, 0);
  expect(["generic", "anthropic"].map((format) => recent.closestTo(history(2), format).shared)).toEqual([3, 0]);
});
