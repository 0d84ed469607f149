import { asArray, asObject, asString, type JsonObject, textOf } from "../json/value.js";
import { type CallLocator, CONTENT, type Locator, type Payload, type ResultLocator } from "../transcript/locators.js";
import type { CallPart, ReasoningPart } from "../transcript/parts.js";
import { readCarried } from "./anthropic.js";
import { type Dialect, type Format, messageFormat } from "./shared/format.js";
import { mediaTokens } from "./shared/measure-media.js";
import { blocksPayload, mediaOf, textPayload } from "./shared/media.js";
import { asIs, plainNote, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";

function payload(output: unknown): Payload {
  const { type, value, reason } = asObject(output);
  return type === "content" ? blocksPayload(value) : textPayload(value ?? reason);
}

const CALL: CallLocator = { ...CONTENT, id: ["toolCallId"], input: ["input"], encoding: "value" };
const RESULT: ResultLocator = {
  ...CONTENT,
  id: ["toolCallId"],
  content: ["output"],
  payload,
  wrap: (value, old) => ({
    ...asObject(old()),
    type: /^error/.test(String(asObject(old()).type)) ? "error-text" : "text",
    value,
  }),
};
const V4_CALL: CallLocator = { ...CALL, input: ["args"] };
const V4_RESULT: ResultLocator = { ...RESULT, content: ["result"], payload: textPayload, wrap: asIs };
const APPROVAL_REQUEST: CallLocator = { ...CALL, id: ["approvalId"] };
const APPROVAL_RESPONSE: ResultLocator = { ...V4_RESULT, id: ["approvalId"], content: ["reason"] };

/** Whether a call's provider options hold a signature, which its parallel calls need too. */
export const hasThoughtSignature = (providerOptions: unknown): boolean =>
  Object.values(asObject(providerOptions)).some((options) => asObject(options).thoughtSignature);

export function bindingOf(part: JsonObject): ReasoningPart["binding"] {
  const providers = Object.values(asObject(part.providerOptions ?? part.providerMetadata)).map(asObject);
  if (part.signature || providers.some((options) => options.signature ?? options.redactedData)) return "signed";
  return providers.some((options) => options.itemId ?? options.thoughtSignature) ? "bound" : "free";
}

/** A file that the model made while it reasoned. It stays or goes with the reasoning beside it. */
export function readReasoningFile(content: readonly unknown[], index: number, parts: PartReader, list: Locator): void {
  const file = asObject(content[index]);
  const beside = (step: number): JsonObject => {
    let at = index;
    while (asObject(content[at]).type === file.type) at += step;
    return asObject(content[at]);
  };
  const bindings = [file, ...[beside(-1), beside(1)].filter(({ type }) => type === "reasoning")].map(bindingOf);
  const part = parts.reasoning("", bindings.find((binding) => binding !== "free") ?? "free", list, index);
  part.tokens = mediaTokens(mediaOf(file));
}

/** Reads the text in which the SDK keeps a compaction block. */
export function readSummary(part: JsonObject, index: number, parts: PartReader, list: Locator): boolean {
  if (asObject(asObject(part.providerOptions ?? part.providerMetadata).anthropic).type !== "compaction") return false;
  parts.summary(textOf(part.text ?? ""), list, index);
  return true;
}

function readPart(
  part: JsonObject,
  index: number,
  parts: PartReader,
  calls: Map<unknown, CallPart>,
  byModel: boolean,
): boolean {
  if (part.type === "tool-call") {
    const call = parts.call("args" in part ? V4_CALL : CALL, index, part, part.toolName);
    if (part.providerExecuted) call.server = true;
    if (hasThoughtSignature(part.providerOptions)) {
      call.stays = "with-siblings";
    }
    calls.set(call.id, call);
  } else if (part.type === "tool-result") {
    const result = parts.result("result" in part ? V4_RESULT : RESULT, index, part);
    const isDenied = asObject(part.output).type === "execution-denied";
    if (byModel || isDenied) result.uneditable = true;
    if (isDenied && result.chars > 0) result.refusal = true;
  } else if (part.type === "tool-approval-request") {
    parts.call(APPROVAL_REQUEST, index, part, "approval").server = true;
    const approved = calls.get(part.toolCallId);
    if (approved) approved.stays = "always";
  } else if (part.type === "tool-approval-response") {
    const response = parts.result(APPROVAL_RESPONSE, index, part);
    response.uneditable = true;
    if (response.chars > 0) response.refusal = true;
  } else if (part.type === "reasoning") parts.reasoning(part.text, bindingOf(part), CONTENT, index);
  else if (part.type === "redacted-reasoning") parts.reasoning("", "signed", CONTENT, index);
  else return readSummary(part, index, parts, CONTENT) || readCarried(part, index, parts);
  return true;
}

const dialect: Dialect = {
  read(message, parts) {
    const role = roleOf(message.role, parts);
    const calls = new Map<unknown, CallPart>();
    parts.content(message.content, (part, index) => {
      if (part.type !== "reasoning-file") return readPart(part, index, parts, calls, role === "assistant");
      readReasoningFile(asArray(message.content), index, parts, CONTENT);
      return true;
    });
    return role;
  },
  note: plainNote,
  failure: ({ id, tool, locator }, value) => ({
    type: "tool-result",
    toolCallId: id,
    toolName: tool,
    ...(locator === V4_CALL ? { result: value, isError: true } : { output: { type: "error-text", value } }),
  }),
  carry: (content) => [{ role: "tool", content }],
};

export const aiSdk: Format = messageFormat({
  name: "ai-sdk",
  traits: { adjacency: "strict" },
  dialect,
  absorbs: ["anthropic"],
  claims: (record) =>
    record.role !== undefined &&
    someBlock(
      record.content,
      (part) =>
        asString(part.type)?.startsWith("tool-") ||
        part.type === "reasoning-file" ||
        (part.type === "reasoning" && "text" in part),
    ),
});
