import { asObject, isObject, type JsonObject } from "../json/value.js";
import { type CallLocator, CONTENT, type ResultLocator } from "../transcript/locators.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { blocksPayload } from "./shared/media.js";
import { checkSide, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

const CALL: CallLocator = { ...CONTENT, id: ["toolUse", "toolUseId"], input: ["toolUse", "input"], encoding: "value" };
const RESULT: ResultLocator = {
  ...CONTENT,
  id: ["toolResult", "toolUseId"],
  content: ["toolResult", "content"],
  payload: blocksPayload,
  wrap: (text) => [{ text }],
};

const BLOCK_KEYS = [
  "text",
  "toolUse",
  "toolResult",
  "reasoningContent",
  "image",
  "document",
  "citationsContent",
  "cachePoint",
];

const isServerCall = ({ toolUse }: JsonObject): boolean => asObject(toolUse).type === "server_tool_use";

function readBlock(block: JsonObject, index: number, parts: PartReader, byModel: boolean): boolean {
  if (isObject(block.toolUse)) {
    const call = parts.call(CALL, index, block, block.toolUse.name);
    if (isServerCall(block)) call.server = true;
  } else if (isObject(block.toolResult)) {
    const result = parts.result(RESULT, index, block);
    if (byModel) result.uneditable = true;
    if (block.toolResult.status === "error" && result.tokens === 0) result.blankError = true;
  } else if (isObject(block.reasoningContent)) {
    const { text, signature } = asObject(block.reasoningContent.reasoningText);
    parts.reasoning(text, signature || block.reasoningContent.redactedContent ? "signed" : "free", CONTENT, index);
  } else return false;
  return true;
}

const dialect: Dialect = {
  read(message, parts) {
    const role = roleOf(message.role, parts);
    // A tool that Bedrock itself runs has its result in the assistant's message.
    const runsTools = someBlock(message.content, isServerCall);
    checkSide(
      role,
      message.content,
      ({ toolUse }) => isObject(toolUse),
      ({ toolResult }) => isObject(toolResult) && !runsTools && !toolResult.type,
    );
    parts.content(message.content, (block, index) => readBlock(block, index, parts, role === "assistant"));
    return role;
  },
  note: (text, role) => ({ role, content: [{ text }] }),
  failure: ({ id }, text) => ({ toolResult: { toolUseId: id, content: [{ text }], status: "error" } }),
  carry: (content) => [{ role: "user", content }],
};

export const bedrock: Format = messageFormat({
  name: "bedrock",
  provider: "bedrock",
  traits: { adjacency: "strict", uniqueIds: true, alternates: ["user", "assistant"] },
  dialect,
  claims: (record) =>
    record.role !== undefined &&
    someBlock(record.content, (block) => block.type === undefined && BLOCK_KEYS.some((key) => key in block)),
});
