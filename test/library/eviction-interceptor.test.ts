import { describe, expect, expectTypeOf, test } from "vitest";
import { compact, InvalidOptionsError, LargeResultEvictionInterceptor, MemoryBackend } from "../../src/index.js";
import { exchange, log, pointerIn } from "./conversations.js";

const builder = () => LargeResultEvictionInterceptor.builder();
const large = log("large", 3000);

async function evicted(interceptor: LargeResultEvictionInterceptor, toolNames: string[], content = large) {
  const outputs = await Promise.all(toolNames.map((toolName) => interceptor.intercept({ toolName, content })));
  return toolNames.filter((_, index) => outputs[index] !== content);
}

function stored() {
  const backend = new MemoryBackend();
  return { backend, interceptor: builder().backend(backend).build() };
}

describe("the builder", () => {
  test.each([
    ["the default", builder().build(), 80_000],
    ["the bare constructor", new LargeResultEvictionInterceptor(), 80_000],
    ["a limit of 100 tokens", builder().toolTokenLimitBeforeEvict(100).build(), 400],
  ])("%s evicts from one character over", async (_, interceptor, chars) => {
    expect(await evicted(interceptor, ["run"], "x".repeat(chars))).toEqual([]);
    expect(await evicted(interceptor, ["run"], "x".repeat(chars + 1))).toEqual(["run"]);
  });

  test("a null limit turns eviction off", async () => {
    expect(await evicted(builder().toolTokenLimitBeforeEvict(null).build(), ["run"])).toEqual([]);
  });

  test.each([0, -1, 1.5, Number.NaN])("refuses a limit of %s", (limit) => {
    expect(() => builder().toolTokenLimitBeforeEvict(limit).build()).toThrow(InvalidOptionsError);
  });

  test("exclusions add up", async () => {
    const excluding = builder().excludeTool("a").excludeTools(["b"]).excludeFilesystemTools();
    const interceptor = excluding.excludeTools(new Set(["mcp_*"])).build();
    const fileTools = ["ls", "read_file", "write_file", "edit_file", "glob", "grep", "Read"];
    expect(await evicted(interceptor, ["a", "b", "mcp_x", "run", ...fileTools])).toEqual(["run"]);
    expect(await evicted(builder().build(), fileTools)).toEqual(fileTools);
  });

  test("later calls do not change an interceptor that was built", async () => {
    const shared = builder();
    const first = shared.build();
    const second = shared.excludeTool("run").build();
    expect([await evicted(first, ["run"]), await evicted(second, ["run"])]).toEqual([["run"], []]);
  });
});

describe("intercept", () => {
  test("gives the pointer that compact gives: tool, call id, size, path, head and tail", async () => {
    const { backend, interceptor } = stored();
    const pointer = await interceptor.intercept({ toolName: "run", toolCallId: "call_7", content: large });
    expect(pointer).toContain(`Output of run (call call_7), ${large.length} characters.`);
    expect(pointer).toContain(large.slice(0, 200));
    expect(pointer).toContain(large.slice(-200));
    expect(backend.read(pointerIn(pointer))).toBe(large);
    expect((await compact(exchange("call_7", large), { backend })).messages[1]?.content).toBe(pointer);
  });

  test("with no backend, replaces the result and says that it was not stored", async () => {
    const text = await builder().build().intercept({ toolName: "run", content: large });
    expect(text).toMatch(/^\[ctxwin: 3000 lines discarded\]\n.*It was not stored/);
  });

  test.each([[undefined], [null], [7], [""], [{ rows: [1] }], [[1, 2]]])("gives back %j itself", async (content) => {
    expect(await stored().interceptor.intercept({ toolName: "run", content })).toBe(content);
  });

  test.each([
    ["an object", { output: large }],
    ["a list of strings", [large, "two\nlines"]],
    ["a list of rows", [{ id: 1, type: "text", text: large }, { id: 2 }]],
  ])("stores %s as its JSON, laid out in lines", async (_, content) => {
    const { backend, interceptor } = stored();
    const pointer = await interceptor.intercept({ toolName: "run", content });
    const unbroken = (text = "") => text.replace(/\s|\\n/g, "");
    expect(unbroken(backend.read(pointerIn(pointer)))).toBe(unbroken(JSON.stringify(content)));
  });

  test("does not count an image's base64 as text", async () => {
    const content = [{ type: "image", source: { type: "base64", media_type: "image/png", data: "A".repeat(200_000) } }];
    expect(await stored().interceptor.intercept({ toolName: "screenshot", content })).toBe(content);
  });

  test("never cuts inside a character", async () => {
    const pointer = await stored().interceptor.intercept({ toolName: "run", content: `a${"😀".repeat(50_000)}b` });
    expect([pointer.length < 2000, pointer.isWellFormed()]).toEqual([true, true]);
  });

  test("leaves a spill that is read back, known by the call's input or by a file tool's content", async () => {
    const { interceptor } = stored();
    const path = pointerIn(await interceptor.intercept({ toolName: "run", content: large }));
    const input = { command: `cat ${path}` };
    expect(await interceptor.intercept({ toolName: "run", content: large, input })).toBe(large);
    expect(await evicted(interceptor, ["read_file", "run"])).toEqual(["run"]);
  });
});

describe("wrap", () => {
  test("passes arguments on, keeps their types, and intercepts the result", async () => {
    const build = stored().interceptor.wrap("build", (seed: string, lines: number) => log(seed, lines));
    expectTypeOf(build).toEqualTypeOf<(seed: string, lines: number) => Promise<string>>();
    expect(await build("a", 2)).toBe(log("a", 2));
    expect(await build("a", 3000)).toContain("Output of build, ");
  });

  test("lets the tool's error through", async () => {
    const failing = stored().interceptor.wrap("build", () => Promise.reject(new Error("no compiler")));
    await expect(failing()).rejects.toThrow("no compiler");
  });

  test("takes arguments that are not JSON", async () => {
    const page: Record<string, unknown> = { id: 1n };
    page.self = page;
    expect(await stored().interceptor.wrap("title", (_: object) => "Home")(page)).toBe("Home");
  });
});

test("a wrapped method keeps its object", async () => {
  function read(this: { text: string }) {
    return this.text;
  }
  const tools = { text: "kept", read: builder().build().wrap("read", read) };
  expect(await tools.read()).toBe("kept");
});

test("one name in place of a list is excluded", async () => {
  expect(await evicted(builder().excludeTools("ab").build(), ["ab", "a"])).toEqual(["a"]);
});
