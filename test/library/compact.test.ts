import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ModelMessage } from "ai";
import { describe, expect, test } from "vitest";
import {
  type CompactOptions,
  CtxwinError,
  compact,
  InvalidOptionsError,
  InvalidTranscriptError,
  MemoryBackend,
  validate,
} from "../../src/index.js";
import { scratch } from "../support/files.js";
import { type Chat, chat, deepFreeze, exchange, log, pointerIn } from "./conversations.js";

const keepOne = { prune: { keepLast: 1 } };

describe("compact", () => {
  test("runs balanced by default, and reports what it saved", async () => {
    const backend = new MemoryBackend();
    const input = deepFreeze(chat(12));
    const { messages, report } = await compact(input, { backend });
    expect(report.spills.map((pointer) => backend.read(pointer))).toEqual([log(0), log(1)]);
    expect(messages[3]?.content).toBe(`[ctxwin: 50 lines moved to ${report.spills[0]}]`);
    expect(report).toMatchObject({
      format: "openai-chat",
      before: { messages: 27, bytes: JSON.stringify(input).length },
      after: { messages: 27, bytes: JSON.stringify(messages).length },
      passes: [{ name: "prune", edits: 2, tokensSaved: report.before.tokens - report.after.tokens }],
    });
  });

  test("gives a new array, in which untouched messages are the same objects", async () => {
    const input = chat(2);
    const { messages } = await compact(input, { ...keepOne, backend: null });
    expect(messages.flatMap((message, index) => (message === input[index] ? [] : [index]))).toEqual([3]);
    expect((await compact(input, { preset: "none" })).messages).not.toBe(input);
  });

  test("takes an empty conversation", async () => {
    expect(await compact([])).toMatchObject({ messages: [], report: { after: { tokens: 0, messages: 0 } } });
  });

  test("stores spills in the working directory unless told otherwise, with no undo record", async () => {
    const [before, folder] = [process.cwd(), scratch()];
    process.chdir(folder);
    const { messages } = await compact(chat(2), keepOne).finally(() => process.chdir(before));
    const pointer = pointerIn(messages);
    expect(readFileSync(join(folder, pointer), "utf8")).toBe(log(0));
    const stored = readdirSync(join(folder, "large_tool_results")).sort();
    expect(stored).toEqual([".gitignore", pointer.replace("large_tool_results/", "")]);
  });

  test("follows spillDir and pointerPrefix", async () => {
    const spillDir = scratch();
    const { messages } = await compact(chat(2), { ...keepOne, spillDir, pointerPrefix: "/mnt/" });
    expect(readFileSync(pointerIn(messages).replace("/mnt", spillDir), "utf8")).toBe(log(0));
  });

  test("discards with a null backend, and says so", async () => {
    const { messages, report } = await compact(chat(2), { ...keepOne, backend: null });
    expect([messages[3]?.content, report.spills]).toEqual(["[ctxwin: 50 lines discarded]", []]);
  });

  test("fits a budget, or names the smallest size that it can reach", async () => {
    const { messages, report } = await compact(chat(12), { budget: "2k", backend: null });
    expect(report.after.tokens).toBeLessThanOrEqual(2000);
    expect(validate(messages, { budget: 2000 })).toEqual([]);
    const backend = new MemoryBackend();
    await expect(compact(chat(12), { budget: 2, backend })).rejects.toThrow(/^cannot fit .* can reach is \d+$/);
    expect(backend.files.size).toBe(0);
  });

  test("refuses an invalid conversation, with its findings", async () => {
    const error = await compact(chat(2).toSpliced(2, 1)).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(InvalidTranscriptError);
    expect(error).toBeInstanceOf(CtxwinError);
    expect(error).toMatchObject({ findings: [{ rule: "orphan-result", line: 3, callId: "call_0" }] });
  });

  test("warns of a tool name that matches nothing", async () => {
    const { report } = await compact(chat(1), { prune: { tools: { rnu: 1 } } });
    expect(report.warnings).toEqual(['No tool matches "rnu". The tools here are run.']);
  });

  test.each([
    [{ prune: { keepLast: -1 } }, "prune.keepLast cannot be -1. Allowed: an integer of at least 0."],
    [{ keepLast: 3 }, "keepLast is not known"],
    [{ format: "openai" }, 'format cannot be "openai". Allowed: one of'],
    [{ backend: "spills/" }, "backend must be null or have a write(name, content) method."],
  ])("refuses the options %j", async (options, message) => {
    const refusal = compact(chat(1), options as CompactOptions);
    await expect(refusal).rejects.toThrow(InvalidOptionsError);
    await expect(refusal).rejects.toThrow(message);
  });
});

describe("objects that JSON cannot hold", () => {
  class Turn {
    constructor(
      readonly role: string,
      readonly content: unknown,
    ) {}
  }
  const turns = (messages: Chat[]) => messages.map((message) => Object.assign(new Turn("", ""), message));

  test("an edited instance keeps its class", async () => {
    const { messages } = await compact(deepFreeze(turns(chat(2))), { ...keepOne, backend: null });
    expect(messages[3]).toBeInstanceOf(Turn);
    expect(messages[3]?.content).toBe("[ctxwin: 50 lines discarded]");
  });

  test("a summary is never built with a constructor that ctxwin does not know", async () => {
    const { messages } = await compact(turns(chat(2)), { prune: { keepLast: 1, mode: "remove" } });
    expect(messages[2]).toEqual({ role: "user", content: "[ctxwin: 1 older run results removed]" });
  });

  test.each([
    ["a Uint8Array", new Uint8Array(30_000).fill(200)],
    ["a Buffer", Buffer.alloc(30_000, 200)],
    ["an ArrayBuffer", new Uint8Array(30_000).fill(200).buffer],
  ])("%s in an edited message is kept, and counts as an image and as base64", async (_, data) => {
    const file = { type: "file", data, mediaType: "image/png" } as const;
    const input: ModelMessage[] = [
      { role: "user", content: "Draw it." },
      { role: "assistant", content: [{ type: "reasoning", text: "Hmm." }, file] },
      { role: "user", content: "Thanks." },
    ];
    const { messages, report } = await compact(deepFreeze(input), { reasoning: "drop" });
    expect(messages[1]?.content).toHaveLength(1);
    expect(messages[1]?.content[0]).toBe(file);
    expect(Math.round(report.after.bytes / 1000)).toBe(40);
    expect(report.after.tokens).toBe(1604);
  });

  test("an image's bytes go to the backend with its result", async () => {
    const bytes = new Uint8Array([137, 80, 78, 71]);
    const input = [
      { role: "user", content: [{ text: "Look." }] },
      { role: "assistant", content: [{ toolUse: { toolUseId: "a", name: "shot", input: {} } }] },
      {
        role: "user",
        content: [{ toolResult: { toolUseId: "a", content: [{ image: { format: "png", source: { bytes } } }] } }],
      },
      { role: "assistant", content: [{ text: "Seen." }] },
    ];
    const backend = new MemoryBackend();
    const { messages } = await compact(deepFreeze(input), { prune: { keepLast: 0 }, backend });
    expect(pointerIn(messages)).toMatch(/\.png$/);
    expect(backend.files.get(pointerIn(messages))).toEqual(bytes);
  });
});

describe("validate", () => {
  const broken = deepFreeze([...chat(2).toSpliced(3, 1), ...exchange("late", "ok").slice(1)]);

  test("gives every finding, in message order", () => {
    expect(validate(chat(2))).toEqual([]);
    expect(validate(broken)).toMatchObject([
      { rule: "unanswered-call", severity: "error", line: 3, callId: "call_0" },
      { rule: "orphan-result", severity: "error", line: 7, callId: "late" },
    ]);
  });

  test("takes severities, a budget and a format", () => {
    const rules = { "unanswered-call": "warning", "orphan-result": "off" } as const;
    expect(validate(broken, { rules })).toMatchObject([{ rule: "unanswered-call", severity: "warning" }]);
    expect(validate(chat(2), { budget: 100 })).toMatchObject([{ rule: "over-budget" }]);
    expect(() => validate(chat(0), { format: "gemini" })).toThrow("most records cannot be read");
  });

  test("reports what is no message, and refuses what is no conversation", () => {
    expect(validate([...chat(0), null])).toMatchObject([{ rule: "malformed-message", line: 4 }]);
    expect(() => validate({ messages: [] } as never)).toThrow("messages must be an array.");
    expect(() => validate([{ level: "info" }])).toThrow("unknown format");
  });
});
