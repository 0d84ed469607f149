import { memoised } from "../collections.js";
import { asArray, asObject, isObject, type JsonObject, textOf } from "../json/value.js";
import type { CallLocator, Locator, Payload, ResultLocator } from "../transcript/locators.js";
import type { Role } from "../transcript/outline.js";
import { type Dialect, type Format, Malformed, messageFormat } from "./shared/format.js";
import { mediaOf, textPayload } from "./shared/media.js";
import { roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

const PARTS: Locator = { path: ["parts"] };
const ROLES = new Map<unknown, Role>([
  ["user", "user"],
  ["model", "assistant"],
  ["system", "system"],
  ["function", "tool"],
  ["tool", "tool"],
  [undefined, "user"],
]);

/** The whole `functionResponse` is the content, because its images lie beside `response`. */
export function responsePayload(content: unknown): Payload {
  const { response, parts } = asObject(content);
  const values = Object.values(asObject(response));
  const only = values.length === 1 && typeof values[0] === "string" ? values[0] : response;
  return { ...textPayload(only), media: asArray(parts).flatMap((part) => mediaOf(part) ?? []) };
}

export function responseWith(text: string, old: () => unknown): unknown {
  const { parts: _, ...kept } = asObject(old());
  return { ...kept, response: asObject(kept.response).error ? { error: text } : { output: text } };
}

/** The locators of the calls and results in a list of parts. Python's SDK writes snake_case. */
const locatorsIn = memoised((list: Locator) => ({
  calls: ["functionCall", "function_call"].map(
    (key): CallLocator => ({
      ...list,
      id: [key, "id"],
      input: [key, "args"],
      encoding: "value",
      signature: [key === "functionCall" ? "thoughtSignature" : "thought_signature"],
    }),
  ),
  results: ["functionResponse", "function_response"].map(
    (key): ResultLocator => ({
      ...list,
      id: [key, "id"],
      content: [key],
      payload: responsePayload,
      wrap: responseWith,
    }),
  ),
}));

/** The keys of tools that the provider ran itself. Such a part may have a signature, but is not reasoning. */
const SERVER_KEYS = /^(?:tool_?(?:call|response)|executable_?code|code_?execution_?result)$/i;
const THOUGHT_KEYS = /^(?:text|thought|thought_?signature)$/i;

const held = (part: JsonObject, locator: CallLocator | ResultLocator): unknown => part[locator.id[0] as string];

export function readGeminiPart(part: JsonObject, index: number, parts: PartReader, list: Locator = PARTS): boolean {
  const { calls, results } = locatorsIn(list);
  const signed = Boolean(part.thoughtSignature ?? part.thought_signature);
  const keys = Object.keys(part).filter((key) => part[key] !== null);
  const callLocator = calls.find((locator) => isObject(held(part, locator)));
  const resultLocator = results.find((locator) => isObject(held(part, locator)));
  if (callLocator) {
    const call = parts.call(callLocator, index, part, asObject(held(part, callLocator)).name, true);
    if (signed) call.stays = "with-siblings";
  } else if (resultLocator) parts.result(resultLocator, index, part, textOf(asObject(held(part, resultLocator)).name));
  else if (keys.some((key) => SERVER_KEYS.test(key))) {
    parts.text(keys.flatMap((key) => (SERVER_KEYS.test(key) ? textOf(part[key]) : [])).join(""), list, index);
  } else if (part.thought || (signed && !part.text && keys.every((key) => THOUGHT_KEYS.test(key)))) {
    parts.reasoning(part.text, signed ? "bound" : "free", list, index);
  } else if (typeof part.text === "string") parts.text(part.text, list, index);
  else return false;
  return true;
}

const dialect: Dialect = {
  read(message, parts) {
    if (!Array.isArray(message.parts)) throw new Malformed('it has no "parts" list');
    const role = roleOf(message.role ?? undefined, parts, ROLES);
    parts.content(message.parts, (part, index) => readGeminiPart(part, index, parts), PARTS);
    return role;
  },
  note: (text, role) => ({ role: role === "user" ? role : "model", parts: [{ text }] }),
  failure: ({ id, tool, locator }, error) => ({
    [locator.id[0] === "function_call" ? "function_response" : "functionResponse"]: {
      id,
      name: tool,
      response: { error },
    },
  }),
  carry: (parts) => [{ role: "user", parts }],
};

export const gemini: Format = messageFormat({
  name: "gemini",
  provider: "gemini",
  traits: { adjacency: "strict", alternates: ["assistant"] },
  dialect,
  // The AI SDK's and pydantic-ai's messages have `parts` too, but tag each.
  claims: (record) => someBlock(record.parts, (part) => part.type === undefined && part.part_kind === undefined),
});
