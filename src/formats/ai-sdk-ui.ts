import { set } from "../json/change.js";
import { asArray, asObject, asString, isObject, type JsonObject, textOf, valueAt } from "../json/value.js";
import type { CallLocator, Locator, ResultLocator } from "../transcript/locators.js";
import { type CallPart, pathOf, type ResultPart } from "../transcript/parts.js";
import { bindingOf, hasThoughtSignature, readReasoningFile, readSummary } from "./ai-sdk.js";
import { type Dialect, type Format, Malformed, messageFormat } from "./shared/format.js";
import { textPayload } from "./shared/media.js";
import { asIs, newId, objectsIn, roleOf, someBlock } from "./shared/messages.js";
import type { PartReader } from "./shared/part-reader.js";
import { shapeOf, stubIn } from "./shared/shaped-output.js";

// The AI SDK's UIMessage. One part holds a call and its result, and one message a whole tool loop.

const PARTS: Locator = { path: ["parts"] };
const CALL: CallLocator = { ...PARTS, id: ["toolCallId"], input: ["input"], encoding: "value", keepsShape: true };
const OUTPUT: ResultLocator = {
  ...PARTS,
  id: CALL.id,
  content: ["output"],
  payload: (output) => textPayload(stubIn(output)?.stub ?? output),
  wrap: (text, old) => (typeof old() === "string" ? text : (shapeOf(old())?.(text) ?? text)),
};
const ERROR: ResultLocator = { ...OUTPUT, content: ["errorText"] };
// Version 4 nests both in the part, and repeats them in a list of the message's.
const V4_CALL: CallLocator = { ...CALL, id: ["toolInvocation", "toolCallId"], input: ["toolInvocation", "args"] };
const V4_RESULT: ResultLocator = { ...OUTPUT, id: V4_CALL.id, content: ["toolInvocation", "result"] };
const LISTED_CALL: CallLocator = { ...CALL, path: ["toolInvocations"], input: ["args"] };
const LISTED_RESULT: ResultLocator = { ...OUTPUT, path: LISTED_CALL.path, content: ["result"] };

/**
 * Reads a tool's output. A stub must keep the output's shape for the SDK's schema check, so that shape counts as
 * framing.
 */
function readOutput(locator: ResultLocator, part: JsonObject, index: number, parts: PartReader): ResultPart {
  const result = parts.result(locator, index, part);
  const output = valueAt(part, locator.content);
  if (typeof output === "string" || !(result.stub || parts.measuring.planning)) return result;
  const shape = shapeOf(output);
  if (!shape) return Object.assign(result, { cannotBeStubbed: true });
  result.framing = parts.counter.count(textOf(shape("")));
  if (result.stub) result.tokens += result.framing;
  return result;
}

function readTool(part: JsonObject, index: number, parts: PartReader): void {
  const { state } = part;
  const call = parts.call(CALL, index, part, part.toolName ?? String(part.type).slice("tool-".length));
  if (hasThoughtSignature(part.callProviderMetadata)) call.stays = "with-siblings";
  if (state === "output-available" || state === "output-error") {
    const result = readOutput(state === "output-error" ? ERROR : OUTPUT, part, index, parts);
    if (part.providerExecuted) result.uneditable = true;
  }
  // These need no result: the SDK does not send a call that is still streaming, and answers approvals itself.
  if (part.providerExecuted || /^(?:input-streaming|approval-|output-denied)/.test(String(state))) call.server = true;
  if (asObject(part.approval).reason) call.holdsUserWords = true;
}

function readInvocation(part: JsonObject, index: number, parts: PartReader, listed: Map<unknown, number>): void {
  const { toolName, toolCallId, state } = asObject(part.toolInvocation);
  const call = parts.call(V4_CALL, index, part, toolName);
  const result = state === "result" ? readOutput(V4_RESULT, part, index, parts) : undefined;
  const at = listed.get(toolCallId);
  if (!result) call.server = true;
  if (at === undefined) return;
  call.copies = [{ ...call, locator: LISTED_CALL, index: at }];
  if (result) result.copies = [{ ...result, locator: LISTED_RESULT, index: at }];
}

const dialect: Dialect = {
  read(message, parts) {
    if (!Array.isArray(message.parts)) throw new Malformed('it has no "parts" list');
    const role = roleOf(message.role, parts);
    const listed = new Map(objectsIn(message, "toolInvocations").map(({ toolCallId }, index) => [toolCallId, index]));
    const readPart = (part: JsonObject, index: number): boolean => {
      const type = asString(part.type) ?? "";
      if (isObject(part.toolInvocation)) readInvocation(part, index, parts, listed);
      else if (type === "dynamic-tool" || type.startsWith("tool-")) readTool(part, index, parts);
      else if (type === "reasoning") parts.reasoning(part.text ?? part.reasoning, bindingOf(part), PARTS, index);
      else if (type === "reasoning-file") readReasoningFile(asArray(message.parts), index, parts, PARTS);
      else if (type === "step-start") parts.endStep();
      // Sources and an app's own data are not sent.
      else return /^(?:source|data-)/.test(type) || readSummary(part, index, parts, PARTS);
      return true;
    };
    parts.content(message.parts, readPart, PARTS);
    parts.endStep();
    if (message.parts.length > 0) parts.allowEmpty();
    return role;
  },
  note: (text, role, like) => ({ id: newId(text, asObject(like).id), role, parts: [{ type: "text", text }] }),
  failure: asIs,
  failInPlace: (call: CallPart, text) => [
    set([...pathOf(call), "state"], "output-error"),
    set([...pathOf(call), "errorText"], text),
  ],
  carry: asIs,
};

function replyStarts({ role, parts, toolInvocations }: JsonObject): number[] {
  // The list in which version 4 repeats the calls is edited with them, so such a message stays whole.
  if (role !== "assistant" || !Array.isArray(parts) || toolInvocations !== undefined) return [];
  return parts.flatMap((part, at) => (at === 0 || asObject(part).type === "step-start" ? [at] : []));
}

export const aiSdkUi: Format = messageFormat({
  name: "ai-sdk-ui",
  traits: { adjacency: "none" },
  dialect,
  growingMessage: { key: "parts", fields: ["id", "role"], replyStarts },
  claims: (record) => record.role !== undefined && someBlock(record.parts, ({ type }) => typeof type === "string"),
});
