import { asArray, asString } from "../../json/value.js";
import { parseStub } from "../../transcript/stubs.js";
import type { ApiMessage, Block, Row, ToolResult } from "./protocol.js";

// A result's row shows only its text. What else hangs from that row is lost when the row is replaced: images, loaded
// tools, a folder's CLAUDE.md, or what the user typed while the tool ran. The API's form of the conversation has it all.

export interface SentResult {
  /** The result's own content, with its images. */
  content: Block[];
  /** What the client sends behind it. That of a step with several calls hangs from the last result. */
  attached: Block[];
}

export const textBlock = (text: string): Block => ({ type: "text", text });
export const textBlocks = (text: string): Block[] => (text.trim() === "" ? [] : [textBlock(text)]);
export const isText = (block: Block): boolean => block.type === "text";

export const blocksOf = (content: unknown): Block[] =>
  typeof content === "string" ? [textBlock(content)] : (asArray(content) as Block[]);

export const joinedText = (blocks: readonly Block[]): string =>
  blocks.flatMap((block) => (isText(block) ? (asString(block.text) ?? []) : [])).join("\n\n");

const REMINDER = "<system-reminder>";

/** Whether the block is text that the client has added, in the client's own wrapping. */
export const isReminder = (block: Block): boolean => joinedText([block]).startsWith(REMINDER);

const asReminder = (block: Block): Block =>
  !isText(block) || isReminder(block) ? block : textBlock(`${REMINDER}\n${block.text}\n</system-reminder>`);

/** A result's text, less the reminders that an earlier cut has put behind its stub. */
function ownText(text: string): string {
  const [start = ""] = text.split(`\n\n${REMINDER}`, 1);
  return parseStub(start) ? start : text;
}

/** What follows `start` in `text`, or undefined. White space is passed over, since the client trims what it joins. */
function textAfter(start: string, text: string): string | undefined {
  if (text.startsWith(start)) return text.slice(start.length).trim();
  const space = /\s*/y;
  let at = 0;
  for (const [word] of start.matchAll(/\S+/g)) {
    for (const char of word) {
      space.lastIndex = at;
      at += space.exec(text)?.[0].length ?? 0;
      if (!text.startsWith(char, at)) return undefined;
      at += char.length;
    }
  }
  return text.slice(at).trim();
}

/** By call id. A result is left out where its row and what is sent do not agree. */
export function sentResults(rows: readonly Row[], sent: readonly ApiMessage[]): Map<string, SentResult> {
  const results = rows.flatMap(({ toolResults = [] }) => toolResults);
  const positions = new Map<unknown, number>(results.map(({ tool_use_id }, index) => [tool_use_id, index]));
  const rowTexts = new Set(rows.flatMap(({ role, text }) => (role === "user" ? text.trim() : [])));
  const found = new Map<string, SentResult>();

  for (const { content: blocks } of sent) {
    const attached: Block[] = [];
    let last = -1;
    for (const block of blocks) {
      if (block.type !== "tool_result") {
        // A prompt that follows a result shares its message, but is no attachment.
        if (!isText(block) || !rowTexts.has(joinedText([block]).trim())) attached.push(block);
        continue;
      }
      const position = positions.get(block.tool_use_id);
      if (position === undefined) continue;
      const { tool_use_id: id, text: rowText } = results[position] as ToolResult;
      const text = ownText(rowText);
      const content = blocksOf(block.content);
      last = Math.max(last, position);
      // The client appends attachments to the text of a result where it can.
      const appended = textAfter(rowText, joinedText(content));
      if (appended === undefined) continue;
      const media = content.filter((each) => !isText(each));
      const carried = textBlocks(rowText.slice(text.length).trim());
      attached.push(...textBlocks(appended));
      found.set(id, { content: [...textBlocks(text), ...media], attached: carried });
    }
    found.get(results[last]?.tool_use_id ?? "")?.attached.push(...attached.map(asReminder));
  }
  return found;
}
