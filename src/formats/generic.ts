import type { CallLocator, ResultLocator } from "../transcript/locators.js";
import { type Dialect, type Format, Malformed, messageFormat } from "./shared/format.js";
import { blocksPayload } from "./shared/media.js";
import { asIs, objectsIn, plainNote, roleOf } from "./shared/messages.js";

const CALL: CallLocator = {
  path: ["toolCalls"],
  dropWhenEmpty: true,
  id: ["id"],
  input: ["arguments"],
  encoding: "value",
};
const ENCODED_CALL: CallLocator = { ...CALL, encoding: "json" };
const RESULT: ResultLocator = {
  path: ["toolResults"],
  dropWhenEmpty: true,
  id: ["toolCallId"],
  content: ["content"],
  payload: blocksPayload,
  wrap: asIs,
};

const dialect: Dialect = {
  read(message, parts) {
    const role = roleOf(message.role, parts);
    if ("toolCallId" in message && !message.toolResults)
      throw new Malformed('its "toolCallId" is not inside "toolResults"', "result");
    parts.content(message.content);
    for (const [index, call] of objectsIn(message, "toolCalls").entries()) {
      parts.call(typeof call.arguments === "string" ? ENCODED_CALL : CALL, index, call, call.name);
    }
    for (const [index, result] of objectsIn(message, "toolResults").entries()) parts.result(RESULT, index, result);
    return role;
  },
  note: plainNote,
  failure: ({ id }, content) => ({ toolCallId: id, content }),
  carry: (toolResults) => [{ role: "tool", content: "", toolResults }],
};

export const generic: Format = messageFormat({
  name: "generic",
  traits: { adjacency: "none" },
  dialect,
  claims: (record) => record.role !== undefined && Array.isArray(record.toolCalls ?? record.toolResults),
});
