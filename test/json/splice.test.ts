import fc from "fast-check";
import { expect, test } from "vitest";
import { insert, remove, set } from "../../src/json/change.js";
import { changeJsonText } from "../../src/json/splice.js";
import { runs } from "../support/conversation.js";
import { agreement } from "./agreement.js";

test("the byte-level code agrees with JSON.parse and the object applier", () => fc.assert(agreement, runs(2000)));

test.each([
  ['{ "a" : 1.0 , "b" : "\\/" }', [set(["b"], "é")], '{ "a" : 1.0 , "b" : "é" }'],
  ['{"a":1.0, "b":2, "c":1e3}', [remove(["b"])], '{"a":1.0, "c":1e3}'],
  ["[ 1.0, 2, 3 ]", [remove([1]), remove([2])], "[ 1.0 ]"],
  ["[ 1.0 ]", [remove([0]), insert([1], 2)], "[ 2 ]"],
  ['{"a":1,"a":2}', [set(["a"], 3)], '{"a":1,"a":3}'],
  ['{"a":1}', [set(["b", "c"], 3)], '{"a":1}'],
])("%s keeps the bytes around a change", (json, changes, expected) => {
  expect(changeJsonText(json, changes)).toBe(expected);
});
