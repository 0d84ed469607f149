import { pushTo } from "../../collections.js";
import { anthropic } from "../../formats/anthropic.js";
import { Chain } from "../../formats/shared/chain.js";
import { type Format, Malformed, type Reader, type Reading, Unread } from "../../formats/shared/format.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { usageTotal } from "../../formats/shared/usage.js";
import { asObject, asString, isObject, type JsonObject, textOf } from "../../json/value.js";
import type { Message } from "../../transcript/outline.js";
import type { Part } from "../../transcript/parts.js";
import type { Row } from "../../transcript/rows.js";
import { readAttachment } from "./attachments.js";
import { findLive, markUnsent, messagesOf, repliesChainToPrompts } from "./live.js";
import { type ClaudeLink, type ClaudeRecords, USAGE } from "./records.js";
import { claudeWriter } from "./writer.js";

const MESSAGE = ["message"];
const COPIES = ["toolUseResult", "tool_use_result"].map((key) => ({ path: [key], display: true }) as const);
const UNNEEDED_TYPES = /^(?:progress|api-request.*|queue-operation|stream_event|tool_progress)$/;
const LOCAL_COMMAND = /^<(?:command-name|local-command-stdout)>/;
/** Claude Code links a record whose parent is missing to the record before it, if that is at most this much older. */
const RELINK_WITHIN_MS = 5000;

/**
 * Whether a result records a background task. Claude Code reads these on resume, to tell the model which never ended.
 */
function tracksTask(result: JsonObject): boolean {
  return (result.backgroundTaskId ?? result.isAsync ?? result.shell_id ?? result.task_id) !== undefined;
}

function kindOf({ type, subtype }: JsonObject): ClaudeLink["kind"] {
  if (type === "user" || type === "assistant" || type === "progress") return type;
  return subtype === "compact_boundary" ? "boundary" : "other";
}

class ClaudeReader implements Reader {
  readonly #records: ClaudeRecords = {
    chain: new Chain(),
    boundaries: new Map(),
    references: new Map(),
    repeats: new Map(),
    pointer: undefined,
  };
  readonly #fallbackParents = new Map<ClaudeLink, ClaudeLink>();
  #lastMain: ClaudeLink | undefined;
  #lastBoundary: ClaudeLink | undefined;
  #lastTimestamp: unknown;
  /** Each record that holds the system prompt and the tools. */
  readonly #snapshots: { row: Row; tokens: number }[] = [];
  #id: string | undefined;
  #cwd: string | undefined;

  constructor(readonly parts: PartReader) {}

  add(row: Row, record: JsonObject): void {
    const { type, leafUuid } = record;
    this.#id = asString(record.sessionId) ?? this.#id;
    this.#cwd ??= asString(record.cwd);
    if (record.rowSource === "hook") row.byPlugin = true;
    if (UNNEEDED_TYPES.test(asString(type) ?? "")) row.use = "unneeded";
    if (type === "last-prompt" && leafUuid !== undefined)
      this.#records.pointer = { id: leafUuid, cuts: record.explicit === true };
    const key = leafUuid ? "leafUuid" : "logicalParentUuid";
    if (typeof record[key] === "string") this.#records.references.set(row, { key, id: record[key] });
    const kind = kindOf(record);
    if ("parentUuid" in record || (kind !== "other" && kind !== "progress")) this.#addLink(row, record, kind);
  }

  #readMessage(row: Row, record: JsonObject, kind: ClaudeLink["kind"]): Message | undefined {
    if (kind === "user" || kind === "assistant") {
      if (!isObject(record.message)) throw new Malformed('it has no "message" object');
      if (record.toolUseResult !== undefined || record.tool_use_result !== undefined) row.copies = COPIES;
      if (isObject(record.toolUseResult) && tracksTask(record.toolUseResult)) row.copyHoldsState = true;
      const { content } = record.message;
      if (record.isApiErrorMessage || (Array.isArray(content) && content.length === 0)) return undefined;
      const injected = record.isMeta || record.isCompactSummary;
      const value = record.message.role ? record.message : { ...record.message, role: kind };
      const message = this.parts.message(row, MESSAGE, anthropic.dialect, value, injected ? "context" : undefined);
      for (const part of message.parts) if (part.kind === "result" && record.toolDenialKind) part.refusal = true;
      return message;
    }
    const { type, systemPrompt, tools } = asObject(record.attachment);
    if (type === "prompt_snapshot")
      this.#snapshots.push({ row, tokens: this.parts.measuring.count(textOf(systemPrompt) + textOf(tools)) });
    if (type) return readAttachment(row, record, this.parts);
    const content = record.subtype === "local_command" ? textOf(record.content) : "";
    return content ? this.parts.context(row, content) : undefined;
  }

  #addLink(row: Row, record: JsonObject, kind: ClaudeLink["kind"]): void {
    const { chain, boundaries, repeats, pointer } = this.#records;
    const message = this.#readMessage(row, record, kind);
    const reply = kind === "assistant" ? asObject(record.message) : {};
    const sidechain = record.isSidechain === true || Boolean(record.parent_tool_use_id);
    // Stream output has no parent ids. Each record follows the one before, and a compaction starts a new chain.
    const linked = "parentUuid" in record;
    const implied = kind === "boundary" ? null : (this.#lastMain ?? null);
    const previous = chain.links.at(-1);
    const link: ClaudeLink = {
      row,
      id: asString(record.uuid) ?? `row ${row.order}`,
      stored: linked ? chain.resolve(record.parentUuid) : implied,
      parent: undefined,
      onPath: false,
      kind,
      sidechain,
      isCommand: kind === "user" && LOCAL_COMMAND.test(asString(asObject(record.message).content) ?? ""),
      message,
      replyId: previous?.replyId === reply.id ? previous?.replyId : asString(reply.id),
      usage: reply.usage && reply.model !== "<synthetic>" ? usageTotal(asObject(reply.usage), USAGE) : 0,
    };
    if (record.copyOf !== undefined) this.#attachCopiedResult(link);

    const earlier = chain.get(link.id);
    if (earlier) {
      // Of records with one uuid the last counts. Without parent ids the first does, since file order gives the
      // position.
      const repeat = linked ? earlier.row : row;
      repeat.use = "unneeded";
      pushTo(repeats, earlier, repeat);
      if (linked) Object.assign(earlier, link);
      return;
    }
    chain.add(link);
    chain.stored ||= linked;
    if (kind === "boundary") {
      boundaries.set(link, asObject(record.compactMetadata));
      this.#lastBoundary = link;
    }
    if (pointer && kind !== "progress") pointer.cuts = false;
    if (typeof link.stored === "string" && previous) {
      const gap = Date.parse(textOf(record.timestamp)) - Date.parse(textOf(this.#lastTimestamp));
      if (gap >= 0 && gap <= RELINK_WITHIN_MS) this.#fallbackParents.set(link, previous);
    }
    this.#lastTimestamp = record.timestamp;
    if (!sidechain) this.#lastMain = link;
  }

  /**
   * A plugin's compaction copies the conversation behind a boundary, but each copied result still names the
   * original of its call. The client sends only the copies.
   */
  #attachCopiedResult(link: ClaudeLink): void {
    const { stored, message } = link;
    const result = message?.parts.find((part) => part.kind === "result");
    const boundary = this.#lastBoundary;
    if (!result || !boundary || !stored) return;
    if (typeof stored !== "string" && stored.row.order >= boundary.row.order) return;
    const isCall = (part: Part): boolean => part.kind === "call" && part.id === result.id;
    const { links } = this.#records.chain;
    const call = links.findLast((other) => other === boundary || other.message?.parts.some(isCall));
    if (typeof stored !== "string") link.formerParent = stored;
    link.stored = (call === boundary ? links.at(-1) : call) ?? null;
  }

  finish(): Reading {
    const records = this.#records;
    records.chain.close(this.parts);
    for (const [link, previous] of this.#fallbackParents) link.parent ??= previous;
    const live = findLive(records, this.parts);
    markUnsent(records, live.order);
    if (repliesChainToPrompts(records, live.order))
      throw new Unread("tool calls that are not chained as in Claude Code");
    const resumable = records.chain.stored && this.#lastMain !== undefined;
    for (const { row, usage } of live.order) if (usage > 0) row.usage = usage;
    return {
      messages: messagesOf(live.order),
      fixedTokens: this.#snapshots.findLast(({ row }) => row.use === "state")?.tokens,
      recordedUsage: resumable ? (live.order.findLast((link) => link.usage > 0)?.usage ?? 0) : 0,
      session: {
        id: this.#id,
        cwd: this.#cwd,
        resumable,
        writer: (plan) => claudeWriter(records, live, plan),
      },
    };
  }
}

const OWN_TYPES = /^(?:user|assistant|system|attachment|progress|queue-operation|last-prompt|custom-title|ai-title)$/;

export const claudeCode: Format = {
  name: "claude-code",
  isSession: true,
  provider: "anthropic",
  traits: { adjacency: "reordered", fixesOnLoad: ["unanswered-call", "lone-surrogate", "whitespace-reply"] },
  dialect: anthropic.dialect,
  reader: (parts) => new ClaudeReader(parts),
  claims: (record) =>
    typeof record.type === "string" &&
    record.role === undefined &&
    (record.type === "file-history-snapshot" ||
      "leafUuid" in record ||
      (OWN_TYPES.test(record.type) && ("parentUuid" in record || "sessionId" in record || "session_id" in record)) ||
      ((record.type === "user" || record.type === "assistant") && "message" in record)),
};
