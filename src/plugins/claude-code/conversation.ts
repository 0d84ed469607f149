import { CtxwinError } from "../../errors.js";
import type { ApiMessage, Block, KeptRow, Row } from "./protocol.js";
import { blocksOf, isReminder, isText, joinedText, type SentResult, sentResults, textBlocks } from "./sent-results.js";

// Claude Code's rows as messages that the library reads, and back. A row that is returned as it came keeps all that
// hangs from it. A new row has only text, calls and results, so as few as possible are new.

export interface Message extends ApiMessage {
  /** The message's position before the cut. The library's copies keep it, and its notes have none. */
  origin?: number;
}

interface Original {
  message: Message;
  /** Its rows by position. A reply has one for each block. */
  rows: number[];
  /** Set where a new row would lose something that cannot be seen or written here. */
  staysWhole: boolean;
}

/** A row of thinking has no mark but that it is empty. */
const THINKING = { type: "thinking", thinking: "", signature: "not shown" };

const isResult = (block: Block): boolean => block.type === "tool_result";
const resultIds = ({ content }: Message): string => JSON.stringify(content.filter(isResult).map((b) => b.tool_use_id));

const canBeWritten = (block: Block): boolean =>
  isResult(block) ? blocksOf(block.content).every(isText) : isText(block) || block.type === "tool_use";

function replyBlocks({ text, toolUses }: Row, withThinking: boolean): Block[] {
  if (text === "" && toolUses.length === 0) return withThinking ? [{ ...THINKING }] : [];
  const calls = toolUses.map(({ tool_use_id: id, tool: name, input }) => ({ type: "tool_use", id, name, input }));
  return [...textBlocks(text), ...calls];
}

function userMessage({ text, toolResults = [] }: Row, sent: Map<string, SentResult>): [Block[], staysWhole: boolean] {
  // A prompt may have images and `@file` content. One that has nothing else shows no text.
  if (toolResults.length === 0) return [textBlocks(text.trim() ? text : "(attachment)"), true];
  const known = toolResults.map(({ tool_use_id: id }) => sent.get(id));
  const results = toolResults.map(({ tool_use_id, text, isError }, index) => ({
    type: "tool_result",
    tool_use_id,
    content: known[index]?.content ?? textBlocks(text),
    is_error: isError,
  }));
  const attached = known.flatMap((result) => result?.attached ?? []);
  // Text and images can move to a file. A tool that was loaded by the result would be unloaded.
  const canMove = known.every((result) => result?.content.every(({ type }) => type === "text" || type === "image"));
  return [[...results, ...textBlocks(text), ...attached], !canMove];
}

function newRow({ role, content }: Message): Row {
  const toolUses = content.flatMap(({ type, id, name, input }) =>
    type === "tool_use" ? [{ tool_use_id: String(id), tool: String(name), input }] : [],
  );
  const results = content.filter(isResult);
  // They go behind the result's text, as the client sends them. As the row's own text they would show as a prompt.
  const reminders = results.length > 0 ? content.filter(isReminder) : [];
  const toolResults = results.map((block) => ({
    tool_use_id: String(block.tool_use_id),
    text: joinedText([...blocksOf(block.content), ...(block === results.at(-1) ? reminders : [])]),
    isError: block.is_error === true,
  }));
  const text = joinedText(content.filter((block) => !reminders.includes(block)));
  return { role, text, toolUses, ...(toolResults.length > 0 && { toolResults }) };
}

export class Conversation {
  readonly #originals: Original[] = [];
  /** The row of each block of a reply. */
  readonly #rowOf = new Map<Block, number>();

  /** Without `withThinking`, the rows of thinking are left out. */
  constructor(rows: readonly Row[], sent: readonly ApiMessage[], withThinking: boolean) {
    const results = sentResults(rows, sent);
    const unanswered = new Set<string>();
    let reply: Original | undefined;
    for (const [position, row] of rows.entries()) {
      if (row.role === "user") {
        this.#add("user", ...userMessage(row, results)).rows.push(position);
        if (!row.toolResults?.length) unanswered.clear();
        for (const { tool_use_id: id } of row.toolResults ?? []) unanswered.delete(id);
        // Tools run while the reply still arrives, so a result can lie between two rows of one reply.
        if (unanswered.size === 0) reply = undefined;
        continue;
      }
      const blocks = replyBlocks(row, withThinking);
      if (blocks.length === 0) continue;
      reply ??= this.#add("assistant", [], false);
      reply.message.content.push(...blocks);
      reply.rows.push(position);
      for (const block of blocks) this.#rowOf.set(block, position);
      for (const { tool_use_id: id } of row.toolUses) unanswered.add(id);
    }
  }

  #add(role: Row["role"], content: Block[], staysWhole: boolean): Original {
    const original = { message: { role, content, origin: this.#originals.length }, rows: [], staysWhole };
    this.#originals.push(original);
    return original;
  }

  get messages(): Message[] {
    return this.#originals.map(({ message }) => message);
  }

  #originalOf({ origin }: Message): Original | undefined {
    return origin === undefined ? undefined : this.#originals[origin];
  }

  /** The cut messages, less the edits that a new row cannot hold. */
  writable(cut: readonly Message[]): Message[] {
    return cut.map((message) => {
      const original = this.#originalOf(message);
      if (!original || message.role === "assistant") return message;
      if (!original.staysWhole && message.content.every(canBeWritten)) return message;
      if (resultIds(message) === resultIds(original.message)) return original.message;
      throw new CtxwinError("the policy removes a tool result that an attachment hangs from, which would be lost too.");
    });
  }

  /** Takes what `writable` gave. */
  rowsOf(messages: readonly Message[]): KeptRow[] {
    return messages.flatMap((message): KeptRow[] => {
      const original = this.#originalOf(message);
      if (original?.message === message) return original.rows;
      const { content } = message;
      const kept = this.#rowsWith(content);
      const gone = this.#rowsWith(original?.message.content.filter((block) => !content.includes(block)) ?? []);
      // A reply that has only lost whole rows keeps the others. Any other edit makes it one new row, after its thinking.
      if (content.every((block) => this.#rowOf.has(block)) && !gone.some((row) => kept.includes(row))) return kept;
      return [...this.#rowsWith(content.filter(({ type }) => type === THINKING.type)), newRow(message)];
    });
  }

  #rowsWith(blocks: readonly Block[]): number[] {
    return [...new Set(blocks.flatMap((block) => this.#rowOf.get(block) ?? []))];
  }
}
