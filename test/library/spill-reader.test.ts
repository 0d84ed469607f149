import { symlinkSync } from "node:fs";
import { Ajv } from "ajv";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  type CompactOptions,
  compact,
  FilesystemBackend,
  InvalidOptionsError,
  LargeResultEvictionInterceptor,
  MemoryBackend,
  spillReader,
} from "../../src/index.js";
import { Workdir } from "../support/workdir.js";
import { type Chat, chat, exchange, log, pointerIn } from "./conversations.js";

const NAME = "0123456789ab.txt";
const path = `large_tool_results/${NAME}`;
const ONE_LINE = JSON.stringify(Array.from({ length: 12_000 }, (_, id) => ({ id, name: `item ${id}` })));

function readerOf(text: string, maxChars?: number) {
  const backend = new MemoryBackend();
  backend.write(NAME, text);
  const { execute } = spillReader(backend, { maxChars });
  return (args: object = {}) => execute({ path, ...args });
}

/** Every reply that a model gets by doing what each last line says. */
async function follow(read: ReturnType<typeof readerOf>, args: object = {}) {
  const replies: { body: string; footer: string; length: number }[] = [];
  for (let next: object | null = {}; next; ) {
    const reply = await read({ ...args, ...next });
    const cut = reply.lastIndexOf("\n") + 1;
    replies.push({ body: reply.slice(0, cut), footer: reply.slice(cut), length: reply.length });
    const step = /offset=(\d+)(?: and column=(\d+))?/.exec(reply.slice(cut));
    next = step && { offset: step[1], column: step[2] };
  }
  return replies;
}

describe("paging", () => {
  test.each([
    [{}, "one\ntwo\nthree\n[Lines 1-3 of 3. End of file.]"],
    [{ offset: 2, limit: 1 }, "two\n[Lines 2-2 of 3. To go on, call again with offset=3, or use search.]"],
    [{ offset: "3", column: 3, limit: null, search: null }, "ree\n[Lines 3-3 of 3. End of file.]"],
    [{ offset: 0, limit: 0, search: "" }, "one\ntwo\nthree\n[Lines 1-3 of 3. End of file.]"],
    [{ offset: 4 }, "[The file has only 3 lines. offset counts lines; to move along a long line, give column.]"],
    [{ column: 9 }, "[Line 1 has only 3 characters.]"],
    [{ offset: -1 }, "[offset must be a whole number from 1.]"],
    [{ limit: "all" }, "[limit must be a whole number from 1.]"],
    [{ search: 5 }, "[search must be a text of at most 500 characters.]"],
  ])("%j", async (args, reply) => {
    expect(await readerOf("one\ntwo\nthree\n")(args)).toBe(reply);
    expect(await readerOf("one\ntwo\nthree")(args)).toBe(reply);
  });

  test("a huge line comes in pieces", async () => {
    const [first] = await follow(readerOf(ONE_LINE));
    expect(first?.footer).toBe(
      `[Line 1 of 1, up to character 7800 of ${ONE_LINE.length}. To go on, call again with offset=1 and column=7801, or use search.]`,
    );
  });

  test("an empty file says so", async () => expect(await readerOf("")()).toBe("[The file is empty.]"));

  const texts = fc
    .array(fc.tuple(fc.constantFrom("a", "😀", "\n", "\r\n", "word "), fc.oneof(fc.nat(3), fc.nat(900))), {
      minLength: 1,
    })
    .map((runs) => `x${runs.map(([piece, count]) => piece.repeat(count)).join("")}\n`);

  test("the pages are bounded, well formed, and add up to the text", async () => {
    const property = fc.asyncProperty(texts, fc.constantFrom(undefined, 40), async (text, limit) => {
      const pages = await follow(readerOf(text, 1000), { limit });
      expect(pages.filter(({ body, length }) => length > 1000 || !body.isWellFormed())).toEqual([]);
      const pieces = pages.map(({ body, footer }) => (footer.includes("column=") ? body.slice(0, -1) : body));
      expect(pieces.join("")).toBe(text);
    });
    await fc.assert(property, { seed: 16, numRuns: 200 });
  });

  test("a column inside a character gives all of it", async () => {
    expect(await readerOf("😀b")({ column: 2 })).toMatch(/^😀b\n/);
  });
});

describe("searching", () => {
  test("takes plain text in any case, and gives each line once", async () => {
    const read = readerOf("ok\nError (a.*) error (a.*)\nok\nlast ERROR (a.*)");
    expect(await read({ search: "error (a.*)" })).toBe(
      "2:1: Error (a.*) error (a.*)\n4:6: last ERROR (a.*)\n[Each match is at line:column. There are no more.]",
    );
    expect(await read({ search: "ok|error" })).toBe("[No match. search takes plain text, not a pattern.]");
    expect(await read({ search: "ok", limit: 1 })).toMatch(/^1:1: ok\n.*offset=3 and the same search/);
  });

  test("gives a place in a huge line that can be read from", async () => {
    const read = readerOf(ONE_LINE);
    const [, column] = /^1:(\d+): ….{240}…\n\[/.exec(await read({ search: "item 7777" })) ?? [];
    expect(await read({ column })).toMatch(/^item 7777"/);
  });

  test("shows every match, over bounded replies", async () => {
    const replies = await follow(readerOf(ONE_LINE), { search: "item" });
    expect(Math.max(...replies.map(({ length }) => length))).toBeLessThanOrEqual(8000);
    const shown = replies.map(({ body }) => body.match(/item/g)?.length ?? 0).reduce((sum, count) => sum + count);
    expect(shown).toBeGreaterThanOrEqual(12_000);
    expect(replies.at(-1)?.body).toContain("item 11999");
  });
});

describe("the path", () => {
  test.each([
    NAME,
    `./${path}`,
    ` "${path}"\n`,
    `${path}]`,
    `${path}. They used Read`,
    `[ctxwin: 3 lines and 1 image moved to ${path}, large_tool_results/ba9876543210.png]`,
    `C:\\My Files\\large_tool_results\\${NAME}`,
    `s3://bucket/spills/${NAME}`,
  ])("may be copied as %j", async (copied) => {
    expect(await readerOf("found")({ path: copied })).toMatch(/^found\n/);
  });

  test("leads nowhere outside the store", async () => {
    const dir = new Workdir({ "notes.txt": "private", [NAME]: "private", "store/notes.txt": "private" });
    symlinkSync(dir.path("notes.txt"), dir.path("store/aaaaaaaaaaaa.txt"));
    const { execute } = spillReader(new FilesystemBackend(dir.path("store")));
    for (const outside of [
      "../notes.txt",
      "notes.txt",
      dir.path("notes.txt"),
      `../${NAME}`,
      dir.path(NAME),
      "aaaaaaaaaaaa.txt",
    ])
      expect(await execute({ path: outside })).toMatch(/^\[(?:That is no stored result|\w+\.txt is not in the store)/);
  });

  test("reaches a backend of one's own as a bare name", async () => {
    const { execute } = spillReader({ read: async (name) => Buffer.from(`asked for ${name}`) });
    expect(await execute({ path: `../../${path}` })).toMatch(`asked for ${NAME}\n`);
  });

  test("that is missing, or an image's, gets advice", async () => {
    const { execute } = spillReader(new MemoryBackend());
    for (const input of [undefined, null, {}, { path: 7 }]) expect(await execute(input)).toMatch(/^\[Give path/);
    expect(await execute({ path: "large_tool_results/0123456789ab.png" })).toContain("reads only text");
  });
});

test("the schema is valid, and bad options are refused", () => {
  const { name, inputSchema } = spillReader(new MemoryBackend(), { name: "recall" });
  const accepts = new Ajv({ strict: true }).compile(inputSchema);
  expect([name, accepts({ path, offset: 2, search: "a" }), accepts({ offset: 2 })]).toEqual(["recall", true, false]);
  expect(() => spillReader({} as never)).toThrow(InvalidOptionsError);
  expect(() => spillReader(new MemoryBackend(), { maxChars: 10 })).toThrow("at least 1000");
});

describe("a page that is over the eviction limit is not evicted", () => {
  const evict = { tokenLimit: 500 };
  const policies: CompactOptions[] = [{}, { prune: { keepLast: 0 } }, { window: { maxMessages: 1 } }, { budget: 4000 }];
  const copies = { whole: (pointer: string) => pointer, bare: (pointer: string) => pointer.slice(-NAME.length) };
  const cases = policies.flatMap((policy) =>
    [true, false].flatMap((keepsCompacted) => Object.keys(copies).map((copy) => ({ policy, keepsCompacted, copy }))),
  );

  test.each(cases)("by compact: %j", async ({ policy, keepsCompacted, copy }) => {
    const backend = new MemoryBackend("s3://bucket/spills/");
    const reader = spillReader(backend);
    let history: Chat[] = chat(0).slice(0, 2);
    const send = async (...added: Chat[]) => {
      const { messages } = await compact([...history, ...added], { ...policy, evict, backend });
      history = keepsCompacted ? messages : [...history, ...added];
      return messages.at(-1)?.content;
    };
    const pointer = pointerIn(await send(...exchange("flood", log(1, 3000))));
    for (const offset of [1, 300, 600]) {
      const input = { path: copies[copy as keyof typeof copies](pointer), offset };
      const page = await reader.execute(input);
      expect(page.length).toBeGreaterThan(7000);
      expect(await send(...exchange(`read_${offset}`, page, reader.name, input))).toBe(page);
    }
  });

  test.each(Object.values(copies))("by an interceptor: %#", async (copy) => {
    const backend = new MemoryBackend();
    const interceptor = new LargeResultEvictionInterceptor(evict, backend);
    const pointer = pointerIn(await interceptor.intercept({ toolName: "query", content: ONE_LINE }));
    const read = interceptor.wrap("read_result", spillReader(backend).execute);
    expect(await read({ path: copy(pointer) })).toContain(backend.read(pointer)?.slice(0, 2000));
  });
});
