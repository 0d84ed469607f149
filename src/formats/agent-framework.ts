import { asArray, asObject, asString, isObject, type JsonObject, textOf } from "../json/value.js";
import type { CallLocator, Locator, Payload, ResultLocator } from "../transcript/locators.js";
import type { CallPart } from "../transcript/parts.js";
import { type Dialect, type Format, Malformed, messageFormat } from "./shared/format.js";
import { blocksPayload, textPayload } from "./shared/media.js";
import { asIs, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

// Microsoft Agent Framework's messages. Its .NET side stores those of Microsoft.Extensions.AI.

/** How one runtime writes the keys and types that Python has in snake case. */
interface Spelling {
  typeKey: string;
  type(name: string): string;
  key(name: string): string;
  contents: Locator;
  call: CallLocator;
  encodedCall: CallLocator;
  result: ResultLocator;
}

function spelling(typeKey: string, type: Spelling["type"], key: Spelling["key"]): Spelling {
  const [path, id] = [[key("contents")], [key("call_id")]];
  const call: CallLocator = { path, id, input: [key("arguments")], encoding: "value" };
  const result: ResultLocator = { path, id, content: [key("result")], payload: textPayload, wrap: asIs };
  return { typeKey, type, key, contents: { path }, call, encodedCall: { ...call, encoding: "json" }, result };
}

const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
const PYTHON = spelling("type", asIs, asIs);
const DOTNET = spelling("$type", camelCase, camelCase);
/** As System.Text.Json writes it without the library's options. */
const DOTNET_PLAIN = spelling("$type", camelCase, (name) => camelCase(`_${name}`));

const HOSTED_TOOL = /tool_?(call|result)$/i;
const APPROVAL = /approval_?(?:request|response)$/i;

function spellingOf(message: JsonObject): Spelling {
  if ("Contents" in message) return DOTNET_PLAIN;
  return someBlock(message.contents, (item) => "$type" in item) ? DOTNET : PYTHON;
}

function itemsPayload(result: unknown): Payload {
  return blocksPayload(asArray(asObject(result).items), (stored) => {
    const item = asObject(stored);
    return item.type === "data" ? { type: "file", url: item.uri } : item;
  });
}

/** Current Python sends `items`, and repeats their text in `result`. */
const ITEMS_RESULT: ResultLocator = {
  ...PYTHON.result,
  content: [],
  payload: itemsPayload,
  wrap: (text, old) => ({ ...asObject(old()), result: text, items: [{ type: "text", text }] }),
};

function readItem(item: JsonObject, index: number, parts: PartReader, spelt: Spelling): void {
  const { key, contents } = spelt;
  const type = asString(item[spelt.typeKey]) ?? "";
  const input = item[key("arguments")];
  if (type === "text") parts.text(textOf(item[key("text")] ?? ""), contents, index);
  else if (type === spelt.type("function_call")) {
    const call = parts.call(typeof input === "string" ? spelt.encodedCall : spelt.call, index, item, item[key("name")]);
    if (input == null) call.looseInput = false;
  } else if (type === spelt.type("function_result"))
    parts.result(asArray(item.items).length > 0 ? ITEMS_RESULT : spelt.result, index, item);
  else if (type === "text_reasoning" || type === "reasoning")
    parts.reasoning(item[key("text")], item[key("protected_data")] ? "signed" : "free", contents, index);
  else if (type === "data" || type === "uri") parts.block({ type: "image" }, contents, index);
  else if (HOSTED_TOOL.test(type)) parts.plain(textOf(item), contents, index);
  else if (APPROVAL.test(type)) {
    parts.plain(textOf(item), contents, index);
    parts.pin();
  } else if (type !== "usage") parts.block(item, contents, index);
}

/** Early Python releases wrap the role in an object. */
function messageLike(like: unknown, role: string, contents: (spelt: Spelling) => unknown[]): unknown {
  const stored = asObject(like);
  const spelt = spellingOf(stored);
  return {
    ...(typeof stored.type === "string" && { type: stored.type }),
    [spelt.key("role")]: isObject(stored.role) ? { ...stored.role, value: role } : role,
    [spelt.key("contents")]: contents(spelt),
  };
}

function failure({ id, locator }: CallPart, text: string): unknown {
  const { typeKey, type, key } = [DOTNET, DOTNET_PLAIN].find(({ call }) => call.id === locator.id) ?? PYTHON;
  return { [typeKey]: type("function_result"), [key("call_id")]: id, [key("result")]: text };
}

const dialect: Dialect = {
  read(message, parts) {
    const spelt = spellingOf(message);
    const [name, items] = [message[spelt.key("role")], message[spelt.key("contents")]];
    const role = roleOf(isObject(name) ? name.value : name, parts);
    if (!Array.isArray(items)) throw new Malformed('it has no "contents" list');
    items.forEach((item, index) => {
      if (isObject(item)) readItem(item, index, parts, spelt);
      else parts.block(item, spelt.contents, index);
    });
    if (items.length > 0) parts.allowEmpty();
    parts.endStep();
    return role;
  },
  note: (text, role, like) =>
    messageLike(like, role, ({ typeKey, key }) => [{ [typeKey]: "text", [key("text")]: text }]),
  failure,
  carry: (results, like) => [messageLike(like, "tool", () => results)],
};

export const agentFramework: Format = messageFormat({
  name: "agent-framework",
  // A call that needs approval gets its result only after the user's answer.
  traits: { adjacency: "reordered" },
  dialect,
  claims: (record) =>
    (record.role ?? record.Role) !== undefined &&
    someBlock(record.contents ?? record.Contents, (item) => typeof (item.type ?? item.$type) === "string"),
});
