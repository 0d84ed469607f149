import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openInput } from "../../src/io/input.js";
import { Progress } from "../../src/io/progress.js";
import { conversationsOf } from "../../src/layouts/conversations.js";
import { detectLayout } from "../../src/layouts/layout.js";
import { outsideWindow } from "../../src/passes/window.js";
import type { Message } from "../../src/transcript/outline.js";
import { CORPUS, corpusFiles, hasCorpus } from "../support/files.js";
import { keepsPromises } from "../support/promises.js";

const spoken = (messages: readonly Message[]) => messages.filter(({ role }) => role !== "system" && role !== "context");

/** Messages that must stay or go together: a call and its result, and one reply that is stored as several. */
function tiesOf(messages: readonly Message[]): [Message, Message][] {
  const ties: [Message, Message][] = [];
  const callers = new Map<string, Message>();
  for (const [index, message] of messages.entries()) {
    for (const part of message.parts) {
      if (part.kind === "call") callers.set(part.id ?? part.tool, message);
      const caller = part.kind === "result" && callers.get(part.id ?? part.tool);
      if (caller) ties.push([caller, message]);
    }
    const next = messages[index + 1];
    const leadsOn = message.parts.some(({ kind }) => kind === "reasoning" || kind === "call");
    if (leadsOn && next?.role === "assistant") ties.push([message, next]);
  }
  return ties;
}

function faultsOfEveryWindow(messages: readonly Message[]): string[] {
  const ties = tiesOf(messages);
  const all = spoken(messages);
  return all.flatMap((_, index) => {
    const size = index + 1;
    const gone = new Set(outsideWindow(messages, { maxMessages: size }));
    const kept = all.filter((message) => !gone.has(message));
    const faults = {
      "splits a group": ties.some(([first, second]) => gone.has(first) !== gone.has(second)),
      "does not open on a prompt": all[0]?.role === "user" && kept[0]?.role !== "user",
      "loses one of the last messages": all.slice(-size).some((message) => gone.has(message)),
      "loses standing context": spoken([...gone]).length < gone.size,
    };
    return Object.entries(faults).flatMap(([fault, found]) => (found ? [`a window of ${size} ${fault}`] : []));
  });
}

describe.skipIf(!hasCorpus)("every window size on the corpus", () => {
  test.for(corpusFiles().filter((name) => !name.includes("nemo-harbor")))("%s", async (name) => {
    const [path, progress] = [join(CORPUS, name), new Progress()];
    const { source } = await openInput(path, progress);
    const options = { measuring: { count: () => 1 }, format: undefined };
    for await (const { outline } of conversationsOf(source, detectLayout(source, {}), options, progress))
      expect(faultsOfEveryWindow(outline.messages)).toEqual([]);
    source.close();
    const text = readFileSync(path, "utf8");
    // A Codex fork cannot be written without its parent.
    for (const maxMessages of text.includes('"history_base":{') ? [] : [1, 6])
      await keepsPromises(text, { window: { maxMessages } });
  });
});
