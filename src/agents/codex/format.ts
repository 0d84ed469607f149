import { pushTo } from "../../collections.js";
import { append, openaiResponses } from "../../formats/openai-responses.js";
import {
  type Format,
  type HeaderClues,
  Malformed,
  type Reader,
  type Reading,
  type Session,
} from "../../formats/shared/format.js";
import { plainText } from "../../formats/shared/media.js";
import type { PartReader } from "../../formats/shared/part-reader.js";
import { usageTotal } from "../../formats/shared/usage.js";
import {
  asArray,
  asNumber,
  asObject,
  asString,
  isObject,
  type JsonObject,
  type Path,
  ROOT,
  textOf,
} from "../../json/value.js";
import type { CopyLocator } from "../../transcript/locators.js";
import { firstPart, isPrompt, lastPart, type Message, partsOf } from "../../transcript/outline.js";
import { copyIn, type Place } from "../../transcript/parts.js";
import { pathTo, type Row } from "../../transcript/rows.js";
import { type CodexRecords, type Turn, USAGE } from "./records.js";
import { codexWriter } from "./writer.js";

const PAYLOAD = ["payload"];
/** Codex cuts each output to about 12,000 tokens when it loads it. */
const SENT_OUTPUT_CHARS = 48_000;
const INJECTED_OPENING =
  /^\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|skill|turn_aborted|subagent_notification)>)/;
const TOOL_EVENTS =
  /^(?:exec_command|patch_apply|mcp_tool_call)_(?:begin|end)$|^(?:CommandExecution|FileChange|McpToolCall)$/;
const OPENAI_HOSTS = new Set<unknown>(["openai", "azure"]);
/** Events that Codex acts on when it resumes, whichever turn they are in. */
const STATE_EVENTS = new Set<unknown>(["token_count", "thread_settings_applied", "thread_rolled_back"]);

/** Empties an event's output but keeps the event, so that Codex still shows which command ran. */
function withoutOutput(event: unknown): unknown {
  const emptied = Object.entries(asObject(event)).map(([key, value]) => {
    if (key === "result" || key === "Ok") return [key, isObject(value) ? withoutOutput(value) : value];
    if (key === "content") return [key, Array.isArray(value) ? [] : value];
    return [key, value && /^(?:(?:aggregated|formatted)_output|stdout|stderr)$/.test(key) ? "" : value];
  });
  return Object.fromEntries(emptied);
}

const EVENT: CopyLocator = { path: PAYLOAD, display: true, emptied: withoutOutput };
const ITEM_EVENT: CopyLocator = { ...EVENT, path: ["payload", "item"] };

/** Whether Codex added the message as context. Such messages have the user's role too. */
function isInjected(item: JsonObject): boolean {
  if (item.role !== "user") return false;
  const kinds = asArray(asObject(item.internal_chat_message_metadata_passthrough).content_item_kinds).filter(
    (kind) => kind !== "unknown",
  );
  if (kinds.length > 0) return !kinds.some((kind) => textOf(kind).startsWith("user."));
  return INJECTED_OPENING.test(plainText(asArray(item.content)[0]) ?? "");
}

class CodexReader implements Reader {
  readonly #records: CodexRecords = {
    meta: undefined,
    firstOrdinal: undefined,
    subagentStart: undefined,
    ordinals: new Map(),
    turns: [],
    rollbacks: [],
    usageRow: undefined,
  };
  #messages: Message[] = [];
  #prompts: Message[] = [];
  /** The rows since the last compaction, other than the header. */
  #rows: Row[] = [];
  #turn: Turn = { messages: [], events: [] };
  #turnStarts: Row[] = [];
  /** Events that wait for the next output. In code mode an event's id is not its call's, so only order links them. */
  #unclaimedCopies: Place<CopyLocator>[] = [];
  /** Events that repeat a call's output, by call id. */
  readonly #copies = new Map<string | undefined, Place<CopyLocator>[]>();
  #meta: JsonObject = {};
  #usage = 0;
  #ordinal = -1;
  #settings: Row | undefined;
  #first: JsonObject | undefined;
  #turnContext: JsonObject | undefined;

  constructor(readonly parts: PartReader) {
    parts.sentResultChars = SENT_OUTPUT_CHARS;
  }

  add(row: Row, record: JsonObject): void {
    const payload = asObject(record.payload);
    this.#first ??= record;
    if (record.type === "turn_context") {
      this.#turnContext ??= payload;
      this.parts.model = asString(payload.model) ?? this.parts.model;
    }
    this.#takeOrdinal(row, record.ordinal);
    if (record.type === "session_meta" && !this.#records.meta) {
      this.#records.meta = row;
      this.#meta = payload;
      return;
    }
    if (record.type === "response_item" && payload.type !== "ghost_snapshot")
      this.#addItem(row, PAYLOAD, record.payload);
    else if (record.type === "inter_agent_communication")
      this.#addItem(row, PAYLOAD, { type: "agent_message", content: payload.content || textOf(payload.author) });
    else if (record.type === "compacted") this.#addCompaction(row, payload);
    else if (record.type === "event_msg") this.#addEvent(row, payload);
    this.#rows.push(row);
  }

  #takeOrdinal(row: Row, ordinal: unknown): void {
    const { ordinals } = this.#records;
    if (typeof ordinal !== "number" && ordinals.size === 0) return;
    const own = typeof ordinal === "number" ? ordinal : -1;
    const fault = own < 0 ? "this record has no ordinal" : `ordinal ${own} repeats or goes back`;
    if (own <= this.#ordinal)
      this.parts.defect("repeated-ordinal", row, `${fault}, so Codex stops showing the thread here`);
    ordinals.set(row, own);
    if (own >= 0) this.#ordinal = own;
  }

  #addItem(row: Row, base: Path, item: unknown): Message {
    if (!isObject(item)) throw new Malformed('it has no "payload" object');
    const message = this.parts.message(
      row,
      base,
      openaiResponses.dialect,
      item,
      isInjected(item) ? "context" : undefined,
    );
    append(this.#messages, message, item);
    if (isPrompt(message)) this.#prompts.push(message);
    this.#turn.messages.push(message);
    const part = firstPart(message);
    // OpenAI's reasoning has only a summary and encrypted content. Plain content shows that another provider wrote it.
    const goesToOpenAi = OPENAI_HOSTS.has(this.#meta.model_provider ?? "openai");
    if (part.kind === "reasoning" && goesToOpenAi && asArray(item.content).length > 0) part.foreign = true;
    if (part.kind === "result" && part.id !== undefined) {
      for (const copy of this.#unclaimedCopies.splice(0)) pushTo(this.#copies, part.id, copy);
    }
    return message;
  }

  #addEvent(row: Row, event: JsonObject): void {
    if (event.type === "task_started") {
      this.#turn = { messages: [], events: [] };
      this.#records.turns.push(this.#turn);
      this.#turnStarts.push(row);
    }
    if (!STATE_EVENTS.has(event.type)) this.#turn.events.push(row);
    if (event.type === "thread_settings_applied") this.#settings = row;
    if (event.type === "thread_rolled_back") this.#rollBack(row, asNumber(event.num_turns));
    if (event.type === "token_count" && isObject(event.info)) {
      this.#records.usageRow = row;
      this.#usage = usageTotal(asObject(event.info.last_token_usage), USAGE);
      const reply = this.#messages.findLast(({ role }) => role === "assistant");
      if (reply) lastPart(reply).row.usage = this.#usage;
    }
    const item = event.type === "item_completed" ? asObject(event.item) : event;
    if (!TOOL_EVENTS.test(asString(item.type) ?? "")) return;
    row.use = "unneeded";
    const id = textOf(item.call_id ?? item.id);
    const copy = copyIn(row, item === event ? EVENT : ITEM_EVENT);
    if (id.startsWith("exec-")) this.#unclaimedCopies.push(copy);
    else pushTo(this.#copies, id, copy);
  }

  #retire(rows: readonly Row[], use: "history" | "state"): void {
    for (const row of rows) if (row.use !== "unneeded") row.use = use;
  }

  #addCompaction(row: Row, payload: JsonObject): void {
    const items = payload.replacement_history;
    // Without a replacement history, Codex rebuilds one from the earlier prompts.
    const prompts = Array.isArray(items) ? [] : this.#prompts;
    const openTurn = this.#turnStarts.at(-1)?.order ?? row.order;
    const stillOpen = this.#rows.filter((earlier) => earlier.order >= openTurn && earlier.use === "state");
    this.#retire(this.#rows, "history");
    this.#retire(stillOpen, "state");
    this.#rows = [];
    [this.#messages, this.#prompts] = [[...prompts], prompts];
    for (const prompt of prompts) firstPart(prompt).row.use = "sent";
    for (const [index, item] of asArray(items).entries()) {
      if (asObject(item).type === "ghost_snapshot") continue;
      const list = [...pathTo(row), "payload", "replacement_history"];
      const inner: Row = { ...row, item: { list, index }, nested: true };
      this.#addItem(inner, ROOT, item).pinned = true;
      this.#rows.push(inner);
    }
    if (!Array.isArray(items)) this.#messages.push(this.parts.context(row, textOf(payload.message)));
    row.use = "sent";
  }

  #rollBack(marker: Row, turns: number): void {
    const prompts = this.#prompts.splice(Math.max(0, this.#prompts.length - turns));
    const [first] = prompts;
    if (!first) return;
    const undone = this.#messages.splice(this.#messages.lastIndexOf(first));
    const promptStart = firstPart(first).row.order;
    const lastKept = this.#messages.at(-1);
    const bracket = this.#turnStarts.findLast((row) => row.order < promptStart)?.order ?? promptStart;
    // The rollback's marker can be dropped only together with all that it undoes, so it must undo whole turns.
    const whole = !first.pinned && turns <= prompts.length && (!lastKept || firstPart(lastKept).row.order < bracket);
    const rows = whole
      ? [...this.#rows.slice(this.#rows.findLastIndex((row) => row.order < bracket) + 1), marker]
      : undone.map((message) => firstPart(message).row);
    this.#retire(rows, whole ? "history" : "state");
    if (whole) this.#records.rollbacks.push({ after: lastKept && firstPart(lastKept).row, rows });
  }

  lostHeader({ id, ...clues }: HeaderClues): unknown {
    const first = this.#first ?? {};
    if (first.type === "session_meta") return undefined;
    const timestamp = clues.timestamp ?? first.timestamp;
    const paginated = typeof first.ordinal === "number";
    const cwd = clues.cwd ?? this.#turnContext?.cwd ?? ".";
    const payload = { id, session_id: id, timestamp, cwd, originator: "ctxwin", cli_version: "0.0.0", source: "cli" };
    return {
      timestamp,
      ordinal: paginated ? 0 : undefined,
      type: "session_meta",
      payload: { ...payload, history_mode: paginated ? "paginated" : undefined, ...this.#meta },
    };
  }

  finish(): Reading {
    const records = this.#records;
    const {
      id,
      cwd,
      history_base: base,
      base_instructions: instructions,
      subagent_history_start_ordinal: start,
    } = this.#meta;
    records.firstOrdinal = records.meta && records.ordinals.get(records.meta);
    records.subagentStart = typeof start === "number" ? start : undefined;
    for (const state of [records.usageRow, this.#settings]) if (state) state.use = "state";
    for (const result of partsOf(this.#messages, "result")) result.copies = this.#copies.get(result.id);
    const session: Session = {
      id: asString(id),
      cwd: asString(cwd),
      resumable: typeof id === "string",
      indexed: records.firstOrdinal !== undefined,
      partial: isObject(base),
      writer: (plan) => codexWriter(records, plan),
    };
    const fixedTokens = this.parts.measuring.count(
      textOf(asObject(instructions).text ?? this.#meta.instructions ?? ""),
    );
    return { messages: this.#messages, fixedTokens, recordedUsage: this.#usage, session };
  }
}

const OWN_TYPES = new Set<unknown>(["session_meta", "response_item", "event_msg", "turn_context", "compacted"]);

export const codex: Format = {
  name: "codex",
  isSession: true,
  traits: { adjacency: "none", fixesOnLoad: ["unanswered-call"], isResponses: true },
  provider: "openai",
  dialect: openaiResponses.dialect,
  reader: (parts) => new CodexReader(parts),
  claims: (record) => OWN_TYPES.has(record.type) && isObject(record.payload),
};
