import { type Dialect, Malformed, Unread } from "../../formats/shared/format.js";
import { blocksPayload } from "../../formats/shared/media.js";
import { asIs } from "../../formats/shared/messages.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { isToolRole } from "../../formats/shared/tool-use.js";
import { asString, type JsonObject, textOf } from "../../json/value.js";
import { identifier } from "../../text.js";
import { type CallLocator, CONTENT, type ResultLocator, WHOLE_MESSAGE } from "../../transcript/locators.js";
import type { Role } from "../../transcript/outline.js";
import type { ReasoningPart } from "../../transcript/parts.js";

const CALL: CallLocator = { ...CONTENT, id: ["id"], input: ["arguments"], encoding: "value" };
const RESULT: ResultLocator = {
  path: [],
  id: ["toolCallId"],
  content: ["content"],
  payload: blocksPayload,
  // pi swaps a plain string for a placeholder, or crashes on it.
  wrap: (text) => [{ type: "text", text }],
};

function bindingOf(block: JsonObject, api: string): ReasoningPart["binding"] {
  if (!block.thinkingSignature) return "free";
  if (/anthropic|bedrock/.test(api)) return "signed";
  return /responses|google/.test(api) ? "bound" : "free";
}

function readReply(message: JsonObject, parts: PartReader): void {
  parts.content(message.content, (block, index) => {
    if (block.type === "thinking")
      parts.reasoning(block.thinking, bindingOf(block, textOf(message.api)), CONTENT, index);
    else if (block.type === "toolCall") {
      const call = parts.call(CALL, index, block, block.name);
      if (block.thoughtSignature) call.stays = "with-siblings";
    } else return false;
    return true;
  });
}

function read(message: JsonObject, parts: PartReader): Role {
  switch (message.role) {
    case "assistant":
      readReply(message, parts);
      return "assistant";
    case "toolResult":
      parts.result(RESULT, -1, message, asString(message.toolName));
      return "tool";
    case "bashExecution":
      parts.plain(`${textOf(message.command)}\n${textOf(message.output)}`, WHOLE_MESSAGE, -1, "output");
      return "user";
    case "system":
      parts.text([message.content, message.sections, message.toolsAdded].map(textOf).join(""), WHOLE_MESSAGE);
      return "system";
    case undefined:
      throw new Malformed('its message has no "role"');
    default:
      if (isToolRole(textOf(message.role))) throw new Unread(`the role "${identifier(textOf(message.role))}"`);
      // Extensions add roles of their own.
      parts.content(message.content ?? message.summary);
      return message.role === "user" ? "user" : "context";
  }
}

export const dialect: Dialect = {
  read,
  note: (text, role) => ({ role, content: [{ type: "text", text }] }),
  failure: ({ id, tool }, text) => ({
    role: "toolResult",
    toolCallId: id,
    toolName: tool,
    content: [{ type: "text", text }],
    isError: true,
  }),
  carry: asIs,
};
