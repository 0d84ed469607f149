import { asArray, asObject, asString, isObject, type JsonObject, tryParse } from "../../json/value.js";

// Recognises tool calls and results in any shape, known or not. If a format's reader skips one, ctxwin has misread the
// file and must refuse it.

const TOOL_USE_TYPE =
  /^(?:(?:tool|function)[-_]?(?:call|use|result|response|output|invocation|request)|tool-|dynamic-tool)/i;
const TOOL_ROLE = /^(?:tool|function|observation|ipython)/i;
const CALL_ID = /^(?:tool[-_]?(?:call|use)|call)[-_]?id$/i;
const TOOL_USE_KEY = /^(?:tool|function)[-_]?(?:call|use|result|response|invocation|request)s?$/i;
const MESSAGE_ROLE = /^(?:user|assistant|human|gpt|model)$/;
const MESSAGE_BODIES = ["content", "parts", "text", "value"];
/** A whole type or key that names a call or a result, such as `tool/call` or `FunctionResultContent`. */
const TOOL_USE_NAME =
  /^(?:tool|function)[-_./ ]?(?:call|use|invocation|request|execution|result|response|output|return|start|end)s?(?:[-_./ ]?(?:output|result|response|request|content|message|item|event|state|round|serialized|start|started|complete|completed|end)s?)?$/i;
const RESULT_NAME = /result|response|output|return|complete|end$/i;
const KIND_KEYS = ["type", "$type", "kind", "event", "event_type", "role"];
const OUTPUT_KEYS = ["result", "output", "observation", "tool_output", "tool_response"];
const DEFINITIONS = /^(?:tools|functions|toolConfig|properties|tool_choice)$/;
const CODE_OUTPUT = /^exitcode: -?\d+ \(execution (?:succeeded|failed)\)/;
const MAX_DEPTH = 12;

const holdsObjects = (value: unknown): boolean =>
  isObject(value)
    ? !("description" in value || "$ref" in value) && Object.keys(value).length > 0
    : isObject(asArray(value)[0]);

/** The key under which an object names a call. */
export function callIdKey(value: JsonObject): string | undefined {
  return Object.keys(value).find((key) => CALL_ID.test(key) && typeof value[key] === "string" && value[key] !== "");
}

/** The key under which an object holds calls or results. */
function toolUseKey(value: JsonObject): string | undefined {
  for (const key in value) if (key.length > 6 && TOOL_USE_KEY.test(key) && holdsObjects(value[key])) return key;
  return undefined;
}

export const isToolRole = (role: string): boolean => TOOL_ROLE.test(role);

/** The type or key that shows a block to be a call or a result. */
export function toolUseSign(block: JsonObject): string | undefined {
  const type = asString(block.type);
  return type !== undefined && TOOL_USE_TYPE.test(type) ? type : toolUseKey(block);
}

/** What shows that a message has calls or results beside its content. */
export function toolUseIn(message: JsonObject): string | undefined {
  const types = Array.isArray(message.parts) ? message.parts.map((part) => asString(asObject(part).type)) : undefined;
  return toolUseKey(message) ?? types?.find((type) => TOOL_USE_TYPE.test(type ?? ""));
}

/** The key under which a message holds its words, whatever the format. */
export function bodyKey(message: JsonObject): string | undefined {
  return MESSAGE_BODIES.find((key) => (asString(message[key]) ?? asArray(message[key])).length > 0);
}

/** AG2 runs the code blocks of a reply, and gives their output as the next speaker's words. */
export const isCodeOutput = ({ role, content }: JsonObject): boolean =>
  typeof content === "string" && CODE_OUTPUT.test(content) && typeof role === "string" && !isToolRole(role);

/** A call or a result, in whatever shape. */
export interface ToolUse {
  kind: "call" | "result";
  value: JsonObject;
}

/** Rules out objects of only numbers and booleans, such as statistics stored under a key like `toolCalls`. */
const hasSubstance = (value: JsonObject): boolean =>
  holdsObjects(value) && Object.values(value).some((member) => member && /^(?:string|object)$/.test(typeof member));

/** `key` is the one under which the object, or its list, lies. */
function kindOf(value: JsonObject, key: string): ToolUse["kind"] | undefined {
  const isNamed = (name: unknown): name is string => typeof name === "string" && TOOL_USE_NAME.test(name);
  const name = isNamed(key) && hasSubstance(value) ? key : KIND_KEYS.map((each) => value[each]).find(isNamed);
  const hasOutput = OUTPUT_KEYS.some((each) => value[each] != null);
  if (name) return hasOutput || RESULT_NAME.test(name) ? "result" : "call";
  if (!hasOutput && value.content == null) return undefined;
  const namesTool = typeof (value.tool ?? value.tool_name ?? value.toolName) === "string";
  return (namesTool && hasOutput) || /^tool/i.test(callIdKey(value) ?? "") ? "result" : undefined;
}

/** The calls and results in a value, outermost first. It leaves out tool definitions, and whatever `skips` names. */
export function* toolUseWithin(
  value: unknown,
  skips: (member: object) => boolean = () => false,
  depth = MAX_DEPTH,
  key = "",
): Generator<ToolUse> {
  // A database column holds its JSON as a string.
  const parsed = typeof value === "string" && TOOL_USE_NAME.test(key) ? tryParse(value) : value;
  if (typeof parsed !== "object" || parsed === null || skips(parsed)) return;
  const kind = isObject(parsed) && kindOf(parsed, key);
  if (kind) yield { kind, value: parsed };
  if (depth === 0) return;
  for (const [name, member] of Object.entries(parsed)) {
    if ((typeof member === "object" || TOOL_USE_NAME.test(name)) && !DEFINITIONS.test(name))
      yield* toolUseWithin(member, skips, depth - 1, Array.isArray(parsed) ? key : name);
  }
}

function someObject(value: unknown, test: (object: JsonObject) => boolean, depth = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null || depth === 0) return false;
  return (isObject(value) && test(value)) || Object.values(value).some((member) => someObject(member, test, depth - 1));
}

/** Whether there is a message anywhere in a value, whatever its format. */
export const holdsMessage = (value: unknown): boolean =>
  someObject(value, (each) => MESSAGE_ROLE.test(asString(each.role ?? each.from) ?? "") && bodyKey(each) !== undefined);

function mentionsCall(value: JsonObject): boolean {
  const key = callIdKey(value);
  return (key !== undefined && (/tool/i.test(key) || "tool" in value)) || toolUseSign(value) !== undefined;
}

/** What in a value suggests a conversation, in words for an error message. Even a call's id alone is enough. */
export function signOfConversation(value: unknown): "tool calls" | "messages" | undefined {
  if (someObject(value, mentionsCall) || !toolUseWithin(value).next().done) return "tool calls";
  return holdsMessage(value) ? "messages" : undefined;
}
