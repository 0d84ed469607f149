import { isMedia, plainText } from "../../formats/shared/media.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { asArray, asObject, type JsonObject, type Path, ROOT, textOf } from "../../json/value.js";
import { WHOLE_MESSAGE } from "../../transcript/locators.js";
import type { Message, Role } from "../../transcript/outline.js";
import type { Row } from "../../transcript/rows.js";

/** What the model is sent for an attachment: its rendered form, or else what that is rendered from. */
function sentOf(record: JsonObject): [content: unknown, path: Path][] {
  if (record.rendered)
    return asArray(record.rendered).map((item, index) => [asObject(item).content, ["rendered", index, "content"]]);
  const { type, content, prompt } = asObject(record.attachment);
  // What the user typed or pasted while the agent was working.
  if (type === "queued_command") return [[prompt, ["attachment", "prompt"]]];
  return type === "hook_success" || asArray(content ?? [""])[0] === "" ? [] : [[textOf(content), ROOT]];
}

export function readAttachment(row: Row, record: JsonObject, parts: PartReader): Message | undefined {
  const blocks = sentOf(record).flatMap(([content, path]) =>
    [content ?? []].flat().map((block, index) => ({ block, path, index: Array.isArray(content) ? index : -1 })),
  );
  const media = blocks.filter(({ block }) => isMedia(block));
  const text = blocks.flatMap(({ block }) => (isMedia(block) ? [] : (plainText(block) ?? textOf(block)))).join("\n");
  const read = (): Role => {
    if (text) parts.text(text, WHOLE_MESSAGE);
    for (const { block, path, index } of media) parts.block(block, { path }, index);
    return "context";
  };
  return text || media.length > 0 ? parts.message(row, ROOT, { read }, {}) : undefined;
}
