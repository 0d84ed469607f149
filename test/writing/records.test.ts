import { chmodSync, closeSync, openSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Sink } from "../../src/io/sink.js";
import { memorySource } from "../../src/io/source.js";
import { type KeptRange, keptByBoth, spliceBetween } from "../../src/writing/kept-ranges.js";
import { Splicer } from "../../src/writing/splicer.js";
import { log } from "../library/conversations.js";
import { runs } from "../support/conversation.js";
import { toJsonl } from "../support/files.js";
import { type RunOptions, run } from "../support/run.js";
import { CHAT, exchange, ORPHAN, PROMPT, Workdir } from "../support/workdir.js";

const DONE = { role: "assistant", content: "Done." };
const story = (name: string, answer = "Done.") => [PROMPT, ...exchange("a", log(name)), { ...DONE, content: answer }];

/** Gives the output, having checked that it restores to the input. */
async function rewritten(command: "compact" | "repair", input: string, options: RunOptions = {}) {
  const dir = new Workdir({ "in.jsonl": input });
  const rejects = options.rejects && dir.path(options.rejects);
  const report = await run(command, dir.path("in.jsonl"), { ...options, rejects, to: dir.path("out.jsonl") });
  expect(report.error ?? report.status).toBe("ok");
  await run("restore", dir.path("out.jsonl"), { to: dir.path("back.jsonl") });
  expect(dir.read("back.jsonl")).toBe(input);
  return { dir, report, output: dir.read("out.jsonl") };
}

describe("a record is written once", () => {
  const FIT = { budget: 100, tokenizer: "estimate" } as const;

  test("a row is rejected whole if any of its conversations is", async () => {
    const row = (answer?: string) =>
      toJsonl([{ samples: [{ messages: story("a") }, { messages: story("b", answer) }] }]);
    const { dir, report, output } = await rewritten("compact", row() + row(log("long")), {
      policy: FIT,
      rejects: "bad",
    });
    expect(JSON.parse(output).samples).toHaveLength(2);
    expect(dir.read("bad")).toBe(row(log("long")));
    expect([report.conversations, report.rejected?.conversations]).toEqual([4, 2]);
  });

  test("joined paths are edited in the order of their bytes", async () => {
    const row = { asked: [{ in: story("a") }, { in: story("b") }], got: [{ out: story("c") }, { out: story("d") }] };
    const policy = { messagesAt: "asked[].in,got[].out", prune: { keepLast: 0 } };
    const { output } = await rewritten("compact", toJsonl([row]), { policy });
    expect(JSON.stringify(JSON.parse(output)).match(/lines moved to/g)).toHaveLength(4);
  });

  test("rejects are the input's bytes after a repair, and count neither as fixed nor as saved", async () => {
    const bad = toJsonl([{ messages: [{ role: "system", content: log("long") }, PROMPT, ORPHAN, DONE] }]);
    const mendable = toJsonl([{ messages: [PROMPT, ORPHAN, DONE] }]);
    const { dir, report, output } = await rewritten("compact", bad + mendable, {
      policy: FIT,
      rejects: "bad",
      repair: true,
    });
    expect(dir.read("bad")).toBe(bad);
    expect(output).toBe(toJsonl([{ messages: [PROMPT, DONE] }]));
    expect(report.fixes?.map(({ line }) => line)).toEqual([2]);
    expect([report.before.messages, report.after.messages]).toEqual([3, 2]);
  });

  test("edits that overlap or go backwards stop the run", () => {
    const splicer = new Splicer(memorySource(Buffer.from("0123456789")), new Sink());
    splicer.splice(2, 5, "x");
    for (const [start, end] of [
      [4, 6],
      [0, 1],
      [7, 6],
      [9, 11],
    ])
      expect(() => splicer.splice(start, end, "y")).toThrow("overlap");
  });
});

describe("what repair adds or moves", () => {
  const [ID, OTHER] = ["1234567890123456781", "1234567890123456782"];
  const [call, result] = exchange("a", "found");
  const lines = (wrap: (json: string, at: number) => string, ...messages: object[]) =>
    messages.map((message, at) => `${wrap(JSON.stringify(message), at)}\n`);

  test.each<[string, (json: string, at: number) => string]>([
    ["an envelope", (json, at) => `{"id": ${ID}${at}, "meta": {"at": ${at}.0}, "entry": ${json}}`],
    ["fields of its own", (json, at) => `{"seq": ${ID}${at}, ${json.slice(1)}`],
  ])("a moved line keeps %s", async (_, wrap) => {
    const input = lines(wrap, PROMPT, call, PROMPT, result, DONE);
    const { output } = await rewritten("repair", input.join(""));
    expect(output).toBe([0, 1, 3, 2, 4].map((at) => input[at]).join(""));
  });

  test.each(["\n", "\r\n"])("a line added after a last line without its %j starts a new line", async (newline) => {
    const input = [PROMPT, call].map((message) => JSON.stringify(message)).join(newline);
    const { output, report } = await rewritten("repair", input, { policy: { rules: { "pending-call": "error" } } });
    expect(report.fixes?.map(({ rule }) => rule)).toEqual(["pending-call"]);
    const [prompt, made, added, ...rest] = output.split(newline);
    expect([`${prompt}${newline}${made}`, JSON.parse(added).tool_call_id, rest]).toEqual([input, "a", [""]]);
  });

  test("a new line has its conversation's id digit for digit", async () => {
    const input = [ID, OTHER].flatMap((id) =>
      lines((json) => `{"thread":${id},"entry":${json}}`, PROMPT, call, PROMPT),
    );
    const { output } = await rewritten("repair", input.join(""), { policy: { groupBy: "thread" } });
    expect(output.match(/\d{19}/g)).toEqual([...Array(4).fill(ID), ...Array(4).fill(OTHER)]);
  });

  test("calls whose ids are long numbers stay apart, and a new result has its call's number", async () => {
    const [first, second] = [exchange(ID, "found"), exchange(OTHER, "")];
    const input = toJsonl([PROMPT, ...first, second[0], PROMPT]).replace(/"(\d{19})"/g, "$1");
    const { output, report } = await rewritten("repair", input);
    expect(report.fixes?.map(({ rule }) => rule)).toEqual(["unanswered-call"]);
    expect(output.match(/"?\d{19}"?/g)).toEqual([ID, ID, OTHER, OTHER]);
  });
});

test("a file that is edited during the run is not replaced, though its size is the same", async () => {
  const dir = new Workdir({ "a.jsonl": CHAT });
  dir.age("a.jsonl", 1);
  const edited = CHAT.replace("coding", "CODING");
  // Counting is the one step of a run that calls back.
  function tokenizer(text: string) {
    if (dir.read("a.jsonl") !== edited) dir.write("a.jsonl", edited);
    return text.length;
  }
  const { error } = await run("compact", dir.path("a.jsonl"), { to: "in-place", policy: { tokenizer } });
  expect(error).toContain("changed during the run");
  expect(dir.snapshot()).toEqual({ "a.jsonl": edited });
});

test.runIf(process.platform === "linux")("a file that is open for writing is not replaced", async () => {
  const dir = new Workdir({ "a.jsonl": CHAT });
  const [reader, logger] = [openSync(dir.path("a.jsonl"), "r"), openSync(dir.path("a.jsonl"), "a")];
  const refused = await run("compact", dir.path("a.jsonl"), { to: "in-place" });
  expect(refused.error).toContain(`process ${process.pid} has this file open for writing`);
  expect(dir.snapshot()).toEqual({ "a.jsonl": CHAT });
  closeSync(logger);
  expect((await run("compact", dir.path("a.jsonl"), { to: "in-place" })).status).toBe("ok");
  closeSync(reader);
});

test("the splices between kept ranges turn the first version into the last", () => {
  const piece = fc.record({ kept: fc.nat(4), cut: fc.nat(3), added: fc.stringMatching(/^[A-Z]{0,3}$/) });
  const check = (rounds: { kept: number; cut: number; added: string }[][]) => {
    const first = "abcdefghijklmnopqrstuvwxyz";
    let [text, kept] = [first, [{ from: 0, to: 0, length: first.length }]];
    for (const pieces of rounds) {
      let [next, from] = ["", 0];
      const ranges: KeptRange[] = [];
      for (const each of [...pieces, { kept: text.length, cut: 0, added: "" }]) {
        const part = text.slice(from, from + each.kept);
        if (part) ranges.push({ from, to: next.length, length: part.length });
        [next, from] = [next + part + each.added, from + each.kept + each.cut];
      }
      [text, kept] = [next, keptByBoth(kept, ranges)];
    }
    let [output, position, copied] = ["", 0, ""];
    spliceBetween(kept, { start: 0, end: first.length }, memorySource(Buffer.from(text)), (start, end, content) => {
      copied += first.slice(position, start);
      [output, position] = [output + first.slice(position, start) + content, end];
    });
    expect(output + first.slice(position)).toBe(text);
    // No byte that survived is written anew.
    expect(copied + first.slice(position)).toBe(text.replace(/[A-Z]/g, ""));
  };
  fc.assert(fc.property(fc.array(fc.array(piece, { maxLength: 5 }), { maxLength: 4 }), check), runs(200));
});

test.runIf(process.platform !== "win32")(
  "what is made from a file in a private folder is private elsewhere",
  async () => {
    const dir = new Workdir({ "private/a.jsonl": CHAT });
    chmodSync(dir.path("private/a.jsonl"), 0o644);
    chmodSync(dir.path("private"), 0o700);
    await run("compact", dir.path("private/a.jsonl"), { to: dir.path("open/a.jsonl") });
    expect(new Set(dir.files("open").map((name) => dir.mode(`open/${name}`)))).toEqual(new Set([0o600]));
  },
);
