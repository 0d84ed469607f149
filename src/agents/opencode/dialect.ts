import { bindingOf, hasThoughtSignature } from "../../formats/ai-sdk.js";
import { type Dialect, Malformed } from "../../formats/shared/format.js";
import { mediaOf } from "../../formats/shared/media.js";
import { asIs, roleOf } from "../../formats/shared/messages.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asArray, asObject, asString, type JsonObject, textOf } from "../../json/value.js";
import type { CallLocator, CopyLocator, Locator, ResultLocator } from "../../transcript/locators.js";

const PARTS: Locator = { path: ["parts"] };
const CLEARED = "[Old tool result content cleared]";
const textKey = (state: JsonObject): string => (state.status === "error" ? "error" : "output");

const CALL: CallLocator = { ...PARTS, id: ["callID"], input: ["state", "input"], encoding: "value" };
/** The whole state is the content, because images lie beside the output. */
const RESULT: ResultLocator = {
  ...PARTS,
  id: CALL.id,
  content: ["state"],
  payload(content) {
    const state = asObject(content);
    if (asObject(state.time).compacted) return { text: CLEARED, media: [] };
    return {
      text: textOf(state[textKey(state)] ?? ""),
      media: asArray(state.attachments).flatMap((file) => mediaOf(file) ?? []),
    };
  },
  wrap(text, old) {
    const { attachments: _, ...state } = asObject(old());
    return { ...state, [textKey(state)]: text };
  },
};

/** OpenCode requires a `metadata` object, but none of its fields. */
const METADATA: CopyLocator = {
  path: ["state", "metadata"],
  display: true,
  emptied(old) {
    const { display: _, preview: __, output: ___, ...kept } = asObject(old);
    return kept;
  },
};

function readTool(part: JsonObject, index: number, parts: PartReader): void {
  const { status, metadata, time } = asObject(part.state);
  const call = parts.call(CALL, index, part, part.tool);
  if (hasThoughtSignature(part.metadata)) call.stays = "with-siblings";
  // OpenCode supplies a result for an interrupted call, so the call is not reported as unanswered.
  if (status !== "completed" && status !== "error") {
    call.server = true;
    return;
  }
  const result = parts.result(RESULT, index, part);
  if (asObject(time).compacted || asObject(metadata).interrupted) result.uneditable = true;
  if (metadata) result.copies = [{ row: result.row, base: ["parts", index], locator: METADATA, index: -1 }];
}

function readPart(part: JsonObject, index: number, parts: PartReader): boolean {
  if (part.type === "tool") readTool(part, index, parts);
  else if (part.type === "reasoning")
    parts.reasoning(part.text, bindingOf({ providerMetadata: part.metadata }), PARTS, index);
  else if (part.type === "compaction") {
    parts.text("What did we do so far?", PARTS, index);
    parts.pin();
  } else if (part.type === "text") return Boolean(part.ignored) || part.text === "";
  // A text file's content comes as a text part too. Steps, patches and snapshots are not sent.
  else return part.type !== "file" || /^text\/|directory/.test(asString(part.mime) ?? "");
  return true;
}

export const dialect: Dialect = {
  read(message, parts) {
    if (!Array.isArray(message.parts)) throw new Malformed('it has no "parts" list');
    const { role: name, summary } = asObject(message.info);
    const role = roleOf(name, parts);
    parts.content(message.parts, (part, index) => readPart(part, index, parts), PARTS);
    if (summary === true) parts.pin();
    parts.endStep();
    parts.allowEmpty();
    return role;
  },
  note: (text, role) => ({ role, part: { type: "text", text } }),
  failure: asIs,
  carry: asIs,
};
