import { asObject, asString, type JsonObject, tryParse } from "../json/value.js";
import type { CallLocator, Framed } from "../transcript/locators.js";
import { ALSO_MOVED, isOwnText } from "../transcript/stubs.js";

// How agents write a call, and its result, as plain text.

/** A call inside an assistant's text: the markup from `start` to `end`, and in it the input that may move. */
export interface WrittenCall {
  style: Style;
  tool: string;
  start: number;
  end: number;
  input: [start: number, end: number];
}

export interface Style {
  name: string;
  encoding: CallLocator["encoding"];
  find(text: string): Omit<WrittenCall, "style"> | undefined;
  /** Matches the start of a result that only a program would write after such a call. */
  sure: RegExp;
  /** Matches a start that a person might write too. It counts only if the system prompt matches `teaches`. */
  likely?: RegExp;
  teaches?: RegExp;
  /** Its results may have no wrapper at all, and then nothing tells them from a person who interrupts. */
  mayBeBare?: boolean;
  /** Its arguments are elements, one for each. */
  hasTags?: boolean;
}

/** The range of the longest value between `opening` and `closing`, or of the value that is already a pointer. */
function valueBetween(text: string, from: number, opening: RegExp, closing: string): [number, number] {
  let best: [number, number] = [from, from];
  opening.lastIndex = from;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const [start, end] = [opening.lastIndex, text.indexOf(closing, opening.lastIndex)];
    if (end < 0) break;
    if (isOwnText(text, start)) return [start, end];
    if (end - start > best[1] - best[0]) best = [start, end];
    opening.lastIndex = end;
  }
  return best;
}

/** The first match outside code blocks and backticks. Markup inside those is an example, and not a call. */
function firstUnquoted(text: string, mark: RegExp): RegExpExecArray | undefined {
  const lastFence = text.lastIndexOf("```");
  let isQuoted = false;
  for (const match of text.matchAll(new RegExp(`\`\`\`|(?<!\`)(?:${mark.source})`, "g"))) {
    if (match[0] === "```") isQuoted = !isQuoted && match.index < lastFence;
    else if (!isQuoted) return match;
  }
  return undefined;
}

const TOOL_RESPONSE = /^\s*<tool_response>\n?/;

const hermes: Style = {
  name: "<tool_call>",
  encoding: "json",
  find(text) {
    const start = text.includes("<tool_call>") ? firstUnquoted(text, /<tool_call>(?=\s*\{)/)?.index : undefined;
    const closing = start === undefined ? -1 : text.indexOf("</tool_call>", start);
    if (start === undefined || closing < 0) return undefined;
    const input: [number, number] = [start + "<tool_call>".length, closing];
    const json = text.slice(...input);
    const tool = asString(asObject(tryParse(json)).name) ?? /["']name["']: *["']([\w.-]+)/.exec(json)?.[1] ?? "tool";
    return { tool, start, end: text.lastIndexOf("</tool_call>") + "</tool_call>".length, input };
  },
  sure: TOOL_RESPONSE,
};

/** GLM's form of the same tag. */
const keyTags: Style = {
  name: "<tool_call>",
  encoding: "text",
  hasTags: true,
  find(text) {
    const match = text.includes("<tool_call>") && firstUnquoted(text, /<tool_call>([\w.-]{1,99})(?=\s{0,9}<)/);
    const end = text.lastIndexOf("</tool_call>") + "</tool_call>".length;
    if (!match || !text.includes("</tool_call>", match.index)) return undefined;
    const input = valueBetween(text.slice(0, end), match.index, /<arg_value>/g, "</arg_value>");
    return { tool: match[1] as string, start: match.index, end, input };
  },
  sure: TOOL_RESPONSE,
};

const functionTag: Style = {
  name: "<function=…>",
  hasTags: true,
  encoding: "text",
  find(text) {
    const match =
      text.includes("<function=") && firstUnquoted(text, /(?:<tool_call>\s{0,9})?<function=([\w.-]{1,99})>/);
    if (!match) return undefined;
    // The closing tag is often the stop sequence, and then it is not stored.
    const closing = ["</function>", "</tool_call>"].map((tag) =>
      text.lastIndexOf(tag) > match.index ? text.lastIndexOf(tag) + tag.length : 0,
    );
    const input = valueBetween(text, match.index, /<parameter=[\w.-]{1,99}>/g, "</parameter>");
    return {
      tool: match[1] as string,
      start: match.index,
      end: Math.max(...closing, 0) > input[1] ? Math.max(...closing) : text.length,
      input,
    };
  },
  sure: /^(?:(?:OBSERVATION|Observation):\s?|(?=Your command ran successfully|\[ctxwin: \w+(?: lines?)? ?(?:\]|moved|discarded))|EXECUTION RESULT of \[[\w.-]+\]:\s?|(?:Exit code: -?\d+\n)?Execution output of \[[\w.-]+\]:\s?|\s*<tool_response>\n?)/,
  likely: /^/,
  mayBeBare: true,
  teaches: /<function=/,
};

const namedTag: Style = {
  name: "<tool_name>",
  hasTags: true,
  encoding: "text",
  find(text) {
    const match = /^<(?!thinking|think|task_progress)([a-z]+(?:_[a-z]+)+)>\s{0,9}<[a-z_]{1,40}>/m.exec(text);
    return match
      ? { tool: match[1] as string, start: match.index, end: text.length, input: [match.index, match.index] }
      : undefined;
  },
  sure: /^\[[a-z_]+(?: for [^\n]{0,2000}?)?\] Result:\n?/,
};

const fenced: Style = {
  name: "fenced commands",
  encoding: "text",
  find(text) {
    const end = text.lastIndexOf("```") + 3;
    const start = end > 7 ? text.lastIndexOf("\n```", end - 5) + 1 : -1;
    const opening =
      start < 0 ? null : /^```(?:\w*(?:bash|sh|shell|command)\w*)?[ \t]*\r?\n/.exec(text.slice(start, start + 80));
    if (!opening) return undefined;
    const from = start + opening[0].length;
    return { tool: "bash", start, end, input: [from, Math.max(from, end - 4)] };
  },
  sure: /^<returncode>-?\d+<\/returncode>\s*(?:<output>\n?(?=[\s\S]*<\/output>\s*$)|(?=<warning>|\[ctxwin: ))/,
  likely: /^(?:<output>\n?|(?:OBSERVATION|Observation):\s?|(?=[\s\S]*\nbash-\$\s*$))/,
  teaches: /\b(?:THOUGHT|DISCUSSION)\b/,
};

export const STYLES: readonly Style[] = [functionTag, hermes, keyTags, namedTag, fenced];

export function findCall(text: string): WrittenCall | undefined {
  for (const style of STYLES) {
    const call = style.find(text);
    if (call) return { ...call, style };
  }
  return undefined;
}

const TAGGED_VALUE = /<(?:parameter=|arg_key>)?([\w.-]{1,99})(?:>|<\/arg_key>\s{0,9}<arg_value>)([^<]{1,300})/g;

/** How each of a call's tagged arguments begins. */
export const argumentsIn = (markup: string): JsonObject =>
  Object.fromEntries(Array.from(markup.matchAll(TAGGED_VALUE), ([, key, value = ""]) => [key, value.trim()]).reverse());

/** What a reply says between parallel calls. */
export const BETWEEN_CALLS =
  /(?<=<\/(?:tool_call|function)>)(?!\s*<\/?(?:tool_call|function))[\s\S]*?(?=<tool_call>|<function=|$)/g;

const RESPONSE_END = "</tool_response>";
const NEXT_RESPONSE = /<\/tool_response>\s{0,9}<tool_response>/g;
const FURTHER_STUB = `\n${RESPONSE_END}\n<tool_response>\n${ALSO_MOVED}`;

/**
 * Splits parallel responses so that they move as one. Each call keeps a response tag, and any text after the last
 * stays.
 */
function frameResponses(head: string, rest: string): Framed {
  const [further, last] = [rest.indexOf(FURTHER_STUB), rest.lastIndexOf(RESPONSE_END)];
  const end = further >= 0 ? further : last < 0 ? rest.length : last - Number(rest[last - 1] === "\n");
  const body = rest.slice(0, end);
  return [head, body, FURTHER_STUB.repeat(body.match(NEXT_RESPONSE)?.length ?? 0) + rest.slice(end)];
}

/** What follows a result: a closing tag, or SWE-agent's state and prompt. */
const CLOSING = /(?:\n?<\/output>|\s{0,4}(?:\(Open file: [^\n]*\n)?(?:\(Current directory: [^\n]*\n)?bash-\$)\s{0,9}$/;
const CLOSING_CHARS = 1000;

/** A result's text inside the wrapper that the model was trained on. */
export function frameResult(text: string, { sure, likely }: Style): Framed {
  const head = (sure.exec(text) ?? likely?.exec(text))?.[0] ?? "";
  const rest = text.slice(head.length);
  if (TOOL_RESPONSE.test(head)) return frameResponses(head, rest);
  const tail = CLOSING.exec(rest.slice(-CLOSING_CHARS))?.[0] ?? "";
  return [head, rest.slice(0, rest.length - tail.length), tail];
}

/** Whether SWE-agent's own fields say that `next` is the result of `reply`. */
export const isMarked = (reply: JsonObject, next: JsonObject): boolean =>
  next.message_type === undefined
    ? typeof reply.action === "string" && "thought" in reply
    : next.message_type === "observation";
