import { asArray, asObject, asString, type JsonObject, textOf } from "../json/value.js";
import { type CallLocator, CONTENT, type Locator, type ResultLocator } from "../transcript/locators.js";
import { CLINE_TRAITS, isClineMessage } from "./cline.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { blocksPayload, plainText } from "./shared/media.js";
import { asIs, checkSide, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

export const TOOL_USE: CallLocator = { path: ["content"], id: ["id"], input: ["input"], encoding: "value" };
const RESULT: ResultLocator = {
  path: ["content"],
  id: ["tool_use_id"],
  content: ["content"],
  payload: blocksPayload,
  wrap: asIs,
};

const OWN_BLOCKS = /^(?:\w*tool_use|\w*tool_result|thinking|redacted_thinking|compaction)$/;
// The wording in which Claude Code reports that the user said no.
const REFUSAL = /^The user doesn't want to /;

/** Reads a thinking or compaction block, wherever a framework has kept one. */
export function readCarried(block: JsonObject, index: number, parts: PartReader, locator: Locator = CONTENT): boolean {
  if (block.type === "compaction") parts.summary(textOf(block.content ?? ""), locator, index);
  else if (block.type === "thinking" || block.type === "redacted_thinking") {
    const isSigned = block.signature || block.data;
    const part = parts.reasoning(block.thinking, isSigned ? "signed" : "free", locator, index);
    if (!isSigned) part.unsigned = true;
  } else return false;
  return true;
}

function readResult(block: JsonObject, index: number, parts: PartReader): void {
  const result = parts.result(RESULT, index, block);
  if (block.status === "running") result.partial = true;
  if (block.is_error && result.tokens === 0) result.blankError = true;
  if (block.is_error && REFUSAL.test(plainText(asArray(block.content)[0] ?? block.content) ?? ""))
    result.refusal = true;
}

export function readAnthropicBlock(block: JsonObject, index: number, parts: PartReader): boolean {
  const type = asString(block.type) ?? "";
  if (type === "tool_use") parts.call(TOOL_USE, index, block, block.name);
  else if (type === "tool_result") readResult(block, index, parts);
  else if (type.endsWith("_tool_use"))
    Object.assign(parts.call(TOOL_USE, index, block, block.name), { server: true, needsResult: true });
  else if (type.endsWith("_tool_result")) parts.result(RESULT, index, block).uneditable = true;
  else return readCarried(block, index, parts);
  return true;
}

const dialect: Dialect = {
  read(message, parts) {
    const role = roleOf(message.role, parts);
    checkSide(
      role,
      message.content,
      ({ type }) => type === "tool_use",
      ({ type }) => type === "tool_result",
    );
    parts.content(message.content, (block, index) => readAnthropicBlock(block, index, parts));
    return role;
  },
  note: (text, role) => ({ role, content: [{ type: "text", text }] }),
  failure: ({ id }, content) => ({ type: "tool_result", tool_use_id: id, content, is_error: true }),
  carry: (content) => [{ role: "user", content }],
};

const api: Format = messageFormat({
  name: "anthropic",
  provider: "anthropic",
  mayHoldTextCalls: true,
  traits: { adjacency: "merged", uniqueIds: true },
  dialect,
  claims: (record) =>
    record.role !== undefined &&
    someBlock(
      record.content,
      (block) =>
        (OWN_BLOCKS.test(asString(block.type) ?? "") && !("tool_type" in block)) || "type" in asObject(block.source),
    ),
});

export const anthropic: Format = {
  ...api,
  reader(parts) {
    const { add, finish } = api.reader(parts);
    let isCline = false;
    return {
      add(row, message) {
        isCline ||= isClineMessage(message);
        add(row, message);
      },
      finish: () => (isCline ? { ...finish(), clientTraits: CLINE_TRAITS } : finish()),
    };
  },
};
