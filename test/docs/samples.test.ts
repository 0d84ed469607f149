import { beforeAll, describe, expect, test } from "vitest";
import { CLEAN, consumer, node, SDKS, samples, tsc } from "./consumer.js";

describe("the samples", () => {
  const all = samples();
  let folder: string;
  let compiled: ReturnType<typeof tsc>;

  beforeAll(() => {
    const files = Object.fromEntries(all.map(({ name, code }) => [`${name}.ts`, code]));
    folder = consumer({ ...files, "offline.mjs": "delete globalThis.fetch;" }, [...SDKS, "@types/node"]);
    compiled = tsc(folder, { types: ["node"], skipLibCheck: true, moduleDetection: "force" });
  });

  test("type-check against the shipped types", () => {
    expect(all.length).toBeGreaterThan(0);
    expect(compiled).toEqual(CLEAN);
  });

  test.each(all)("$name runs, and prints what its comments say", ({ name, code }) => {
    const { status, stdout, stderr } = node(folder, "--import", "./offline.mjs", `${name}.js`);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    const promised = Array.from(code.matchAll(/\/\/ prints: (.*)/g), (match) => match[1]);
    expect(stdout.split("\n")).toEqual(expect.arrayContaining(promised));
  });
});

test.each([
  { module: "nodenext" },
  { module: "esnext", moduleResolution: "bundler", exactOptionalPropertyTypes: true },
])("the shipped types need neither @types/node nor skipLibCheck: %j", (options) => {
  const main = `
    import { compact } from "ctxwin";
    export * from "ctxwin";
    // @ts-expect-error: the options are typed
    await compact([], { preset: "gentle" });
  `;
  expect(tsc(consumer({ "main.ts": main }), { ...options, lib: ["es2022"], skipLibCheck: false })).toEqual(CLEAN);
});
