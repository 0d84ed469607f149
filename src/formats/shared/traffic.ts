import { asArray, asObject, asString, isObject, type JsonObject } from "../../json/value.js";

// What tool traffic looks like in any format. Where a reader passes over some, the file is not understood.

const TRAFFIC_TYPE =
  /^(?:(?:tool|function)[-_]?(?:call|use|result|response|output|invocation|request)|tool-|dynamic-tool)/i;
const TRAFFIC_ROLE = /^(?:tool|function|observation|ipython)/i;
const CALL_ID = /^(?:tool[-_]?(?:call|use)|call)[-_]?id$/i;
const TRAFFIC_HOLDER = /^(?:tool|function)[-_]?(?:call|use|result|response|invocation|request)s?$/i;
const MESSAGE_ROLE = /^(?:user|assistant|human|gpt|model)$/;
const MESSAGE_BODIES = ["content", "parts", "text", "value"];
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
function trafficKey(value: JsonObject): string | undefined {
  for (const key in value) if (key.length > 6 && TRAFFIC_HOLDER.test(key) && holdsObjects(value[key])) return key;
  return undefined;
}

export const isTrafficRole = (role: string): boolean => TRAFFIC_ROLE.test(role);

/** The type or key that shows a block to be a call or a result. */
export function trafficMark(block: JsonObject): string | undefined {
  const type = asString(block.type);
  return type !== undefined && TRAFFIC_TYPE.test(type) ? type : trafficKey(block);
}

/** What shows that a message has calls or results beside its content. */
export function trafficIn(message: JsonObject): string | undefined {
  const types = Array.isArray(message.parts) ? message.parts.map((part) => asString(asObject(part).type)) : undefined;
  return trafficKey(message) ?? types?.find((type) => TRAFFIC_TYPE.test(type ?? ""));
}

/** The key under which a message holds its words, whatever the format. */
export function bodyKey(message: JsonObject): string | undefined {
  return MESSAGE_BODIES.find((key) => (asString(message[key]) ?? asArray(message[key])).length > 0);
}

/** Words for the first sign of a conversation anywhere in a value. */
export function signOfConversation(value: unknown, depth = MAX_DEPTH): string | undefined {
  if (typeof value !== "object" || value === null || depth === 0) return undefined;
  if (isObject(value)) {
    const namesCall = callIdKey(value) !== undefined && (/tool/i.test(callIdKey(value) ?? "") || "tool" in value);
    if (namesCall || trafficMark(value)) return "tool calls";
    if (MESSAGE_ROLE.test(asString(value.role ?? value.from) ?? "") && bodyKey(value)) return "messages";
  }
  for (const member of Object.values(value)) {
    const sign = signOfConversation(member, depth - 1);
    if (sign) return sign;
  }
  return undefined;
}
