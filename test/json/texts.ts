import fc from "fast-check";

const space = fc.constantFrom("", "", " ", "\t", "\r\n ");
const piece = fc.constantFrom(
  "a",
  "longer than one vector, ",
  "日",
  "é",
  "à",
  "😀",
  "\\\\",
  '\\"',
  "\\/",
  "\\n",
  "\\u0061",
  "\\ud83d",
  "\\uDE00",
  "ud83d",
  "{",
  "]",
  ",",
  ":",
);
const string = fc.array(piece, { maxLength: 4 }).map((pieces) => `"${pieces.join("")}"`);
const key = fc.oneof(string, fc.constantFrom('"a"', '"\\u0061"', '"0"', '"__proto__"', '"constructor"'));
const scalar = fc.oneof(
  string,
  fc.constantFrom("1.0", "-0", "1E+2", "12345678901234567890123", "0.5e-7", "true", "false", "null"),
);
const padded = (text: fc.Arbitrary<string>) => fc.tuple(space, text, space).map((parts) => parts.join(""));
const listOf = (item: fc.Arbitrary<string>, open: string, close: string) =>
  fc.tuple(fc.array(item, { maxLength: 4 }), space).map(([items, gap]) => open + items.join(",") + gap + close);

const { container } = fc.letrec<{ value: string; container: string }>((tie) => ({
  value: padded(fc.oneof({ maxDepth: 3 }, scalar, tie("container"))),
  container: fc.oneof(
    listOf(tie("value"), "[", "]"),
    listOf(
      fc.tuple(padded(key), tie("value")).map((member) => member.join(":")),
      "{",
      "}",
    ),
  ),
}));

/** Objects and arrays as JSON text, with every kind of escape and spacing. */
export const jsonText = padded(container);
