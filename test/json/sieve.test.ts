import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_SIFTED_BYTES } from "../../src/json/sieve.js";
import { MAX_NESTING } from "../../src/limits.js";
import { runs } from "../support/conversation.js";
import { sieveAgreement, sieveFor } from "./sieve-agreement.js";

const sieve = sieveFor({ a: true, b: { c: true } });
const sift = (json: string) => sieve.sift(Buffer.from(json));

test("the sieve agrees with JSON.parse on sound and damaged text", () => fc.assert(sieveAgreement, runs(5000)));

test.each([
  ['{"x":1,"a":[1.0, {"x":2}],"y":"z"}', '{"a":[1.0, {"x":2}]}'],
  ['{"b":{"x":{"c":1},"c":"é😀"}}\r', '{"b":{"c":"\\u00e9\\ud83d\\ude00"}}'],
  ['{"b":"no object","x":0}', '{"b":"no object"}'],
  ['{"\\u0061":1}', '{"\\u0061":1}'],
  ['{"x":1}', "{}"],
])("%s is sifted to %s", (json, expected) => expect(sift(json)).toBe(expected));

test.each([
  "01",
  "1.",
  "-",
  "1e",
  "tru",
  "nulll",
  '"\\x"',
  '"\\u12"',
  '"\t"',
  '"open',
  "[1,]",
  "[1}",
  '{"a"}',
  "{1:2}",
])("%s is refused, also where it is not wanted", (value) =>
  expect([sift(`{"a":${value}}`), sift(`{"x":${value}}`)]).toEqual([undefined, undefined]),
);

test("nesting is refused past the limit", () => {
  const nested = (depth: number) => `{"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
  expect([sift(nested(MAX_NESTING)), sift(nested(MAX_NESTING + 1))]).toEqual(["{}", undefined]);
});

test("the longest record that it takes fits, though every character triples", () => {
  const text = "é".repeat((MAX_SIFTED_BYTES - '{"a":""}'.length) / 2);
  expect(JSON.parse(sift(`{"a":"${text}"}`) ?? "{}").a === text).toBe(true);
  expect(sift(`{"a":"${text}."}`)).toBeUndefined();
});
