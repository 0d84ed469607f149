import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

// Reads sessions without ctxwin's own readers, so that a fault in those cannot flatter the result.

export interface Block {
  type: string;
  text?: string;
  thinking?: string;
  signature?: string;
  input?: unknown;
  content?: string | Block[];
  cache_control?: unknown;
}

export interface Message {
  role: string;
  content: Block[];
}

interface SessionRecord {
  type?: string;
  subtype?: string;
  uuid?: string;
  isSidechain?: boolean;
  message?: { id?: string; content: string | Block[] };
}

export const blocksOf = (content: Block["content"]): Block[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);

function recordsOf(file: string): SessionRecord[] {
  const bytes = file.endsWith(".gz") ? gunzipSync(readFileSync(file)) : readFileSync(file);
  return bytes
    .toString()
    .split("\n")
    .flatMap((line, index) => {
      try {
        return line.trim() ? [JSON.parse(line.trim()) ?? {}] : [];
      } catch {
        throw new Error(`line ${index + 1} is not JSON. "ctxwin repair" may mend it.`);
      }
    });
}

/** A Claude Code session since its last summary, as the Anthropic messages that the client sent. */
export function conversationOf(file: string): Message[] {
  const records = recordsOf(file);
  const live = records.slice(records.findLastIndex(({ subtype }) => subtype === "compact_boundary") + 1);
  const messages: Message[] = [];
  const replies = new Map<string | undefined, Message>();
  let signed = 0;
  // Some published sessions have one stand-in for every signature.
  const distinct = (block: Block) => (block.signature ? { ...block, signature: block.signature + signed++ } : block);
  // A resumed session may repeat records.
  for (const { type, isSidechain, message } of new Map(live.map((record) => [record.uuid, record])).values()) {
    if ((type !== "user" && type !== "assistant") || isSidechain || !message) continue;
    let target = (type === "assistant" && replies.get(message.id)) || messages.at(-1);
    if (target?.role !== type) {
      target = { role: type, content: [] };
      messages.push(target);
    }
    if (type === "assistant" && message.id) replies.set(message.id, target);
    target.content.push(...blocksOf(message.content).map(distinct));
  }
  const isResult = ({ type }: Block) => Number(type === "tool_result");
  for (const { content } of messages) content.sort((a, b) => isResult(b) - isResult(a));
  if (!messages.slice(1).some(({ role }) => role === "assistant"))
    throw new Error("it is no Claude Code session with a reply.");
  return messages;
}
