import { deepStrictEqual, ok, strictEqual } from "node:assert";
import fc from "fast-check";
import { memorySource } from "../../src/io/source.js";
import { arrayMembers, BrokenArray } from "../../src/layouts/array-members.js";
import { findCall, frameResult, STYLES } from "../../src/reading/text-call-styles.js";
import { jsonText } from "../json/texts.js";

function parsed(parse: () => unknown): unknown {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof BrokenArray) return undefined;
    throw error;
  }
}

const damage = fc.option(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ",", "]", "[", "}", '"', "\\", " 1")));

/** In chunks of any size, the splitter gives what JSON.parse gives, and refuses what that refuses. */
export const splitterAgreement = fc.property(
  fc.array(jsonText, { maxLength: 4 }),
  damage,
  fc.integer({ min: 1, max: 64 }),
  (members, harm, chunkBytes) => {
    const characters = [...`[${members.join(",")}]\n`];
    if (harm) characters.splice(harm[0] % characters.length, harm[1], harm[2]);
    const bytes = Buffer.from(characters.join(""));
    const split = () =>
      Array.from(arrayMembers(memorySource(bytes), chunkBytes), (member) => {
        deepStrictEqual(member.bytes, bytes.subarray(member.start, member.end));
        strictEqual(member.number, bytes.subarray(0, member.start).toString().split("\n").length);
        return JSON.parse(member.bytes.toString());
      });
    const whole = parsed(() => JSON.parse(bytes.toString()));
    deepStrictEqual(parsed(split), Array.isArray(whole) ? whole : undefined);
  },
);

const MARKUP = [
  ...["<function=bash>", "</function>", "<parameter=a>", "</parameter>", "<tool_call>", "</tool_call>"],
  ...[
    '{"name":"ls"}',
    "<arg_value>",
    "</arg_value>",
    "<read_file>",
    "<path>",
    "```",
    "\n```bash\n",
    "\n```",
    "`",
    "\n",
    "\r\n",
    " ",
    "words",
    "日😀",
  ],
  ...["OBSERVATION:", "<tool_response>", "</tool_response>", "<returncode>0</returncode>", "<output>", "</output>"],
  ...["[read_file] Result:", "(Open file: a)\n", "bash-$", "[ctxwin: removed]"],
];
const FURTHER_STUBS = /^(?:\n<\/tool_response>\n<tool_response>\n\[ctxwin: same\])+/;
const markup = fc.array(fc.constantFrom(...MARKUP), { maxLength: 12 }).map((pieces) => pieces.join(""));

/** Whatever the markup, a call's input lies inside the call, and framing a result loses none of its text. */
export const textCallBounds = fc.property(markup, (text) => {
  const call = findCall(text);
  const bounds = call ? [0, call.start, ...call.input, call.end, text.length] : [];
  ok(
    bounds.every((bound, index) => bound >= (bounds[index - 1] ?? 0)),
    String(bounds),
  );
  for (const style of STYLES) {
    const [head, body, tail] = frameResult(text, style);
    strictEqual(head + body + tail.replace(FURTHER_STUBS, ""), text);
  }
});
